"""Render the report's HTML template."""

import re
from collections import defaultdict
from functools import cache, partial

import pandas as pd
from jinja2 import Environment, PackageLoader, StrictUndefined

from normstudy.analysis.evaluation.summary import SIGNIFICANCE_LEVEL
from normstudy.analysis.report import methods, structure, summary, supplementary
from normstudy.analysis.report.figures.catalogue import collect_figures
from normstudy.analysis.report.figures.figure import Figure
from normstudy.analysis.report.figures.pair_figures import MAX_GROUP_PLOTS, select_pairs
from normstudy.analysis.report.page import tables
from normstudy.analysis.report.page.payload import build_payload
from normstudy.analysis.report.topics.references import find_references
from normstudy.analysis.result import Analysis
from normstudy.formatting import format_count
from normstudy.version import __version__

MAX_TABLE_ROWS = 1000  # of a table other than the norms; the CSV files have every row
MAX_DETAILED_PAIRS = 60  # that have their own figures, unless a model was scored
MAX_PANELS = 6  # of more pairs or categories, only the chosen one's figures are printed

# An inline script cannot import another, so these modules are joined into one, dependencies first.
# Their top-level names must differ.
SCRIPTS = (
    *("blocks", "elements", "norms", "answers", "explorer"),
    *("figures", "navigation", "printing", "main"),
)
_MODULE_SYNTAX = re.compile(r"^(import [^;]*;\n|export )", re.MULTILINE)


def render_report(analysis: Analysis) -> str:
    """Render `analysis` as one self-contained HTML page."""
    shown = analysis.pairs.head(len(analysis.pairs) if analysis.model_name else MAX_DETAILED_PAIRS)
    categories = shown["category"].unique().tolist()
    figures = collect_figures(analysis, shown)
    figures_by_subject = defaultdict[object, dict[str, Figure]](dict)
    for name, figure in figures.items():
        figures_by_subject[figure.kind, figure.subject][name] = figure
    pair_rows = tables.list_rows(analysis.pairs)
    pair_numbers = {row["pair"]: number for number, row in enumerate(pair_rows, 1)}
    paragraph = methods.format_methods(analysis)
    template = _get_environment().get_template("report.html")
    return template.render(
        analysis=analysis,
        summary=summary,
        pair_rows=pair_rows,
        pair_numbers=pair_numbers,
        shown_pairs=list(pair_numbers)[: len(shown)],
        shown_categories=categories,
        select_shown=partial(select_pairs, pairs=shown),
        format_cell=partial(tables.format_cell, pair_numbers, len(shown)),
        figures=figures_by_subject,
        checks=supplementary.build_sections(analysis),
        structures={each.category: each for each in structure.build_sections(analysis, categories)},
        methods=paragraph,
        references=find_references(paragraph),
        payload=build_payload(analysis, figures),
    )


@cache
def _get_environment() -> Environment:
    loader = PackageLoader("normstudy.templates", "report")
    environment = Environment(
        loader=loader,
        autoescape=True,
        undefined=StrictUndefined,
        extensions=["jinja2.ext.do"],
        optimized=False,  # a command renders once, so optimizing costs more than it saves
        trim_blocks=True,
        lstrip_blocks=True,
    )
    environment.filters.update(
        tables.NUMBER_FORMATTERS,
        count=format_count,
        rows=tables.list_rows,
        rows_by_pair=tables.group_rows_by_pair,
    )
    environment.tests["missing"] = pd.isna
    sources = (loader.get_source(environment, f"scripts/{name}.js")[0] for name in SCRIPTS)
    environment.globals.update(
        formatters=tables.NUMBER_FORMATTERS,
        max_group_plots=MAX_GROUP_PLOTS,
        max_panels=MAX_PANELS,
        max_rows=MAX_TABLE_ROWS,
        salient_loading=structure.SALIENT_LOADING,
        script=_MODULE_SYNTAX.sub("", "\n".join(sources)),
        significance_level=SIGNIFICANCE_LEVEL,
        version=__version__,
    )
    return environment
