"""The output of `check`: a study's size, duration, cost and untranslated wording."""

from collections.abc import Iterator

from normstudy.errors import format_list
from normstudy.formatting import format_count
from normstudy.study.cost import Cost, Estimate
from normstudy.study.recruit import PROLIFIC_MIN_HOURLY_RATES, Recruit
from normstudy.study.schema import Study

_DURATION_WARNING_RATIO = 1.5  # the estimate is rough, so smaller differences are not reported


def format_estimate(study: Study, estimate: Estimate) -> Iterator[str]:
    """Yield the lines that describe `estimate`, which was computed for `study`."""
    yield f"  Pairs    {format_count(len(study.pairs), 'category-feature pair')}"
    yield f"  Tasks    {estimate.task_count:,}, with {study.raters:,} usable raters each"
    if study.reliability:
        yield f"           at most: a pair stops at a reliability of {study.reliability:g}"
    for name, category in study.categories.items():
        if sizes := [f"{key} ({len(ids):,} items)" for key, ids in category.own_lists.items()]:
            yield f"  Lists    of {name}, from its list column: {format_list(sizes)}"
    yield f"  Slots    {estimate.slots:,}, for {estimate.rating_count:,} ratings"
    yield f"           plus up to {study.replacements:,} per task, to replace excluded raters"
    if (task_count := estimate.tasks_per_reward) > 1:
        yield f"  Rewards  {estimate.participants:,} at least, each for up to {task_count:,} tasks"
    unit = f"for {task_count:,} tasks" if task_count > 1 else "per task"
    yield f"  Time     about {_format_minutes(estimate.minutes)} {unit}"
    if estimate.minutes_by_length > _DURATION_WARNING_RATIO * estimate.minutes:
        duration = _format_minutes(estimate.minutes_by_length)
        yield f"           That is recruit.minutes. Lists this long are likely to take {duration}."
    if study.recruit and estimate.cost:
        yield from _format_cost(study.recruit, estimate.cost)
    else:
        yield "  Cost     set recruit.reward to estimate it"
    if keys := study.wording.untranslated_keys:
        yield f"  Wording  still in English: {format_list(keys, limit=len(keys))}"


def _format_cost(recruit: Recruit, cost: Cost) -> Iterator[str]:
    yield f"  Pay      {cost.hourly_rate:,} an hour"
    for currency, floor in PROLIFIC_MIN_HOURLY_RATES.items():
        if recruit.service == "prolific" and cost.hourly_rate < floor:
            yield f"           In {currency}, `launch` will refuse it: the floor is {floor}."
    yield f"  Cost     about {cost.total:,}: {cost.rewards:,} in rewards, {cost.fees:,} in fees"
    yield f"  Budget   {cost.min_budget:,} at least; {cost.max_budget:,} with every replacement"
    if recruit.budget and cost.min_budget > recruit.budget:
        yield f"           This is over recruit.budget, {recruit.budget:,}."


def _format_minutes(minutes: float) -> str:
    return "a minute" if minutes < 1.5 else f"{minutes:.0f} minutes"
