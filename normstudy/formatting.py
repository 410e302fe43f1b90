"""Number formatting in APA style."""

import math
from collections.abc import Sized

_MISSING = "\u2013"


def format_decimal(value: float, decimals: int = 2) -> str:
    """Format `value` with thousands separators, or as a dash if it is NaN."""
    return _MISSING if math.isnan(value) else f"{value:z,.{decimals}f}"


def format_coefficient(value: float, decimals: int = 2) -> str:
    """Format `value` without a leading zero, such as ".45"."""
    text = format_decimal(value, decimals)
    return text.replace("0.", ".", 1) if text.lstrip("-").startswith("0.") else text


def format_percent(proportion: float) -> str:
    """Format `proportion` as an integer percentage, or as a dash if it is NaN."""
    return _MISSING if math.isnan(proportion) else f"{proportion:.0%}"


def format_p_value(p: float) -> str:
    """Format `p` for a table cell, such as ".032" or "<.001"."""
    return "<.001" if p < 0.001 else format_coefficient(p, 3)


def format_p_statement(p: float) -> str:
    """Format `p` for a sentence, such as "p = .032" or "p < .001"."""
    return f"p = {format_p_value(p)}".replace("= <", "< ")


def format_count(count: int, noun: str) -> str:
    """Format `count` with `noun`, which gets a plural "s" unless `count` is 1."""
    return f"{count:,} {noun}{'' if count == 1 else 's'}"


def format_table_sizes(**tables: Sized) -> str:
    """List each table's name and row count, for a `__repr__`."""
    return ", ".join(f"{name} ({format_count(len(rows), 'row')})" for name, rows in tables.items())
