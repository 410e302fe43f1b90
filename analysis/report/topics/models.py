"""Sentences on how each model predicts, and on which of several fits best."""

from collections.abc import Iterator

import pandas as pd

from normstudy.analysis.evaluation.summary import SIGNIFICANCE_LEVEL
from normstudy.analysis.models.predictors import blend, cosine, entailment, projection, rating
from normstudy.analysis.report.topics.sentences import format_interval
from normstudy.analysis.result import Analysis
from normstudy.formatting import format_coefficient, format_p_statement

_PROJECTION = (
    "the dot product of its vector with the mean difference between the vectors of the feature's "
    "high and low anchor words (Grand et al., 2022)"
)
_COSINE = "the cosine between the vectors of its two texts, each embedded alone"
_PREDICTIONS: dict[type, str] = {
    projection.ProjectionPredictor: _PROJECTION,
    projection.FramedProjectionPredictor: f"{_PROJECTION}, with each word embedded in sentences "
    "that named its category",
    cosine.CosinePredictor: _COSINE,
    rating.RatingPredictor: "the expected value of the digit that the model gave when asked for a "
    "rating from 1 to 9 between the feature's anchor words, averaged over both scale directions",
    entailment.EntailmentPredictor: "the log odds that a sentence naming it entailed the feature's "
    "first high anchor word, less those for the first low one",
    blend.Blend: "derived from the weighted mean of several predictions from the feature's anchor "
    "words, each z-scored within the pair: a semantic projection (Grand et al., 2022), and the "
    "probabilities of language models' responses to prompts",
}


def describe_predictions(analysis: Analysis) -> Iterator[str]:
    """Yield a sentence on each built-in model's method."""
    for name, model_type in analysis.model_types.items():
        if method := _PREDICTIONS.get(model_type):
            yield f"In {name}, an item's prediction was {method}."
    if analysis.cosine_pairs and cosine.CosinePredictor not in analysis.model_types.values():
        yield f"The prediction for a two-part item was instead {_COSINE}."


def count_differences(scores: pd.DataFrame) -> pd.DataFrame:
    """Count, for each method after the first, the pairs where its r is `Worse` and `Better`."""
    direction = scores["t"].where(scores["p"] < SIGNIFICANCE_LEVEL)
    outcomes = pd.DataFrame({"Worse": direction > 0, "Better": direction < 0})
    return outcomes.groupby(scores["method"], sort=False).sum().iloc[1:]


def describe_model_ranking(analysis: Analysis) -> list[str]:
    """Say for each further model whether it or the first fits better, and how sure that is."""
    if (scores := analysis.further.get("model_scores")) is None:
        return []
    (first, first_scores), *others = scores.groupby("method", sort=False)
    tests, sentences = analysis.further.get("model_tests"), []
    for (name, rows), (wins, losses) in zip(
        others, count_differences(scores).to_numpy().tolist(), strict=True
    ):
        counts = (
            f"{first} is significantly better on {wins:,} of {len(rows):,} pairs and worse on "
            f"{losses:,}"
        )
        if tests is not None:
            test = tests[(tests["method"] == name) & (tests["measure"] == "r_fisher")].iloc[0]
            direction = test["difference"] if test["p"] < SIGNIFICANCE_LEVEL else 0
            evidence = (
                f"{counts}; across pairs, its Fisher's z less the other's is "
                f"{format_coefficient(test['difference'])}"
                f"{format_interval(test['low'], test['high'])}{_format_p(test['p'])}"
            )
        elif len(rows) == 1:
            direction = wins - losses
            values = [format_coefficient(table["r"].iloc[0]) for table in (first_scores, rows)]
            in_order = reversed(values) if direction < 0 else values
            evidence = f"r is {' against '.join(in_order)}{_format_p(rows['p'].iloc[0])}"
        else:  # too few pairs for a test across them, so only a unanimous result counts
            direction, evidence = (wins == len(rows)) - (losses == len(rows)), counts
        conclusion = f"Neither {first} nor {name} is shown to fit better overall"
        if direction:
            better, worse = (first, name) if direction > 0 else (name, first)
            conclusion = f"The fit is better for {better} than for {worse}"
        sentences.append(f"{conclusion}: {evidence}.")
    return sentences


def _format_p(p: float) -> str:
    return "" if pd.isna(p) else f", {format_p_statement(p)}"
