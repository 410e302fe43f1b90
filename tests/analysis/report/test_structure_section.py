import re
from xml.etree import ElementTree

import numpy as np
import pandas as pd
import pytest
from scipy.spatial.distance import pdist

from normstudy.analysis.data.schema import ITEM_MEANS
from normstudy.analysis.evaluation.structure.item_map import DIMENSION_COLUMNS
from normstudy.analysis.export.results import write_analysis
from normstudy.analysis.pipeline import analyze
from normstudy.analysis.report.page.render import render_report
from tests.analysis.tables import simulate_factored_norms


def analyze_means(**categories):
    means = pd.concat({name: norms.stack().dropna() for name, norms in categories.items()})
    ratings = means.rename_axis(["category", "item", "feature"]).reset_index(name="rating")
    return analyze(ratings.assign(rater=ITEM_MEANS), model=None)


def test_each_category_has_factors_or_a_skip_reason():
    incomplete = simulate_factored_norms(40, [3, 3])
    incomplete.iloc[0, 0] = np.nan
    unrelated, small = simulate_factored_norms(20, [1, 1, 1]), simulate_factored_norms(9, [3])
    analysis = analyze_means(a=incomplete, b=unrelated, c=small, d=simulate_factored_norms(20, [2]))
    a, b, c = re.split(r'id="category-\d"', render_report(analysis))[1:4]
    proportion = analysis.further["factor_loadings"]["communality"].mean()
    assert f"2 factors explain {proportion:.0%} of the variance of 6 features, over 39 items" in a
    assert f"The map explains {proportion:.0%}" in a
    assert "The 39 of 40 items that have every norm" in a
    assert "for lack of a norm: 1 item." in a
    assert a.count('class="key"') == 6
    assert "No factor is larger than by chance" in b
    assert "With so few items" in b
    assert "b: map of the items. 20 items." in b
    assert "need 10 items" in c


def test_skip_reason_is_given_only_with_three_or_more_features():
    assert (
        "need a category with 10"
        in analyze_means(a=simulate_factored_norms(9, [3])).left_out["factors"]
    )
    assert "factors" not in analyze_means(a=simulate_factored_norms(9, [2])).left_out


@pytest.mark.parametrize("noise", [0.5, 0])
def test_saved_map_preserves_distances_and_labels_items(tmp_path, noise):
    write_analysis(
        analyze_means(a=simulate_factored_norms(15, [4], noise=noise)), tmp_path, figures="svg"
    )
    coordinates = pd.read_csv(tmp_path / "further/map_items.csv", index_col="item")[
        DIMENSION_COLUMNS
    ]
    svg = ElementTree.parse(tmp_path / "figures/map-01-a.svg")
    paths = svg.find(".//{*}g[@class='mark-symbol role-mark layer_0_marks']")
    dots = [list(map(float, re.findall(r"[\d.]+", path.get("transform")))) for path in paths]
    actual, expected = pdist(dots), pdist(coordinates)
    assert actual == pytest.approx(expected * actual.max() / expected.max(), abs=0.3)
    names = {text.text for text in svg.findall(".//{*}text")}
    assert {"scale00", "scale03"} <= names
    assert len(names & set(coordinates.index)) >= (15 if noise else 12)
