"""Select and name the figures of an analysis."""

import re
from collections import Counter
from dataclasses import replace
from itertools import chain

import pandas as pd

from normstudy.analysis.report.figures.figure import Figure
from normstudy.analysis.report.figures.pair_figures import iter_pair_figures
from normstudy.analysis.report.figures.study_figures import iter_study_figures
from normstudy.analysis.result import Analysis

FIGURE_NAME_PATTERN = re.compile(
    r"projection|heat-map|histograms|extremes|sample-size"
    r"|(distribution|sd|scatter|comparison|groups|correlations|map)-\d{2,}-[\w-]*"
)


def draw_figures(analysis: Analysis) -> dict[str, Figure]:
    """Return the figures of the report. Each is drawn only when it is displayed or converted.

    Parameters
    ----------
    analysis
        The result of `analyze`.

    Returns
    -------
    dict
        Each figure by its file name without a suffix, such as "distribution-01-animals-size". A
        notebook displays a figure, and its `to_svg`, `to_pdf` and `to_altair` convert it.
    """
    return collect_figures(analysis, analysis.pairs)


def collect_figures(analysis: Analysis, pairs: pd.DataFrame) -> dict[str, Figure]:
    """Return the figures of the study, of the leading rows `pairs`, and of their categories."""
    figures, counts = {}, Counter[str]()
    for figure in chain(iter_pair_figures(analysis, pairs), iter_study_figures(analysis, pairs)):
        name = figure.kind
        if figure.subject is not None:
            # The number keeps names unique when subjects differ only in replaced characters.
            counts[figure.kind] += 1
            name += f"-{counts[figure.kind]:02}-" + re.sub(r"\W+", "-", str(figure.subject))[:50]
        if analysis.simulated:  # a saved figure lacks the page's banner
            figure = replace(figure, subtitle=f"Simulated raters. {figure.subtitle}")
        figures[name] = figure
    return figures
