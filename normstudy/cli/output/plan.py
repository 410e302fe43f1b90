"""The output of `check` for a plan: the raters and the cost that reach a target."""

from collections.abc import Iterator

from normstudy.analysis.stopping.assumptions import CONFIDENCE
from normstudy.analysis.stopping.plan import MAX_RATERS, PairPlan, Plan, SampleSize
from normstudy.analysis.stopping.plan_text import format_basis, format_precision, format_target
from normstudy.errors import format_list
from normstudy.formatting import format_coefficient
from normstudy.study.schema import Study

_INDENT = " " * 11


def format_plan(study: Study, plan: Plan) -> Iterator[str]:
    """Yield the lines that describe `plan`, which was computed for `study`."""
    reliability, standard_error = plan.target
    targets = [f"a reliability of {format_target(reliability)}"] if reliability else []
    targets += [f"an item standard error of {standard_error:g} z"] if standard_error else []
    yield f"Plan for {' and '.join(targets)}, from {format_basis(plan)}:"
    if plan.size:
        yield f"  Needed   raters = {plan.raters}: {_format_size(plan.size)}"
    if plan.raters_interval:
        interval = _format_interval(plan.raters_interval)
        yield f"{_INDENT}The pilot's {CONFIDENCE:.0%} interval is {interval} raters."
    if unreachable := [pair for pair, each in plan.pairs.items() if not each.raters]:
        reason = f"too little agreement to reach it with {MAX_RATERS:,} raters"
        yield f"  Omitted  {reason}: {format_list(unreachable)}"
    if len(pair_lines := {pair: _format_pair(plan, each) for pair, each in plan.pairs.items()}) > 1:
        width = max(len(str(pair)) for pair in pair_lines)
        is_uniform = not plan.is_estimated and len(set(pair_lines.values())) == 1
        for index, (pair, line) in enumerate(() if is_uniform else pair_lines.items()):
            yield f"{_INDENT if index else '  By pair  '}{pair!s:{width}}  {line}"
    elif plan.is_estimated:
        yield f"  Pair     {', '.join(pair_lines.values())}"
    setting = "its stopping rule" if study.stopping_rule else f"raters = {study.raters}"
    yield f"  Now      with {setting}, {_format_size(plan.current_size)}"
    yield f"{_INDENT}Expect {format_precision(plan)}."


def _format_size(size: SampleSize) -> str:
    cost = "" if size.price is None else f", costing {size.price:,}"
    return f"about {size.slots:,} slots including replacements{cost}"


def _format_pair(plan: Plan, pair: PairPlan) -> str:
    text = f"{_format_raters(pair.raters)} raters"
    if pair.raters_interval and pair.assumptions.icc_interval:
        icc, low, high = map(
            format_coefficient, (pair.assumptions.icc, *pair.assumptions.icc_interval)
        )
        text += f" ({_format_interval(pair.raters_interval)}), ICC {icc} ({low} to {high})"
    if plan.is_estimated and not pair.is_piloted:
        text += "; not measured in the pilot, so taken from its median pair"
    return text


def _format_interval(interval: tuple[int | None, int | None]) -> str:
    return " to ".join(map(_format_raters, interval))


def _format_raters(count: int | None) -> str:
    return f"{count:,}" if count else f"over {MAX_RATERS:,}"
