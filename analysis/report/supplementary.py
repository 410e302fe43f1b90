"""The report's sections on the further analyses. Each section answers one question."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass, replace

import pandas as pd

from normstudy.analysis.data.schema import PAIR_COLUMNS
from normstudy.analysis.evaluation.controls import BETTER_END, END_METHODS, RAW_BETTER_END
from normstudy.analysis.evaluation.measures import MEASURE_NAMES
from normstudy.analysis.evaluation.supplementary.sample_size import ISC_TOLERANCE
from normstudy.analysis.report.topics.models import count_differences, describe_model_ranking
from normstudy.analysis.report.topics.sentences import SIGNIFICANCE_CRITERION
from normstudy.analysis.result import Analysis
from normstudy.formatting import (
    format_coefficient,
    format_count,
    format_decimal,
    format_p_value,
    format_percent,
)
from normstudy.study.schema import Pair

type Tables = Mapping[str, pd.DataFrame]

_SLOPE_LABELS = {"score_slope": "Score", "ceiling_slope": "Ceiling", "interaction": "Interaction"}

# The formatter of each source column. The default is `format_decimal`.
_FORMATTERS: dict[str, Callable[..., str]] = {
    **dict.fromkeys(["r", "difference", "correlation"], format_coefficient),
    **dict.fromkeys(_SLOPE_LABELS, lambda slope: format_coefficient(slope, 4)),
    **dict.fromkeys(["method", "interval"], str),
    "n_scored": "{:,}".format,
    "ocp": format_percent,
    "p": format_p_value,
}


@dataclass(frozen=True)
class Section:
    """A question and its answer. The tables hold formatted text, indexed by row name."""

    question: str
    answer: str
    table: pd.DataFrame | None = None
    footnote: str = ""
    figure_name: str = ""  # a key of `draw_figures`
    detail_table: pd.DataFrame | None = None  # shown under the footnote
    detail_footnote: str = ""
    is_about_model: bool = True


def build_sections(analysis: Analysis) -> list[Section]:
    """Build a section for each further analysis that ran."""
    tables = analysis.further
    sections = [_describe_models(analysis)] if "model_scores" in tables else []
    return sections + [build(tables) for name, build in _SECTION_BUILDERS.items() if name in tables]


def _describe_models(analysis: Analysis) -> Section:
    scores, tests = analysis.further["model_scores"], analysis.further.get("model_tests")
    section = _describe_comparison("Which model fits best?", "Model", scores, tests)
    section = replace(section, answer=" ".join([*describe_model_ranking(analysis), section.answer]))
    if scores["method"].is_unique:
        return section
    table = _format_columns(
        scores, method="Model", n_scored="Items", r="r", ocp="OCp", t="Williams's t", p="p"
    )
    table.loc[scores["method"] == scores["method"].iloc[0], ["Williams's t", "p"]] = ""
    names = map(str, map(Pair, scores["category"], scores["feature"], strict=True))
    return replace(section, detail_table=table.set_axis(pd.Index(names, name="Pair")))


def _describe_controls(tables: Tables) -> Section:
    scores = tables["control_scores"]
    section = _describe_comparison("Does the axis need both of its ends?", "Prediction", scores)
    if (tests := tables.get("control_tests")) is None:
        return section
    tests = tests.replace({"method": {RAW_BETTER_END: "Not negated", BETTER_END: "Negated"}})
    labels = {"method": "Low end", "difference": "Full axis minus better end", "interval": "95% CI"}
    table = _format_tests(tests, **labels, t=f"t({tests['df'].iloc[0]})", d_z="d", p="p")
    pooled = scores.loc[scores["method"].isin(END_METHODS[RAW_BETTER_END]), ["r", "ocp"]].median()
    footnote = (
        "One-tailed paired t-tests against the projection on each pair's better end; d is the "
        "mean difference over its SD. The results of Grand et al. match a low end that is not "
        f"negated. The two ends together then have a median r of {format_coefficient(pooled['r'])} "
        f"and OCp of {format_percent(pooled['ocp'])}. That counts a low end that predicts the "
        "ratings in reverse as a failure, so the negated rows are the fairer test."
    )
    return replace(section, detail_table=table, detail_footnote=footnote)


def _describe_comparison(
    question: str, index_name: str, scores: pd.DataFrame, tests: pd.DataFrame | None = None
) -> Section:
    medians = scores.groupby("method", sort=False)[["r", "ocp"]].median().rename_axis(index_name)
    table = _format_columns(medians, r="r", ocp="OCp")
    first, best_other = medians.index[0], str(medians["r"].iloc[1:].idxmax())
    pair_count = len(scores) // len(medians)
    answer = (
        f"On the same items of {format_count(pair_count, 'pair')}, "
        f"{'median r' if pair_count > 1 else 'r'} is {table['r'][first]} for the {first}, against "
        f"{table['r'][best_other]} for the {best_other}"
        f"{', the best of the rest' if len(medians) > 2 else ''}."
    )
    if pair_count == 1:
        others = scores.set_index("method").iloc[1:]
        table = table.join(_format_columns(others, t=f"t({scores['n_scored'].iloc[0] - 3})", p="p"))
        note = "Williams's test compares each r with the first row's; p is two-sided, uncorrected."
        return Section(question, answer, table.fillna(""), note)
    footnote = (
        "r and OCp are medians. Worse and better count the category-feature pairs where r differs "
        f"from the first row's by Williams's test ({SIGNIFICANCE_CRITERION}, corrected)."
    )
    table = table.join(count_differences(scores).astype(str))
    if tests is not None:
        for label, measure in (("r", "r_fisher"), ("OCp", "ocp")):
            rows = tests[tests["measure"] == measure].set_index("method")
            columns = _format_columns(rows, t=f"t({rows['df'].iloc[0]})", d="d", p="p")
            table = table.join(columns.add_prefix(f"{label}: "))
        footnote += (
            " t is from a paired test across them, with r as Fisher's z, and is positive where the "
            "first row is better. d is Cohen's; p is two-sided and corrected."
        )
    return Section(question, answer, table.fillna(""), footnote)


def _describe_extremes(tables: Tables) -> Section:
    medians = tables["extremes"].groupby("removed")[["r", "split_half_r"]].median()
    pair_count, removed_per_end = len(tables["extremes"]) // len(medians), medians.index[-1] // 2
    before, after = (medians.iloc[index].map(format_coefficient) for index in (0, -1))
    answer = (
        f"On the {format_count(pair_count, 'pair')} where r and OCp are above chance, removing the "
        f"{removed_per_end} highest- and {removed_per_end} lowest-rated items takes "
        f"{'median r' if pair_count > 1 else 'r'} from {before['r']} to {after['r']}."
    )
    if medians["split_half_r"].notna().all():
        answer += f" Its ceiling goes from {before['split_half_r']} to {after['split_half_r']}."
    question = "Does the fit depend on a few extreme items?"
    if (tests := tables.get("extremes_tests")) is None:
        return Section(question, answer, figure_name="extremes")
    table = _format_tests(tests, 4, **_SLOPE_LABELS, interval="95% CI", chi_square="χ²(1)", p="p")
    footnote = (
        "Change for each item removed, from a mixed-effects model of scores and ceilings with "
        "random intercepts and slopes by category and by feature. The interaction is negative "
        "where scores fall faster than ceilings, and is tested by likelihood ratio. The model "
        "has no term for a single pair, so p is much too large where pairs differ widely in "
        "their scores, and much too small where they are alike. Interpret it with the curves."
    )
    return Section(question, answer, table, footnote, "extremes")


def _describe_fit_and_reliability(tables: Tables) -> Section:
    tests = tables["fit_and_reliability"]
    t_label = f"t({tests['df'].iloc[0]})"
    table = _format_tests(tests, correlation="Correlation", interval="95% CI", t=t_label, p="p")
    answer = (
        f"Across {format_count(tests['n_pairs'].iloc[0], 'pair')}, the model's r correlates with "
        f"split-half r at {table['Correlation'][MEASURE_NAMES['r_fisher']]}, both as Fisher's z."
    )
    footnote = (
        "p is one-tailed, from permutations of the pairs, and the interval is from bootstrap "
        "samples of them. Noise in the norms lowers any score, so some correlation is expected."
    )
    return Section("Is the fit better where raters agree more?", answer, table, footnote)


def _describe_sample_size(tables: Tables) -> Section:
    curves = tables["sample_size"]
    max_sizes = curves.groupby(PAIR_COLUMNS)["others"].max()
    converged = curves[curves["shortfall"] <= ISC_TOLERANCE].groupby(PAIR_COLUMNS)["others"].min()
    sizes = converged.reindex(max_sizes.index).fillna(max_sizes).sort_values(kind="stable")
    median_pair = sizes.index[len(sizes) // 2]  # the upper median, so that it is one pair's value
    answer = (
        f"A rater's agreement with {format_count(int(sizes[median_pair]), 'other')} is within "
        f"{format_coefficient(ISC_TOLERANCE, 3)} of their agreement with all "
        f"{max_sizes[median_pair]:,}"
    )
    if len(sizes) > 1:
        answer += f", in the median pair. No pair needs more than {sizes.max():g}"
    footnote = (
        "A curve that is high and has flattened shows enough raters; a low one is flat anyway. "
        "For an item that some did not rate, the subset is of its other ratings."
    )
    question = "Were there enough raters?"
    return Section(question, f"{answer}.", None, footnote, "sample-size", is_about_model=False)


def _describe_alignment(tables: Tables) -> Section:
    labels = {
        "with_rest": "With the mean of the rest",
        "within_unshared": "With lines that share no word",
        "between_absolute": "With other features' mean lines, unsigned",
    }
    cosines = tables["alignment"].set_index("feature")[list(labels)].dropna(axis=1, how="all")
    phrases = {
        "with_rest": "with the mean of its feature's other lines",
        "between_absolute": "with another feature's mean line, ignoring the sign",
    }
    means = cosines.mean().map(format_coefficient)
    results = ", and ".join(f"{means[name]} {phrases[name]}" for name in phrases if name in means)
    answer = f"A line from a low anchor word to a high one has a mean cosine of {results}."
    footnote = (
        "Lines that share a word align even if the words are unrelated: with three at each end, "
        "a line's cosine with the mean of the rest would be near .43. Lines that share no word "
        "would be near 0."
    )
    table = cosines.rename(columns=labels).rename_axis("Feature").map(format_coefficient)
    return Section("Do a feature's anchor words point the same way?", answer, table, footnote)


def _format_columns(table: pd.DataFrame, /, **labels: str) -> pd.DataFrame:
    """Format the columns named by the keywords as text, and rename them to the values."""
    columns = {name: table[name].map(_FORMATTERS.get(name, format_decimal)) for name in labels}
    return pd.DataFrame(columns).rename(columns=labels)


def _format_tests(tests: pd.DataFrame, decimals: int = 2, /, **labels: str) -> pd.DataFrame:
    """Apply `_format_columns` to tests by measure. `interval` stands for `low` and `high`."""
    tests = tests.set_index("measure").rename(index=MEASURE_NAMES).rename_axis("Measure")
    bounds = tests[["low", "high"]].map(lambda bound: format_coefficient(bound, decimals))
    intervals = bounds["low"].where(tests["low"].isna(), bounds.agg(", ".join, axis=1))
    return _format_columns(tests.assign(interval=intervals), **labels)


_SECTION_BUILDERS: dict[str, Callable[[Tables], Section]] = {
    "control_scores": _describe_controls,
    "extremes": _describe_extremes,
    "fit_and_reliability": _describe_fit_and_reliability,
    "alignment": _describe_alignment,
    "sample_size": _describe_sample_size,
}
