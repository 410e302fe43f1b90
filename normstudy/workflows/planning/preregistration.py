"""Describe a study's design, sample size, stopping rule and exclusion rules before it is run."""

import re
from collections.abc import Iterator

from normstudy.analysis.report.methods_cleaning import format_rules
from normstudy.analysis.stopping import rule
from normstudy.analysis.stopping.plan import Plan
from normstudy.analysis.stopping.plan_text import format_basis, format_precision, format_target
from normstudy.formatting import format_count
from normstudy.study.schema import Study
from normstudy.study.tasks import build_tasks
from normstudy.version import __version__
from normstudy.workflows.collection.design import describe_design
from normstudy.workflows.collection.procedure import format_criteria

# The verbs of `describe_design`, which is in the past tense. Quoted labels are left as they are.
_FUTURE_TENSE = {
    "came": "will come",
    "had": "will have",
    "saw the": "will see the",
    "showed": "will show",
    "they rated": "they will rate",
    "was": "will be",
    "were not": "will not be",
    "were": "will be",
}
_VERB_OR_LABEL = re.compile(rf'"[^"]*"|(?<= )(?:{"|".join(_FUTURE_TENSE)})(?= )')


def format_preregistration(study: Study, plan: Plan | None = None) -> str:
    """Return a paragraph for a preregistration.

    Parameters
    ----------
    study
        The study as it will be run. The sample size is its own, even if `plan` needs another.
    plan
        The result of `plan_study` for `study`, which adds the assumptions and expected precision.
    """
    tasks, pairs = build_tasks(study), study.pairs
    sentences = [
        f"Participants will rate {format_count(len(pairs), 'category-feature pair')} online "
        f"({', '.join(map(str, pairs))}), in {format_count(len(tasks), 'task')}."
    ]
    if len(tasks) > 1:
        limit = format_count(min(study.tasks_per_rater, len(tasks)), "task")
        sentences.append(f"Each participant may do {limit}.")
    design = " ".join(describe_design(tasks))
    sentences.append(_VERB_OR_LABEL.sub(lambda m: _FUTURE_TENSE.get(m[0], m[0]), design))
    if criteria := format_criteria(study.questions.values()):
        sentences.append(f"We will screen participants by {criteria}.")
    sentences += _describe_sample_size(study, len(tasks))
    if plan:
        sentences.append(f"We planned from {format_basis(plan)}.")
        sentences.append(f"With this sample, we expect {format_precision(plan)}.")
    return " ".join([*sentences, format_rules(study), f"We will use normstudy {__version__}."])


def _describe_sample_size(study: Study, task_count: int) -> Iterator[str]:
    maximum = format_count(study.raters, "usable rater")
    if study.reliability:
        yield (
            f"Each task will get from {study.min_raters:,} to {maximum}, in rounds (at most "
            f"{task_count * study.raters:,} in all). After each round, a pair will stop if its "
            "raters show agreement and its split-half reliability (Spearman-Brown) is at least "
            f"{rule.STOP_MARGIN_SE:g} standard error above {format_target(study.reliability)}. "
            f"From {rule.MIN_FUTILITY_RATERS} usable raters on, a pair that shows no agreement "
            "will stop for futility if the upper bound of its signal-to-noise ratio "
            f"({rule.FUTILITY_Z} standard errors) is under {rule.FUTILE_SIGNAL}."
        )
    else:
        yield f"We will stop at {maximum} for each task ({task_count * study.raters:,} in all)."
    if study.replacements:
        yield f"We will replace up to {format_count(study.replacements, 'excluded rater')} a task."
    else:
        yield "Excluded raters will not be replaced, and so reduce that number."
