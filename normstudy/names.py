"""Normalization of user-typed names."""

import unicodedata


def normalize_name(name: str) -> str:
    """Return a comparison key that ignores case, extra whitespace and Unicode composition."""
    return " ".join(unicodedata.normalize("NFC", name).casefold().split())
