"""GloVe, word2vec and fastText files. Those in gensim_files were saved by gensim 4.4.0."""

import gzip
import io
import pickle
import tarfile
from pathlib import Path
from zipfile import ZIP_DEFLATED, ZipFile

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from normstudy.analysis.models.vectors import find_vectors
from normstudy.analysis.models.vectors.formats import binary, text
from normstudy.errors import NormstudyError
from tests.support.vector_tables import FORMATS, generate_vector_table, save_table

GENSIM_FILES = Path(__file__).with_name("gensim_files")
WORDS = ["the", "niño", "#", "42", "New_York", "dog", "猫", "a\xa0b", *(f"w{n}" for n in range(40))]
deterministic = settings(derandomize=True, database=None, deadline=None, max_examples=200)


def make_table(words=WORDS, dim=7):
    return generate_vector_table(words, dim)


def write_vectors(path, kind, vectors=None):
    return save_table(path, kind, make_table() if vectors is None else vectors)


def write_zip(path, members):
    with ZipFile(path, "w", ZIP_DEFLATED) as archive:
        for name, content in members.items():
            archive.writestr(name, content)
    return path


def assert_vectors_equal(source, expected):
    vectors = find_vectors(source)
    requested = list(expected.index[::2])
    actual = vectors.read([*requested, "not there"])
    assert list(actual) == requested
    np.testing.assert_allclose(list(actual.values()), expected.loc[requested], rtol=1e-6)
    blocks = list(vectors.iter_blocks())
    assert [word for words, _ in blocks for word in words] == list(expected.index)
    np.testing.assert_array_equal(np.vstack([rows for _, rows in blocks]), expected)


def read_content(directory, content):
    path = directory / "vectors.txt"
    path.write_bytes(content if isinstance(content, bytes) else content.encode())
    actual = find_vectors(path).read(["niño", ". . .", "dog"])
    return {token: list(vector) for token, vector in actual.items()}


@pytest.mark.parametrize("kind", FORMATS)
def test_gensim_files_are_read_and_match_test_writer(tmp_path, kind):
    expected = make_table(WORDS[:8])
    assert_vectors_equal(GENSIM_FILES / kind, expected)
    assert (
        write_vectors(tmp_path / kind, kind, expected).read_bytes()
        == (GENSIM_FILES / kind).read_bytes()
    )


@pytest.mark.parametrize("kind", FORMATS)
@pytest.mark.parametrize("compression", ["", ".gz", ".bz2", ".xz", ".zip"])
def test_every_format_is_read_with_every_compression(tmp_path, kind, compression):
    if compression == ".zip":
        content = write_vectors(tmp_path / "plain", kind).read_bytes()
        members = {"README": "Some vectors, version 2\n", "a/v": content, "__MACOSX/._v": b"\0\5"}
        path = write_zip(tmp_path / "v.zip", members)
    else:
        path = write_vectors(tmp_path / f"v{compression}", kind)
    assert_vectors_equal(path, make_table())
    assert find_vectors(path).files == [path]


def test_binary_format_allows_newline_after_vector(tmp_path):
    entries = [
        word.encode() + b" " + make_table().loc[word].to_numpy().tobytes() + b"\n" for word in WORDS
    ]
    (tmp_path / "v").write_bytes(b"%d 7\n" % len(WORDS) + b"".join(entries))
    assert_vectors_equal(tmp_path / "v", make_table())


def test_zip_with_several_vector_files_requires_member_name(tmp_path):
    tables = {f"{dim}d.txt": make_table(dim=dim) for dim in (3, 5)}
    members = {
        name: write_vectors(tmp_path / name, "glove", t).read_bytes() for name, t in tables.items()
    }
    path = write_zip(tmp_path / "v.zip", members)
    with pytest.raises(NormstudyError, match=r"3d.txt, 5d.txt\. Choose .*v.zip/5d.txt"):
        find_vectors(path)
    assert_vectors_equal(path / "3d.txt", tables["3d.txt"])
    assert find_vectors(path / "3d.txt").name == "3d.txt"
    with pytest.raises(NormstudyError, match=r'Did you mean "3d\.txt"'):
        find_vectors(path / "3d.text")


