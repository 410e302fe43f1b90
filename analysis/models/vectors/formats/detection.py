"""Detect a vector file's format from its first bytes, since suffixes such as .bin are ambiguous."""

import codecs
import re
from itertools import takewhile
from pathlib import Path

from normstudy.analysis.models.vectors.formats import binary, table, table_layout, text
from normstudy.analysis.models.vectors.formats.stream import MAX_LINE_BYTES, Stream, list_members
from normstudy.analysis.models.vectors.interface import WordVectors
from normstudy.analysis.models.vectors.values import is_number
from normstudy.errors import NormstudyError, format_list, suggest_choice
from normstudy.io.table import TABLE_SUFFIXES

_CSV_HINT = "Save its words and vectors as a CSV table."
_DIRECTORY_HINT = "If it is part of a transformer, pass the model's directory."
_UNSUPPORTED_FORMATS = {
    rb"\xba\x16\x4f\x2f": "a native fastText model. Use the .vec file that comes with it.",
    rb"\x80[\x02-\x05]": (
        "a Python pickle, such as gensim's save() writes. Loading one can run code, so normstudy "
        "does not. If you trust it, load it in gensim and call save_word2vec_format()."
    ),
    rb"\x93NUMPY": f"a NumPy array, which has no words. {_CSV_HINT}",
    rb"\x89HDF": f"an HDF5 file. {_CSV_HINT}",
    rb"PAR1.*\x00": f"a Parquet file. {_CSV_HINT}",
    rb"SQLite format 3\x00": f"a SQLite database. {_CSV_HINT}",
    rb"(RD[AX][23]\n|X\n\x00)": f"an R data file. {_CSV_HINT}",
    rb".{4}\x00{4}\{\"": f"a safetensors file. {_DIRECTORY_HINT}",
    rb"(.{257}ustar[ \x00]|7z\xbc\xaf|Rar!\x1a|\x28\xb5\x2f\xfd)": "an archive. Extract it first.",
    rb"version https://git-lfs": "a Git LFS pointer file. Run: git lfs pull",
    rb"\s*<(?i:!doctype html|html[ >])[^0-9]": "a web page. Download the file that it links to.",
    rb"\s*(\{\s*\"|\[\s*[\[{])": f"JSON. {_CSV_HINT} {_DIRECTORY_HINT}",
    rb"(\xff\xfe|\xfe\xff)": "UTF-16 text. Save it again in UTF-8.",
}
_UNRECOGNIZED_FORMAT = (
    "is not a word-vector file, in which each line is a word and its values, separated by spaces. "
    "If it is a compressed table or directory, extract it first."
)
_NON_TEXT_CHARACTER = re.compile("[\x00-\x08\x0e-\x1f\ufffd]")


def open_file(path: Path, member: str = "") -> WordVectors:
    """Open a vector file with the reader for its format.

    Parameters
    ----------
    path
        A text, binary, table or zip file, which may be compressed.
    member
        The member to read from a zip file. Optional if only one member has vectors.

    Raises
    ------
    NormstudyError
        If the format is unsupported, or `member` is missing or ambiguous.
    """
    if path.suffix.lower() in TABLE_SUFFIXES:
        return table.TableVectors.from_path(path)
    stream = Stream(path)
    if stream.read_head(4) == b"PK\x03\x04":
        return _open_zip(path, member)
    if member:
        raise NormstudyError(f"{path} is not a zip file, so it cannot contain {member}.")
    if vectors := _detect_format(stream):
        return vectors
    with path.open("rb") as file:
        if file.read(8) == stream.read_head(8):  # not compressed
            return table.TableVectors.from_path(path)
    raise NormstudyError(f"{stream} {_UNRECOGNIZED_FORMAT}")


def _open_zip(path: Path, member: str) -> WordVectors:
    names = list_members(path)
    if member and member not in names:
        raise NormstudyError(f"{path} does not contain {member}. {suggest_choice(member, names)}")
    if any(name.endswith("/data.pkl") for name in names):
        raise NormstudyError(f"{path} has PyTorch weights, not word vectors. {_DIRECTORY_HINT}")
    candidates, errors = [], []
    for name in [member] if member else names:
        try:
            if vectors := _detect_format(Stream(path, name)):
                candidates.append(vectors)
            else:
                errors.append(NormstudyError(f"{path / name} {_UNRECOGNIZED_FORMAT}"))
        except NormstudyError as error:
            errors.append(error)
    if len(candidates) > 1:
        choices = format_list(sorted(vectors.stream.member for vectors in candidates))
        hint = f"Choose one by appending its name to the path, as in {candidates[0].stream}"
        raise NormstudyError(f"{path} contains several vector files: {choices}. {hint}")
    if not candidates:
        raise errors[0] if errors else NormstudyError(f"{path} contains no files.")
    return candidates[0]


def _detect_format(stream: Stream) -> text.TextVectors | binary.BinaryVectors | None:
    """Return None for text that may be a table, and raise for an unsupported format."""
    head = stream.read_head(MAX_LINE_BYTES).removeprefix(codecs.BOM_UTF8)
    if not head.strip():
        raise NormstudyError(f"{stream} is empty. Download or save it again.")
    for signature, description in _UNSUPPORTED_FORMATS.items():
        if re.match(signature, head, re.DOTALL):
            raise NormstudyError(f"{stream} is {description}")
    first_line, _, body = head.partition(b"\n")
    if header := re.fullmatch(rb"\s*(\d{1,12})\s+(\d{1,12})\s*", first_line):
        word_count, dim = map(int, header.groups())
        if not word_count or not dim:
            raise NormstudyError(f"The header of {stream} declares no vectors. Save it again.")
        reader = binary.BinaryVectors if _is_binary(body, dim, stream) else text.TextVectors
        return reader(stream, dim, word_count)
    if b"\0" in first_line:
        raise NormstudyError(f"{stream} {_UNRECOGNIZED_FORMAT}")
    line = head.lstrip(b"\r\n").partition(b"\n")[0].rstrip()
    if b"\r" in line:
        raise NormstudyError(f"{stream} has CR line endings. Save it with LF or CRLF.")
    dim = _count_trailing_numbers(line)
    is_header = table_layout.is_numbered_header(line.decode(errors="replace").split("\t"))
    is_title = dim == 1 and len(line.split()) > 2  # such as "Vectors, version 2"
    return text.TextVectors(stream, dim, None) if dim and not (is_header or is_title) else None


def _is_binary(body: bytes, dim: int, stream: Stream) -> bool:
    if _count_trailing_numbers(body.lstrip().partition(b"\n")[0]) >= dim:
        return False
    sample = body.partition(b" ")[2][: 4 * max(dim, 64)].decode(errors="replace")[:-1]
    return ".bin" in Path(str(stream)).name.lower() or bool(_NON_TEXT_CHARACTER.search(sample))


def _count_trailing_numbers(line: bytes) -> int:
    return len(list(takewhile(is_number, reversed(line.split()[1:]))))
