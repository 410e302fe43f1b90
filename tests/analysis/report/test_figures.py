import re
from itertools import combinations
from types import SimpleNamespace
from xml.etree import ElementTree

import numpy as np
import pandas as pd
import pytest
import vl_convert

import normstudy
from normstudy.analysis.report.figures.charts import heat_map
from normstudy.analysis.report.figures.charts.curves import draw_sample_size
from normstudy.analysis.report.figures.charts.histograms import draw_distribution, draw_scores
from normstudy.analysis.report.figures.charts.scatter import draw_scatter
from normstudy.analysis.report.figures.figure import Figure
from normstudy.analysis.report.figures.spec import LABEL_SIZE, estimate_text_width
from normstudy.analysis.report.supplementary import build_sections
from normstudy.formatting import format_coefficient
from tests.analysis.report.studies import MARKUP_ITEM, analyze_example


@pytest.fixture(scope="module")
def analysis(tmp_path_factory):
    return analyze_example(tmp_path_factory.mktemp("example"))


def list_marks(chart, mark_type):
    """List the data marks that Vega lays out for `chart`, with their positions in pixels."""

    def iter_marks(node):
        if node.get("marktype") == mark_type and node["role"] == "mark":
            yield from node["items"]
        for child in node.get("items", []):
            yield from iter_marks(child)

    spec = Figure("test", "Title", "", lambda: chart).to_spec()
    return list(iter_marks(vl_convert.vegalite_to_scenegraph(spec)["scenegraph"]))


def read_text(figure):
    return " ".join(ElementTree.fromstring(figure.to_svg()).itertext())


def test_every_kind_is_titled_and_has_a_journal_column_width(analysis):
    figures = {figure.kind: figure for figure in normstudy.draw_figures(analysis).values()}
    assert set(figures) >= {
        *["distribution", "sd", "scatter", "comparison", "groups", "heat-map", "histograms"],
        *["projection", "extremes", "sample-size", "correlations", "map"],
    }
    for figure in figures.values():
        svg = ElementTree.fromstring(figure.to_svg())
        assert svg.get("width") in (("89mm", "120mm", "183mm") if figure.is_wide else ("89mm",))
        text = " ".join(svg.itertext())
        assert figure.title in text
        assert "Simulated raters." in text


def test_scatter_states_its_scores_and_omitted_items_in_every_format(analysis):
    figure = normstudy.draw_figures(analysis)["scatter-01-things-f0"]
    text, row = read_text(figure), analysis.pairs.iloc[0]
    assert f"r = {format_coefficient(row['r'])} [" in text
    assert f"OCp = {row['ocp']:.0%}" in text
    assert "39 of 40 items (1 with no prediction or no norm)" in text
    width_points = float(re.search(rb"/MediaBox \[0 0 ([\d.]+)", figure.to_pdf())[1])
    assert width_points / 72 * 25.4 == pytest.approx(89, abs=0.1)
    chart = figure.to_altair().properties(title="Restyled").to_dict(validate=False)
    assert chart["title"] == "Restyled"
    assert MARKUP_ITEM in str(chart)


def test_projection_says_that_it_is_a_sample(analysis):
    drawn_count = len(analysis.further["components"]) - 2
    subtitle = normstudy.draw_figures(analysis)["projection"].subtitle
    assert (f"{drawn_count} of the 39 items" if drawn_count < 39 else ". 39 items.") in subtitle


def test_scatter_positions_points_and_line():
    points = np.array([[2.0, -1], [4, -0.5], [10, 1]])
    chart = draw_scatter(["a", "b", "c"], points, "x", "y", "fit")
    low, middle, high = list_marks(chart, "symbol")
    assert (middle["x"] - low["x"]) / (high["x"] - low["x"]) == pytest.approx(0.25)
    assert high["y"] < low["y"]
    (line,) = list_marks(chart, "rule")
    ends = [low["x"], low["y"], high["x"], high["y"]]
    assert [line[key] for key in ("x", "y", "x2", "y2")] == pytest.approx(ends)


def test_any_text_stays_text():
    names = ["<a>&amp;", "\x01", '"\\', "constructor", "猫🐈", "שלום", "\u0301", "\u200b", "]]>"]
    points = np.arange(len(names)).repeat(2).reshape(-1, 2) * 1.0
    pairs = pd.DataFrame({"category": names, "feature": "__proto__", "r": 0.5})
    pairs = pairs.assign(dropped=False, is_significant=False)
    for chart in (
        draw_scatter(names, points, " ".join(names), "y"),
        heat_map.draw_pair_grids(pairs, [heat_map.Measure("r", "r")], is_narrow=True),
        draw_sample_size(build_sample_size_curves(3).replace(["f0", "f1", "f2"], names[:3])),
    ):
        figure = Figure("test", " ".join(names), "", lambda chart=chart: chart)
        assert read_text(figure).count("<a>&amp;") >= 2
        assert figure.to_pdf().startswith(b"%PDF")


