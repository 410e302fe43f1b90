"""Virtual environments for gensim and psiTurk, which need an older Python than normstudy."""

import os
import subprocess

from tests.support.public_data import REPOSITORY


def install_peer(name, *packages):
    """Install `packages` in `.venv-NAME` unless they are there, and return its bin directory.

    The environment variable PEER_PYTHON names the base interpreter.
    """
    directory = REPOSITORY / f".venv-{name}"
    if not (directory / "installed").exists():
        python = os.environ.get("PEER_PYTHON", "python3.11")
        subprocess.run([python, "-m", "venv", directory], check=True)
        subprocess.run([directory / "bin" / "pip", "install", "-q", *packages], check=True)
        (directory / "installed").touch()
    return directory / "bin"


def install_gensim():
    """Return the path of a Python interpreter that has gensim."""
    return install_peer("gensim", "gensim==4.4.0") / "python"
