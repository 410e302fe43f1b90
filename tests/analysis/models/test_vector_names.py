"""Vectors that are resolved by name: spaCy packages and published downloads."""

import io
import json
import os
import threading
from http.server import BaseHTTPRequestHandler, HTTPServer
from zipfile import ZipFile

import msgpack
import numpy as np
import pytest

from normstudy.analysis.models.cache_directory import get_cache_directory
from normstudy.analysis.models.vectors import find_vectors
from normstudy.analysis.models.vectors.published import PUBLISHED_ARCHIVES, PublishedArchive
from normstudy.errors import NormstudyError

KEYS = {  # computed by spaCy 3.8
    "dog": 7562983679033046312,
    "elephant": 10626695973114400177,
    "niño pequeño": 7702825672700785315,
    "hippopotamuses!!": 5755728089306805947,
    "agent": 401,
    "PERSON": 380,
}
ROWS = dict(zip(KEYS, [3, 2, 1, 1, 4, 0], strict=True))
TABLE = np.arange(5, dtype="f4")[:, None] * np.float32([1, -0.5])
MEMBER = PUBLISHED_ARCHIVES["glove-42b"].member


def list_downloads():
    """Return the cache's entries, other than the report's runtime that all tests share."""
    return [path for path in get_cache_directory().iterdir() if path.name != "vega"]


@pytest.fixture
def vocab(tmp_path):
    package = tmp_path / "xx_test_lg"
    directory = package / "xx_test_lg-1.0.0" / "vocab"
    directory.mkdir(parents=True)
    (package / "__init__.py").write_text("raise SystemExit('imported')")
    (package / "meta.json").write_text("{}")
    (directory / "key2row").write_bytes(msgpack.packb({KEYS[word]: ROWS[word] for word in KEYS}))
    (directory / "strings.json").write_text(json.dumps(["", "cat", *list(KEYS)[:4]]))
    with (directory / "vectors").open("wb") as file:
        np.save(file, TABLE)
    return directory


def test_spacy_package_resolves_by_name_or_directory(vocab, tmp_path, monkeypatch):
    monkeypatch.syspath_prepend(tmp_path)
    expected = {word: list(TABLE[row]) for word, row in ROWS.items() if row}
    for source in ("xx_test_lg", "xx-test-lg", vocab, vocab.parent, vocab.parent.parent):
        vectors = find_vectors(source)
        assert vectors.name == "xx_test_lg-1.0.0"
        assert {w: list(v) for w, v in vectors.read([*KEYS, "cat", ""]).items()} == expected
        [(words, rows)] = vectors.iter_blocks()
        assert dict(zip(words, rows.tolist(), strict=True)) == expected
    assert vectors.read([]) == {}


@pytest.mark.parametrize(
    ("name", "change", "message"),
    [
        ("key2row", lambda _: msgpack.packb({}), "has no word vectors"),
        ("key2row", lambda content: content[:-3], "key2row is missing or corrupted"),
        ("vectors", lambda content: content[:-3], "vectors is missing or corrupted"),
        ("vectors.cfg", lambda _: b'{"mode": "floret"}', "floret"),
    ],
)
def test_unusable_spacy_package_is_rejected(vocab, name, change, message):
    path = vocab / name
    path.write_bytes(change(path.read_bytes() if path.exists() else b""))
    with pytest.raises(NormstudyError, match=message):
        find_vectors(vocab.parent).read(["dog"])


def test_uninstalled_spacy_package_error_suggests_download():
    with pytest.raises(NormstudyError, match="spacy download zz_core_news_lg"):
        find_vectors("zz_core_news_lg")


def build_glove_zip():
    content = io.BytesIO()
    with ZipFile(content, "w") as archive:
        archive.writestr(MEMBER, "dog 1 2\n" + "filler 3 4\n" * 250_000)
    return content.getvalue()


class Handler(BaseHTTPRequestHandler):
    def do_GET(self):
        self.server.requests.append(self.path)
        complete = build_glove_zip()
        bodies = {
            "/complete": complete,
            "/truncated": complete[: len(complete) // 2],
            "/corrupted": complete.replace(b"dog 1 2", b"dog 1 3"),
            "/page": b"<html>Sign in</html>",
        }
        body = bodies.get(self.path, b"")
        self.send_response(200 if body else 302 if self.path == "/moved" else 404)
        self.send_header("Location", "/complete")
        self.send_header(
            "Content-Length", str(len(complete if self.path == "/truncated" else body))
        )
        self.end_headers()
        self.wfile.write(body)

    def log_message(self, *_):
        pass


@pytest.fixture
def set_mirrors(monkeypatch):
    """Yield a function that points glove-42b at paths on loopback, and returns the request log."""
    for name in [name for name in os.environ if name.lower().endswith("_proxy")]:
        monkeypatch.delenv(name)
    with HTTPServer(("127.0.0.1", 0), Handler) as server:
        server.requests = []
        thread = threading.Thread(target=server.serve_forever, args=[0.01])
        thread.start()

        def set_paths(*paths):
            urls = tuple(f"http://127.0.0.1:{server.server_port}{path}" for path in paths)
            monkeypatch.setitem(PUBLISHED_ARCHIVES, "glove-42b", PublishedArchive(urls, MEMBER))
            return server.requests

        yield set_paths
        server.shutdown()
        thread.join()


def test_glove_is_downloaded_once_from_first_working_url(set_mirrors):
    requests, steps = set_mirrors("/missing", "/moved"), []
    for name in ("GloVe-42B", "glove-42b"):
        vectors = find_vectors(name, lambda *step: steps.append(step))
        assert list(vectors.read(["dog"])["dog"]) == [1, 2]
    assert requests == ["/missing", "/moved", "/complete"]
    size = len(build_glove_zip())
    download_steps = [step[1:] for step in steps if step[0] == "Downloading glove-42b"]
    # pooch reports completion once more after the last chunk.
    assert download_steps == [(2**20, size), (2**21, size), (size, size), (size, size)]
    assert list_downloads() == vectors.files


@pytest.mark.parametrize(
    ("path", "cause"),
    [
        ("/truncated", "request to .* failed .*IncompleteRead"),
        ("/corrupted", "valid zip file"),
        ("/page", "valid zip file"),
        ("/missing", "404 Client Error"),
    ],
)
def test_failed_download_leaves_cache_empty(set_mirrors, path, cause):
    set_mirrors(path)
    with pytest.raises(NormstudyError, match=f"Cannot download glove-42b: .*{cause}"):
        find_vectors("glove-42b")
    assert list_downloads() == []


def test_interrupted_extraction_never_creates_target_file(set_mirrors):
    def raise_interrupt(label, finished, total):
        assert not (get_cache_directory() / MEMBER).exists()
        if label.startswith("Extracting"):
            raise KeyboardInterrupt

    set_mirrors("/complete")
    with pytest.raises(KeyboardInterrupt):
        find_vectors("glove-42b", raise_interrupt)
    assert list_downloads() == []
