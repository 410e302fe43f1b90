"""Describe the cost and accuracy of a replay of the stopping rule."""

from math import ceil

import pandas as pd

from normstudy.formatting import format_coefficient, format_count


def average_lowest_decile(values: pd.Series) -> float:
    """Return the mean of the lowest 10% of `values`."""
    return float(values.nsmallest(ceil(values.count() / 10)).mean())


def describe_savings(table: pd.DataFrame, *, price: float | None = None) -> list[str]:
    """Describe the raters saved by stopping early, and the accuracy of the resulting norms.

    Parameters
    ----------
    table
        The replay table.
    price
        The cost of one rater, before fees.

    Returns
    -------
    list
        The lines to print.
    """
    used, available = table["raters_used"].sum(), table["raters_available"].sum()
    lines = [
        f"Stopping at a reliability of {table['target'].iloc[0]:g} would have used {used:,.0f} of "
        f"{format_count(available, 'rater')} ({used / available:.1%}) in "
        f"{format_count(len(table), 'category-feature pair')}."
    ]
    if price is not None:
        lines.append(
            f"At {price:,.2f} a rater, before fees, that is {used * price:,.2f} in place of "
            f"{available * price:,.2f}: a saving of {(available - used) * price:,.2f}."
        )
    kept = table[~table["dropped"]]
    if kept["r_with_all"].count():
        lines += [
            f"Mean r with the full norms: {_format_mean_r(kept['r_with_all'])}. It is optimistic, "
            "since they include the raters used.",
            f"With a fixed number at the same cost: {_format_mean_r(kept['fixed_r_with_all'])}.",
        ]
    if count := len(table) - len(kept):
        lines.append(f"Omitted from r, as the full data drop them: {format_count(count, 'pair')}.")
    if (rate := kept["share_dropped"].mean()) > 0:
        lines.append(f"A pair that the full data keep was dropped in {rate:.1%} of the replays.")
    return lines


def _format_mean_r(r: pd.Series) -> str:
    mean, lowest = (format_coefficient(value, 3) for value in (r.mean(), average_lowest_decile(r)))
    return f"{mean} (worst tenth {lowest})" if r.count() > 1 else mean
