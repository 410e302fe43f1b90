"""`make test FULL=1` runs the longest tests at the size that the docs report."""

import os

FULL = bool(os.environ.get("FULL"))
