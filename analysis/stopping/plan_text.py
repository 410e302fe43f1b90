"""The phrases about a plan that `check` and a preregistration share."""

from collections.abc import Callable, Iterable
from statistics import fmean

from normstudy.analysis.stopping.plan import Plan
from normstudy.formatting import format_coefficient, format_decimal, format_percent


def format_target(value: float) -> str:
    """Format a target with two decimals, or with as many more as it has."""
    return format_coefficient(value, max(2, len(f"{value:f}".rstrip("0")) - 2))


def format_basis(plan: Plan) -> str:
    """Return the noun phrase for the assumptions of `plan`."""
    assumptions = [pair.assumptions for pair in plan.pairs.values()]
    icc = _format_range((each.icc for each in assumptions), format_coefficient)
    text = f"an assumed single-rater ICC of {icc}"
    if plan.is_estimated:
        raters = _format_range((each.pilot_raters for each in assumptions), "{:,}".format)
        simulated = "simulated " * any(each.is_simulated for each in assumptions)
        text = f"a single-rater ICC of {icc} in a pilot ({raters} usable {simulated}raters a pair)"
    text += f", with {format_percent(plan.exclusion_rate)} of raters excluded"
    if unknown_rate := fmean(fmean(each.unknown_rates) for each in assumptions):
        text += f" and {format_percent(unknown_rate)} of answers unknown"
    return text


def format_precision(plan: Plan) -> str:
    """Return the noun phrase for what the study file's own sample size is expected to give."""
    pairs = plan.pairs.values()
    text = f"a reliability of {_format_range((p.reliability for p in pairs), format_coefficient)}"
    if errors := [p.standard_error for p in pairs if not p.assumptions.is_best_worst]:
        text += f" and an item standard error of {_format_range(errors, format_decimal)} z"
    return text


def _format_range(values: Iterable[float], format_value: Callable[[float], str]) -> str:
    ordered = sorted(values)
    return " to ".join(dict.fromkeys(map(format_value, (ordered[0], ordered[-1]))))
