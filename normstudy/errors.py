"""The base exception for invalid input, and helpers for its messages."""

from collections.abc import Iterable
from difflib import get_close_matches


class NormstudyError(Exception):
    """Invalid input or configuration. The message states the cause and how to fix it."""


def suggest_choice(word: str, choices: Iterable[str]) -> str:
    """Build a hint for an invalid value.

    Parameters
    ----------
    word
        The invalid value. Case is ignored.
    choices
        The valid values.

    Returns
    -------
    str
        A sentence that names the closest match, or lists `choices` if none is close.
    """
    by_lower_case = {choice.lower(): choice for choice in choices}
    if matches := get_close_matches(word.lower(), by_lower_case, n=1):
        return f'Did you mean "{by_lower_case[matches[0]]}"?'
    return f"Choose from: {format_list(by_lower_case.values(), limit=20)}."


def format_list(names: Iterable[object], *, limit: int = 8) -> str:
    """Join the first `limit` of `names` with commas, and append the count of the rest."""
    texts = [str(name) for name in names]
    joined = ", ".join(texts[:limit])
    return f"{joined} and {len(texts) - limit:,} more" if len(texts) > limit else joined
