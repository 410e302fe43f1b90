"""Defaults shared by the commands and the Python API. Imports no heavy library."""

from pathlib import Path
from typing import Literal

Cleaning = Literal["standard", "grand2022", "none"]
FigureFormat = Literal["pdf", "svg"]

BUNDLED = Path(__file__).with_name("bundled")
CLEANING: Cleaning = "standard"
SEED = 2022
RELIABILITY = 0.9
MIN_RATERS = 6
NOISY_PROPORTION = 0.2
CARELESS_PROPORTION = 0.05


def get_sqlite_path(study_path: Path) -> Path:
    """Return the path of the study's default database."""
    return study_path.with_suffix(".sqlite3")
