"""Run a command against a real, small file system that only this command can see."""

import subprocess

from tests.support.processes import build_command

PAGE_BYTES = 4096
# A tmpfs of size 0 is unlimited, so each one has an extra page that a filler file occupies.
_SCRIPT = """
directory=$1 size=$2; shift 2
mount -t tmpfs -o "size=$size" tmpfs "$directory" && echo > "$directory/.filler" || exit 99
"$@"; status=$?
rm "$directory/.filler" && cp -a "$directory" "$directory.result"
exit $status
"""


def run_on_small_disk(directory, free_bytes, *arguments):
    """Run normstudy while `directory` has `free_bytes` free. It keeps the files written."""
    directory.mkdir()
    namespace = ["unshare", "--map-root-user", "--mount", "sh", "-c", _SCRIPT, "sh"]
    command = [*namespace, directory, free_bytes + PAGE_BYTES, *build_command(*arguments)]
    result = subprocess.run(list(map(str, command)), capture_output=True, text=True, timeout=120)
    copy = directory.with_name(f"{directory.name}.result")
    assert copy.exists(), result.stderr
    copy.replace(directory)
    return result
