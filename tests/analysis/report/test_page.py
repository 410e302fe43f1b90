import base64
import hashlib
import re
import zlib

import numpy as np
import pandas as pd
import pytest
import vl_convert

from normstudy import draw_figures
from normstudy.analysis.data.schema import ITEM_MEANS
from normstudy.analysis.pipeline import analyze
from normstudy.analysis.report.methods import format_methods
from normstudy.analysis.report.page import render
from normstudy.analysis.report.page.payload import build_payload
from normstudy.analysis.report.page.render import render_report
from normstudy.analysis.report.page.runtime import load_vega_runtime
from normstudy.analysis.report.topics import worth
from normstudy.study.schema import ExclusionRules
from tests.analysis.tables import (
    ANIMALS,
    make_animal_study,
    simulate_grid,
    to_long_table,
    write_animal_vectors,
)


def remove_code(page):
    return re.sub(r"(?s)<(script|style).*?</\1>", "", page)


@pytest.mark.parametrize("simulated", [True, False])
def test_page_is_complete_escaped_and_self_contained(tmp_path, simulated):
    grid = np.column_stack([simulate_grid(7, 6), np.full(7, 50)])
    analysis = analyze(
        to_long_table(grid, items=[*ANIMALS, "<blink>"]),
        study=make_animal_study(),
        model=write_animal_vectors(tmp_path, "<blink> 7 1\n"),
        simulated=simulated,
    )
    page = render_report(analysis)
    assert page.index("1 of 1 pair is reliable") < page.index("<table")
    assert "gave every item the same rating (50)" in page
    assert hashlib.sha256((tmp_path / "vectors.txt").read_bytes()).hexdigest() in page
    assert ("Simulated raters." in page) == simulated
    assert "&lt;blink&gt;</a>" in page
    assert "<blink>" not in page
    assert not re.search(r'src=|url\(|href="(?!#|data:)', page)
    assert ("simulated raters" in page) == simulated


@pytest.mark.parametrize(
    ("cleaning", "expected", "unexpected"),
    [
        ("standard", "1 of 7 raters was excluded. A pair was dropped if a permutation test", ".07"),
        ("grand2022", "mean correlation was under .07", "permutation"),
        ("none", "No rater was excluded", "2.5 SD"),
    ],
)
def test_methods_describe_the_selected_cleaning(cleaning, expected, unexpected):
    grid = np.column_stack([simulate_grid(20, 6), np.full(20, 50)])
    analysis = analyze(to_long_table(grid), cleaning=cleaning, seed=7)
    methods = format_methods(analysis)
    assert "140 ratings" in methods
    assert "by 7 raters, of 20 items in 1 category-feature pair" in methods
    assert f"reliability was {analysis.pairs['reliability'][0]:.2f}".replace("0.", ".") in methods
    assert expected in methods
    assert unexpected not in methods
    assert methods.endswith("(seed 7).")


def test_page_without_a_model_mentions_none_and_names_flagged_raters_by_pseudonym():
    grid = simulate_grid(30, 12)
    grid[:, 0] *= -1
    analysis = analyze(to_long_table(grid))
    text = remove_code(render_report(analysis))
    assert not re.search("(?i)model|OCp|r00", text)
    flagged = text[text.index("Kept, but flagged") :]
    assert analysis.raters["pseudonym"][0] in flagged
    assert "may have reversed the scale" in flagged


def test_runtime_is_read_from_the_cache_and_needs_no_writable_one(tmp_path, monkeypatch):
    scripts = iter(["first", "second"])
    monkeypatch.setattr(vl_convert, "javascript_bundle", lambda: next(scripts))
    load_uncached = load_vega_runtime.__wrapped__
    monkeypatch.setenv("NORMSTUDY_CACHE", str(tmp_path))
    assert [load_uncached(), load_uncached()] == [b"first", b"first"]
    (tmp_path / "file").touch()
    monkeypatch.setenv("NORMSTUDY_CACHE", str(tmp_path / "file"))
    assert load_uncached() == b"second"


def test_item_means_report_no_raters_or_reliability(tmp_path):
    means = to_long_table(simulate_grid(6, 1), items=ANIMALS).assign(rater=ITEM_MEANS)
    page = render_report(
        analyze(means, study=make_animal_study(), model=write_animal_vectors(tmp_path))
    )
    assert "6 item means" in page
    assert "Reliability is unknown" in page
    assert not re.search("excluded|Split-half|attenuat|&lt;NA", remove_code(page))


def test_large_pool_limits_page_size_and_reports_normal_approximations(tmp_path):
    ratings = to_long_table(simulate_grid(5000, 3))
    lines = "".join(f"item{number:05} {number} 1\n" for number in range(5000))
    analysis = analyze(
        ratings, study=make_animal_study(), model=write_animal_vectors(tmp_path, lines)
    )
    assert len(render_report(analysis)) < 800_000
    assert "normal approximations" in format_methods(analysis)
    assert "bootstrap" not in format_methods(analysis)


def test_answers_of_each_item_are_those_in_its_norm():
    ratings = to_long_table(simulate_grid(6, 5), items=ANIMALS).assign(milliseconds=900)
    ratings.loc[(ratings["item"] == "ant") | (ratings.index == 7), "milliseconds"] = 200
    rules = ExclusionRules(preset="none", min_trial_ms=500)
    analysis = analyze(ratings, study=make_animal_study().model_copy(update={"exclusions": rules}))
    block = build_payload(analysis, {})["answerCounts"]
    counts = np.frombuffer(zlib.decompress(base64.b64decode(block["base64"])), block["type"])
    assert sorted(counts) == sorted(analysis.norms["n"])


def test_later_pairs_of_a_large_study_link_to_their_norms(monkeypatch):
    monkeypatch.setattr(render, "MAX_DETAILED_PAIRS", 1)
    analysis = analyze(pd.concat(to_long_table(simulate_grid(6, 4), feature=f) for f in "ab"))
    page = render_report(analysis)
    assert re.findall(r'data-figure="(distribution-\d+)', page) == ["distribution-01"]
    assert 'href="#pair-2"' not in page
    assert '<a href="#norms" data-item="" data-pair="1">' in page
    assert sum(name.startswith("distribution") for name in draw_figures(analysis)) == 2


def test_results_are_given_for_each_feature_on_its_own_scale():
    values = np.arange(1, 9)
    grids = {"age": 3 * values, "valence": np.array([1, 8, 2, 7, 7, 2, 8, 1])}
    ratings = pd.concat(
        to_long_table(grid[:, None] + np.array([0, 1, -1, 0]), feature=name)
        for name, grid in grids.items()
    )
    published = pd.DataFrame({"word": ratings["item"].unique(), "aoa": values + values % 2 / 2})
    analysis = analyze(ratings, compare=published)
    methods = format_methods(analysis)
    assert "We analysed 64 ratings, by" in methods
    assert "age, the norms of 8 items ranged from 3.00 to 24.00 (M = 13.50, SD = 7.35)" in methods
    assert 'On age, the norms correlated with "aoa" (table): r = .99' in methods
    assert "On valence, the norms were not shown to correlate" in methods
    assert "valence" not in str(worth.build_finding(analysis))
