"""Public data sets with published results. They are stored outside the repository."""

import os
from pathlib import Path

import pytest

REPOSITORY = Path(__file__).resolve().parents[2]
DATA = REPOSITORY.parent / "shared" / "data"
GRAND = DATA / "grand2022"

needs_public_data = pytest.mark.skipif(
    not DATA.is_dir() and not os.environ.get("CI"),
    reason="the public data sets are not in ../shared/data",
)
