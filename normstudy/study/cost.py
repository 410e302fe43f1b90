"""Estimate a study's duration and cost."""

from collections.abc import Sequence
from decimal import Decimal
from math import ceil
from statistics import fmean
from typing import NamedTuple

from normstudy.study.recruit import CENT, compute_hourly_rate, estimate_price, round_up_to_cents
from normstudy.study.schema import Study
from normstudy.study.tasks import Task, build_tasks

SETUP_MINUTES = 1.0  # for each block's instructions
FURTHER_FEATURE_WEIGHT = 0.5  # an item that is already on the screen need not be read again


class Cost(NamedTuple):
    """The estimated cost, and the range of useful budgets."""

    rewards: Decimal
    fees: Decimal
    hourly_rate: Decimal
    min_budget: Decimal  # a budget counts each slot at its price rounded up to a cent
    max_budget: Decimal  # with every replacement

    @property
    def total(self) -> Decimal:
        return self.rewards + self.fees


class Estimate(NamedTuple):
    """The size of a study, the duration of the work for one reward, and the cost."""

    task_count: int
    slots: int
    tasks_per_reward: int
    participants: int  # the number of rewards that fills `slots`
    max_participants: int  # with every replacement
    rating_count: int
    minutes: float  # recruit.minutes if it is set, otherwise minutes_by_length
    minutes_by_length: float
    cost: Cost | None


def estimate_study(study: Study) -> Estimate:
    """Estimate the slots, ratings, minutes for one reward and, if a reward is set, the cost."""
    tasks, recruit = build_tasks(study), study.recruit
    tasks_per_reward = _count_tasks_per_reward(study, len(tasks))
    slots, max_raters = len(tasks) * study.raters, study.raters + study.replacements
    participants, max_slots = ceil(slots / tasks_per_reward), len(tasks) * max_raters
    # Those who run out of tasks have all rated the last open one, so they number up to max_raters.
    max_participants = min(max_slots, max_slots // tasks_per_reward + max_raters)
    by_length = tasks_per_reward * fmean(map(_estimate_minutes, tasks))
    minutes = (recruit and recruit.minutes) or by_length
    cost = None
    if recruit and recruit.reward and (price := estimate_slots_price(study, slots, len(tasks))):
        rewards = participants * recruit.reward
        slot_cost = round_up_to_cents(price / participants)
        cost = Cost(
            rewards=rewards.quantize(CENT),
            fees=price - rewards,
            hourly_rate=compute_hourly_rate(recruit.reward, minutes).quantize(CENT),
            min_budget=participants * slot_cost,
            max_budget=max_participants * slot_cost,
        )
    return Estimate(
        task_count=len(tasks),
        slots=slots,
        tasks_per_reward=tasks_per_reward,
        participants=participants,
        max_participants=max_participants,
        rating_count=sum(task.size for task in tasks) * study.raters,
        minutes=minutes,
        minutes_by_length=by_length,
        cost=cost,
    )


def estimate_slots_price(study: Study, slots: int, task_count: int) -> Decimal | None:
    """Return the rewards and fees for `slots` over `task_count` tasks, if a reward is set."""
    if not (study.recruit and study.recruit.reward):
        return None
    participants = ceil(slots / _count_tasks_per_reward(study, task_count))
    return estimate_price(study.recruit.service, study.recruit.reward, participants)


def compute_time_limit(study: Study, tasks: Sequence[Task]) -> float:
    """Return the minutes until a task or a paid submission expires: by default 60, or more."""
    if study.time_limit:
        return study.time_limit
    stated_minutes = (study.recruit and study.recruit.minutes) or 0
    by_length = _count_tasks_per_reward(study, len(tasks)) * max(map(_estimate_minutes, tasks))
    return max(60, 3 * stated_minutes, 3 * by_length)


def _count_tasks_per_reward(study: Study, task_count: int) -> int:
    """A paid service rewards a participant once. With a link, each task has its own code."""
    return min(study.tasks_per_rater, task_count) if study.recruit and study.recruit.is_paid else 1


def _estimate_minutes(task: Task) -> float:
    minutes = task.attention_checks * task.features[0].scale.seconds_per_response / 60
    for block in task.blocks:
        first, *further = (feature.scale.seconds_per_response for feature in block)
        trial_seconds = first + FURTHER_FEATURE_WEIGHT * sum(further)
        minutes += SETUP_MINUTES + len(task.trials) * trial_seconds / 60
    return minutes