@pytest.mark.parametrize(
    "content",
    [
        ". . . 0.1 0.2\nniño 1 -2e1\nroute 66 1 1\nniño 9 9\ndog 0 0\n",
        "3 2\nniño 1 -20 \ncat 3 4 \n. . . 0.1 0.2 \n",
        "\ufeffniño\t1\t-20\r\n\r\n. . .\t0.1\t0.2",
        "\n  niño   1  -20\n \n. . . 0.1 0.2\n\n",
        "word\t0\t1\nniño\t1\t-20\n. . .\t0.1\t0.2\n",
    ],
)
def test_trailing_fields_are_parsed_as_vector(tmp_path, content):
    assert read_content(tmp_path, content) == {"niño": [1, -20], ". . .": [0.1, 0.2]}
    words = {
        word for words, _ in find_vectors(tmp_path / "vectors.txt").iter_blocks() for word in words
    }
    assert words - {"cat", "route 66"} == {"niño", ". . ."}


@pytest.mark.parametrize(
    ("content", "message"),
    [
        ("", "is empty"),
        ("Some notes\non vectors\n", "not a word-vector file"),
        ("dog 1 2\ncat 1", "line 2 has 1 values, expected 2"),
        ("dog 1 2\ncat 0.1 0.2 0.3\n", "line 2 has 3 values"),
        ("dog 1 2\ncat 0.1 \nant 1 2\n", "line 2 has 1 values"),
        ("2 3\ncat 1 2\ndog 1 2\n", "line 2 has 2 values, expected 3"),
        ("3 2\ndog 1 2\ncat 1 2\n", "declares 3 words, found 2"),
        ("cat 1 2\ndog nan 2\n", "has a value that is not a finite number"),
        ("cat 1 2\ndog 1,5 2\n", "line 2, has a value that is not a finite number"),
        ("cat 1 2\rdog 1 2\r", "CR line endings"),
        ("dog 1 2\n".encode("utf-16"), "UTF-16"),
        (gzip.compress(b"dog,1,2\n", mtime=0), "extract it first"),
        ("<!DOCTYPE html>\n<html>", "a web page"),
        ("version https://git-lfs.github.com/spec/v1\n", "git lfs pull"),
    ],
)
def test_corrupted_file_is_rejected(tmp_path, content, message):
    with pytest.raises(NormstudyError, match=message):
        read_content(tmp_path, content)
    with pytest.raises(NormstudyError, match=message):
        list(find_vectors(tmp_path / "vectors.txt").iter_blocks())


@pytest.mark.parametrize("kind", FORMATS)
@pytest.mark.parametrize("compression", ["", ".gz", ".bz2", ".xz", ".zip"])
def test_truncated_file_is_rejected_even_if_word_is_present(tmp_path, kind, compression):
    path = write_vectors(tmp_path / f"v{compression}", kind)
    if compression == ".zip":
        write_zip(path, {"v": path.read_bytes()})
    path.write_bytes(path.read_bytes()[:-20])
    with pytest.raises(NormstudyError, match="truncated"):
        find_vectors(path).read(["the"])


def test_surplus_integer_is_not_parsed_as_part_of_requested_token(tmp_path):
    with pytest.raises(NormstudyError, match="line 2 has 3 values"):
        read_content(tmp_path, "cat 1 2\ndog 1 2 3\n")


def test_float64_binary_file_is_rejected(tmp_path):
    path = write_vectors(tmp_path / "v", "binary", make_table().astype(float))
    with pytest.raises(NormstudyError, match="32-bit numbers"):
        read_content(tmp_path, path.read_bytes())


