import errno

import pytest

from normstudy.errors import NormstudyError
from normstudy.io.writer import write_atomically


def test_failed_write_keeps_previous_file(tmp_path):
    def write_partial_file():
        with write_atomically(path) as temporary:
            temporary.write_text("half")
            raise OSError(errno.ENOSPC, "No space left on device")

    path = tmp_path / "payments.csv"
    path.write_text("previous")
    with pytest.raises(NormstudyError, match="No space left"):
        write_partial_file()
    assert [file.read_text() for file in tmp_path.iterdir()] == ["previous"]


def test_symlink_is_followed(tmp_path):
    link, target = tmp_path / "link.csv", tmp_path / "target.csv"
    link.symlink_to(target)
    with write_atomically(link) as temporary:
        temporary.write_text("new")
    assert (link.is_symlink(), target.read_text()) == (True, "new")
