"""Rows and cells for the report's tables."""

from collections import defaultdict
from collections.abc import Callable, Mapping
from functools import partial
from math import isnan, nan
from typing import Any

import pandas as pd
from markupsafe import Markup

from normstudy import formatting
from normstudy.analysis.report.topics.worth import format_rater_count
from normstudy.study.schema import Pair

type Row = dict[Any, Any]

NUMBER_FORMATTERS: dict[str, Callable[[float], str]] = {
    "coefficient": formatting.format_coefficient,
    "decimal": formatting.format_decimal,
    "integer": partial(formatting.format_decimal, decimals=0),
    "p_value": formatting.format_p_value,
    "percent": formatting.format_percent,
    "rater_count": format_rater_count,
    "tenths": partial(formatting.format_decimal, decimals=1),
}

_PAIR_LINK = Markup('<a href="#pair-%d">%s/<wbr>%s</a>')
_NORMS_LINK = Markup('<a href="#norms" data-item="" data-pair="%d">%s/<wbr>%s</a>')
_ITEM_LINK = Markup('<a href="#norms" data-item="%s">%s</a>')
_WITH_INTERVAL = Markup('%s <span class="muted">[%s, %s]</span>')


def list_rows(table: pd.DataFrame) -> list[Row]:
    """List the rows of `table`, with NaN for a missing value, and any `pair` that they name."""
    rows = table.to_dict("records")
    for row in rows:
        row |= {name: nan for name, value in row.items() if value is None}
        if "feature" in row and "category" in row:
            row["pair"] = Pair(row["category"], row["feature"])
    return rows


def group_rows_by_pair(table: pd.DataFrame) -> dict[Pair, list[Row]]:
    """Return the rows of `table` by pair. Any other pair has an empty list."""
    groups = defaultdict(list)
    for row in list_rows(table):
        groups[row["pair"]].append(row)
    return groups


def format_cell(
    pair_numbers: Mapping[Pair, int], panel_count: int, row: Row, column: tuple[str, str, str]
) -> str:
    """Format one value of `row`, as text or as safe markup.

    Parameters
    ----------
    pair_numbers, panel_count
        Each pair's number, and how many have a panel. The link of any other leads to its norms.
    row
        A row of `list_rows`.
    column
        The title, the key in `row`, and the format: "text", a link to a "pair" or an "item", or a
        key of `NUMBER_FORMATTERS`. A number is followed by its `_low` and `_high`, if it has them.
    """
    _, key, format_name = column
    value = row[key]
    match format_name:
        case "text":
            return str(value)
        case "pair":
            if (number := pair_numbers[value]) > panel_count:
                return _NORMS_LINK % (number - 1, *value)
            return _PAIR_LINK % (number, *value)
        case "item":
            return _ITEM_LINK % (value, value)
    format_number = NUMBER_FORMATTERS[format_name]
    if isnan(low := row.get(f"{key}_low", nan)):
        return format_number(value)
    return _WITH_INTERVAL % tuple(map(format_number, (value, low, row[f"{key}_high"])))
