"""Installation hints for the optional dependencies."""

import sys
from importlib.util import find_spec
from typing import Literal

TESTED_TORCH = "torch==2.16.0"  # must match constraints.txt
_CPU_BUILD_HINT = (
    "PyTorch's default Linux build has several GB of GPU libraries. Without a GPU, first install "
    "that version's CPU build: https://pytorch.org/get-started/previous-versions/"
)


def format_install_hint(extra: Literal["models"]) -> str:
    """Return a hint with the pip command that installs `extra`.

    The command uses `sys.executable`, so pip keeps the installed normstudy, whatever its origin.
    """
    python = f'"{sys.executable}"' if " " in sys.executable else sys.executable
    hint = f'To install it, run:\n  {python} -m pip install "normstudy[{extra}]"'
    if find_spec("torch"):
        return hint
    return f"{hint} {TESTED_TORCH}" + (f"\n{_CPU_BUILD_HINT}" if sys.platform == "linux" else "")
