"""The scripts and styles that browsers load: server/static, and those of the response types."""

from hashlib import sha256
from pathlib import Path

from normstudy.study.responses.base import SCALE_TYPES

MEDIA_TYPES = {".css": "text/css", ".js": "text/javascript", ".svg": "image/svg+xml"}
_STATIC_DIRECTORY = Path(__file__).with_name("static")


def read_scale_files(suffix: str) -> dict[str, str]:
    """Read the response types' files with `suffix`, by the name `responses/<file name>`."""
    paths = (path for scale in SCALE_TYPES.values() for path in reversed(scale.find_files(suffix)))
    return {f"responses/{path.name}": path.read_text(encoding="utf-8") for path in paths}


def _read_static_files() -> dict[str, str]:
    files = {
        path.relative_to(_STATIC_DIRECTORY).as_posix(): path.read_text(encoding="utf-8")
        for path in sorted(_STATIC_DIRECTORY.rglob("*"))
        if path.suffix in MEDIA_TYPES
    }
    # Every page gets all types, so that a page of an earlier release finds its own.
    styles = (
        files.pop("rating/rating.css"),
        files["survey.css"],
        *read_scale_files(".css").values(),
    )
    scripts = read_scale_files(".js")
    return (
        files
        | scripts
        | {"survey.css": "\n".join(styles), "responses/index.js": _build_index(scripts)}
    )


def _build_index(scripts: dict[str, str]) -> str:
    """Build the module that exports each type's control by kind."""
    lines = [f'import "../{name}";' for name in scripts]
    entries = []
    for index, (kind, scale) in enumerate(SCALE_TYPES.items()):
        lines.append(f'import Control{index} from "./{scale.find_files(".js")[0].name}";')
        entries.append(f'"{kind}": Control{index}')
    return "\n".join([*lines, f"export default {{ {', '.join(entries)} }};"])


STATIC_FILES = _read_static_files()  # by path below the static URL
# Part of each static URL, so that an upgrade invalidates browser caches.
STATIC_VERSION = sha256("".join(STATIC_FILES.values()).encode()).hexdigest()[:8]
