"""The directory that caches downloaded vectors and model outputs."""

import os
from pathlib import Path

from platformdirs import user_cache_path

from normstudy.errors import NormstudyError


def get_cache_directory() -> Path:
    """Return `NORMSTUDY_CACHE` or the user's cache directory, creating it if necessary.

    Raises
    ------
    NormstudyError
        If the directory cannot be created.
    """
    directory = Path(os.environ.get("NORMSTUDY_CACHE") or user_cache_path("normstudy"))
    try:
        directory.mkdir(parents=True, exist_ok=True)
    except OSError as error:
        raise NormstudyError(
            f"Cannot create the cache directory {directory}: {error.strerror}. Set "
            "NORMSTUDY_CACHE to another directory."
        ) from None
    return directory
