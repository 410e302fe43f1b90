"""Write small ratings files, and read them back."""

from normstudy.analysis.data.provenance import get_provenance
from normstudy.analysis.readers import inspect_ratings, read_ratings


def read_content(directory, content, name="animals_size.csv", **options):
    """Write `content`, text or bytes, to `directory / name`, and read it with `options`."""
    path = directory / name
    path.write_bytes(content if isinstance(content, bytes) else content.encode())
    return read_ratings(path, **options)


def inspect_content(directory, content, name="animals_size.csv", **options):
    """Write the text `content` to `directory / name`, and inspect it with `options`."""
    (directory / name).write_bytes(content.encode())
    return inspect_ratings(directory / name, **options)


def get_answers(table, *, by=("rater", "item")):
    """Return each rating, keyed by its names joined with spaces."""
    return dict(zip(table[list(by)].agg(" ".join, axis=1), table["rating"], strict=True))


def get_notes(table):
    """Return the import notes of `table`, one per line."""
    return "\n".join(get_provenance(table).notes)
