"""The Vega runtime that draws the report's figures, from the installed vl-convert."""

from contextlib import suppress
from functools import cache

import vl_convert

from normstudy.analysis.models.cache_directory import get_cache_directory
from normstudy.errors import NormstudyError
from normstudy.io.writer import write_file


@cache
def load_vega_runtime() -> bytes:
    """Return a script that defines `vegaEmbed`.

    Bundling takes seconds, so the result is kept in the cache directory, if that is writable.
    """
    name = f"vega/vl-convert-{vl_convert.__version__}.js"  # type: ignore[attr-defined]
    with suppress(OSError, NormstudyError):
        return (get_cache_directory() / name).read_bytes()
    script = vl_convert.javascript_bundle().encode()  # type: ignore[call-arg]
    with suppress(NormstudyError):
        write_file(get_cache_directory() / name, script)
    return script
