"""How a hosted model was asked, for the methods paragraph and for `project`."""

from collections.abc import Iterator

import pandas as pd

from normstudy.analysis.models.hosted.prompts import SAMPLE_COUNT
from normstudy.analysis.prediction.output_paths import METHODS_HEADING
from normstudy.formatting import format_count

_OUTCOME_PHRASES = {
    "n_expected": (
        "the expected rating, from the log probabilities of the answer's tokens renormalised over "
        "valid answers"
    ),
    "n_sampled": (
        f"the mean of the valid ones among {SAMPLE_COUNT} sampled answers, as log probabilities "
        "were missing or incomplete"
    ),
    "n_refusal": "missing, as the model refused",
    "n_unreadable": "missing, as the answers were not ratings on the scale",
    "n_no_text": "missing, as the item had no text",
}


def describe_requests(prompts: pd.DataFrame) -> Iterator[str]:
    """Yield sentences on each model of `prompts`, the table of `Predictions.prompts`."""
    for model, rows in prompts.groupby("model", sort=False) if len(prompts) else ():
        dates = sorted(filter(None, {*rows["first_date"], *rows["last_date"]}))
        period = f" on {' to '.join(dict.fromkeys([dates[0], dates[-1]]))}" if dates else ""
        versions = ", ".join(filter(None, rows["model_version"].unique()))
        version = f" (reported as {versions})" if versions else ""
        yield (
            f"We asked {model}{version} at {rows['server'].iloc[0]}{period} for a rating of one "
            "item per request."
        )
        clauses = [
            f"for {format_count(count, 'item')}, {phrase}"
            for column, phrase in _OUTCOME_PHRASES.items()
            if (count := int(rows[column].sum()))
        ]
        yield f"The prediction was, {'; '.join(clauses)}."


def format_methods_file(prompts: pd.DataFrame) -> str:
    """Return Markdown with `describe_requests` and each pair's exact prompt."""
    sections = [METHODS_HEADING, " ".join(describe_requests(prompts))]
    for category, feature, prompt in prompts[["category", "feature", "prompt"]].to_numpy():
        block = "\n".join(f"    {line}".rstrip() for line in prompt.splitlines())
        sections += [f"## The prompt for {category}/{feature}", block]
    return "\n\n".join(sections) + "\n"