def test_unsupported_formats_are_identified_without_unpickling(tmp_path):
    class Marker:
        def __reduce__(self):
            return (tmp_path / "unpickled").touch, ()

    (tmp_path / "marker").write_bytes(pickle.dumps(Marker()))
    (tmp_path / "gensim.model.gz").write_bytes(gzip.compress(pickle.dumps(Marker(), protocol=4)))
    np.savez(tmp_path / "arrays.npz", make_table())
    with tarfile.open(tmp_path / "v.tar.gz", "w:gz") as archive:
        archive.addfile(tarfile.TarInfo("v.txt"), io.BytesIO())
    write_zip(tmp_path / "model.bin", {"archive/data.pkl": b"\x80\x02"})
    messages = {
        "marker": "pickle",
        "gensim.model.gz": "pickle.*save_word2vec_format",
        GENSIM_FILES / "fasttext.bin": r"native fastText.*\.vec",
        "arrays.npz": "NumPy array",
        "v.tar.gz": "Extract it first",
        "model.bin": "PyTorch",
    }
    for name, message in messages.items():
        with pytest.raises(NormstudyError, match=message):
            find_vectors(tmp_path / name)
    assert not (tmp_path / "unpickled").exists()


def test_find_vectors_returns_none_for_other_sources(tmp_path):
    (tmp_path / "config.json").write_text("{}")
    for source in (tmp_path, "owner/model", "gpt2", "numpy", "a.b", tmp_path / "missing.txt"):
        assert find_vectors(source) is None


@pytest.fixture(scope="module")
def scratch_path(tmp_path_factory):
    return tmp_path_factory.mktemp("generated") / "v"


@deterministic
@given(
    words=st.lists(
        st.text(st.characters(categories=["L", "N", "P", "So"]), min_size=1, max_size=70),
        min_size=4,
        max_size=30,
        unique=True,
    ),
    dim=st.integers(2, 40),
    kind=st.sampled_from(FORMATS),
    chunk_bytes=st.integers(1, 700),
)
def test_vectors_round_trip_for_any_chunk_size(scratch_path, words, dim, kind, chunk_bytes):
    expected = make_table(words, dim)
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(text, "CHUNK_BYTES", chunk_bytes)
        patch.setattr(binary, "CHUNK_BYTES", chunk_bytes)
        assert_vectors_equal(write_vectors(scratch_path, kind, expected), expected)


@deterministic
@given(line=st.integers(2, len(WORDS)), change=st.sampled_from([-3, -1, 1, 2]))
def test_ragged_line_is_reported_for_unrequested_word(scratch_path, line, change):
    lines = [
        row.split(b" ") for row in write_vectors(scratch_path, "glove").read_bytes().splitlines()
    ]
    lines[line - 1] = [*lines[line - 1], b"0.5", b"0.5"][: 8 + change]
    scratch_path.write_bytes(b"\n".join(map(b" ".join, lines)))
    with pytest.raises(NormstudyError, match=f"line {line} has {7 + change} values"):
        find_vectors(scratch_path).read([])


@deterministic
@given(
    kind=st.sampled_from(FORMATS),
    compression=st.sampled_from(["", "gzip", "zip"]),
    position=st.floats(0, 1),
    removed=st.integers(0, 9),
    added=st.binary(max_size=6),
)
def test_random_corruption_gives_finite_vectors_or_error(
    scratch_path, kind, compression, position, removed, added
):
    content = write_vectors(scratch_path, kind, make_table(WORDS[:8])).read_bytes()
    if compression:
        archive = write_zip(scratch_path, {"v": content}).read_bytes()
        content = gzip.compress(content, mtime=0) if compression == "gzip" else archive
    start = int(position * len(content))
    scratch_path.write_bytes(content[:start] + added + content[start + removed :])
    try:
        vectors = find_vectors(scratch_path)
        actual = vectors.read(WORDS)
        rows = [*actual.values(), *(rows for _, rows in vectors.iter_blocks())]
    except NormstudyError:
        return
    assert all(np.isfinite(row).all() for row in rows)
    if compression:  # gzip and zip have checksums
        assert_vectors_equal(scratch_path, make_table(WORDS[:8]))
