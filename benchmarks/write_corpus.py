"""Join NLTK's English corpora into one text file, for :corpus. Usage: NLTK_DATA_DIRECTORY OUT"""

import re
import sys
from pathlib import Path

PLAIN_CORPORA = ("abc", "brown", "gutenberg", "movie_reviews", "reuters", "state_union", "webtext")
BROWN_TAG = re.compile(r"/[^\s/]+(?=\s|$)")
LINE_WRAP = re.compile(r"(?<![.!?\n])\n(?!\n)")


def iter_texts(directory):
    """Yield the text of each corpus file, then WordNet's definitions after their headwords."""
    for name in PLAIN_CORPORA:
        for path in sorted((directory / name).rglob("*")):
            if path.is_file():
                text = path.read_text("latin-1")
                yield BROWN_TAG.sub("", text) if name == "brown" else LINE_WRAP.sub(" ", text)
    for path in sorted((directory / "wordnet").glob("data.*")):
        for line in path.read_text("latin-1").splitlines():
            fields, separator, gloss = line.partition(" | ")
            if separator:
                yield f"{fields.split()[4].replace('_', ' ')}: {gloss}"


if __name__ == "__main__":
    texts = iter_texts(Path(sys.argv[1]) / "corpora")
    Path(sys.argv[2]).write_text("\n".join(re.sub(r"[ \t]+", " ", text) for text in texts))