def test_crowded_labels_overlap_neither_each_other_nor_points():
    points = np.random.default_rng(0).normal(size=(80, 2))
    chart = draw_scatter([f"word {index}" for index in range(80)], points, "x", "y", "fit")
    boxes = []
    for label in list_marks(chart, "text"):
        width = estimate_text_width(label["text"])
        left = label["x"] - width * {"left": 0, "center": 0.5, "right": 1}[label["align"]]
        boxes.append((left, label["y"] - LABEL_SIZE / 2, left + width, label["y"] + LABEL_SIZE / 2))
    dots = list_marks(chart, "symbol")
    assert len(dots) == 80
    assert 20 < len(boxes) < 80
    for a, b in combinations(boxes, 2):
        assert a[2] <= b[0] or b[2] <= a[0] or a[3] <= b[1] or b[3] <= a[1]
    assert not any(a[0] < d["x"] < a[2] and a[1] < d["y"] < a[3] for a in boxes for d in dots)


def test_large_scatter_counts_every_item():
    points = np.random.default_rng(0).normal(size=(20_000, 2))
    cells = draw_scatter(["a"] * len(points), points, "x", "y")["layer"][0]["data"]["values"]
    assert len(cells) < 1500
    assert sum(cell["count"] for cell in cells) == 20_000


def test_heat_map_has_a_panel_for_each_measure_and_aligned_cells():
    pairs = pd.DataFrame({"category": list("baa"), "feature": list("xyx"), "r": [0.5, -0.2, 0.9]})
    pairs = pairs.assign(ocp=0.7, dropped=[False, False, True], is_significant=[True, False, False])
    measures = [heat_map.Measure("r", "r"), heat_map.Measure("ocp", "OCp", 0.5)]
    cells = list_marks(heat_map.draw_pair_grids(pairs, measures, is_narrow=False), "text")
    assert [cell["text"] for cell in cells] == [".50*", "-.20", "\u00d7", ".70*", ".70", "\u00d7"]
    b_x, a_y, a_x = cells[:3]
    assert a_x["x"] == a_y["x"] < b_x["x"]
    assert a_x["y"] == b_x["y"] < a_y["y"]


def test_histograms_count_values_at_the_edges_and_mark_medians():
    scores = {"r": [-0.55, 0.5, 0.58], "r_adjusted": 1.0, "ocp": 0.5, "ocp_adjusted": np.nan}
    layers = draw_scores(pd.DataFrame(scores), is_narrow=False)["concat"][0]["layer"]
    raw, adjusted, medians = (layer["data"]["values"] for layer in layers)
    assert [bar["y"] for bar in raw + adjusted] == [1, 2, 3]
    assert [median["x"] for median in medians] == [0.5, 1]


@pytest.mark.parametrize("values", [[3.0], [0.0, 0.0], [0.1, 0.3, 0.7], [-1e6, 0, 1e6]])
def test_distribution_counts_every_value(values):
    bars = draw_distribution(np.array(values), "x")["layer"][0]["data"]["values"]
    assert sum(bar["y"] for bar in bars) == len(values)


def build_sample_size_curves(pair_count):
    rows = [
        ("c", f"f{index}", others, 0.5 + others / 10 + index / 1000, 0.1 * (others <= index))
        for index in range(pair_count)
        for others in (1, 2, 3)
    ]
    return pd.DataFrame(rows, columns=["category", "feature", "others", "isc", "shortfall"])


@pytest.mark.parametrize(("pair_count", "named"), [(3, [2, 1, 0]), (20, [19, 0])])
def test_key_names_few_curves_or_the_highest_and_lowest(pair_count, named):
    chart = draw_sample_size(build_sample_size_curves(pair_count))
    text = read_text(Figure("test", "Title", "", lambda: chart))
    assert re.findall(r"c/f(\d+)", text) == list(map(str, named))


@pytest.mark.parametrize(
    ("pair_count", "expected"), [(1, "with 1 other is"), (2, "with 2 others is")]
)
def test_sufficient_rater_count_is_an_integer(pair_count, expected):
    (section,) = build_sections(
        SimpleNamespace(further={"sample_size": build_sample_size_curves(pair_count)})
    )
    assert expected in section.answer
