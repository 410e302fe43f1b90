"""The report in Chromium, as the lab's web application serves it: in a sandbox."""

import pytest
from playwright.sync_api import expect

from normstudy.analysis.report.page.render import render_report
from normstudy.server.admin.downloads import _REPORT_POLICY
from tests.analysis.report.studies import FEATURES, ITEMS, MARKUP_ITEM, analyze_example
from tests.support.chromium import DESKTOP, PHONE, assert_accessible

URL = "http://127.0.0.1:9/report.html"  # the route below answers; nothing is sent
ROWS = "#explorer tbody tr:not(.answers)"


@pytest.fixture(scope="module")
def analysis(tmp_path_factory):
    return analyze_example(tmp_path_factory.mktemp("example"))


@pytest.fixture
def open_report(browser, analysis):
    """Open the report. A script error, a warning or a second request fails the test."""
    pages, problems = [], []

    def open_page(device=DESKTOP):
        page = browser.new_page(**device)
        pages.append(page)
        page.on("pageerror", lambda error: problems.append(error))
        page.on("console", lambda message: problems.append(message.text))
        response = {"body": render_report(analysis), "content_type": "text/html"}
        response["headers"] = {"Content-Security-Policy": _REPORT_POLICY}
        page.route("**/*", lambda route: (problems.append(route.request.url), route.abort()))
        page.route(URL, lambda route: route.fulfill(**response))
        page.goto(URL)
        page.wait_for_selector(ROWS)
        return page

    yield open_page
    for page in pages:
        page.close()
    assert problems == []


def list_items(page):
    return page.locator(f"{ROWS} button").all_text_contents()


def show_figure(page, name):
    figure = page.locator(f"[data-figure='{name}']")
    figure.scroll_into_view_if_needed()
    figure.locator("svg").wait_for()
    return figure


def test_items_are_searched_sorted_filtered_and_show_their_answers(open_report, analysis):
    page, norms = open_report(), analysis.norms.query("feature == 'f3'").set_index("item")
    assert page.evaluate("origin") == "null"
    status = page.get_by_role("status")
    expect(status).to_have_text("1 to 15 of 280")
    page.fill("[name=search]", " NINO")
    assert list_items(page) == ["Niño"] * len(FEATURES)
    page.select_option("[name=pair]", label="things/f3")
    page.fill("[name=search]", "word1")
    assert list_items(page)[0] == "word1"
    expect(status).to_have_text("1 to 11 of 11")

    page.fill("[name=search]", "")
    page.get_by_role("button", name="SD", exact=True).click()
    shown = list_items(page)
    page.get_by_role("button", name="Next page").click()
    sds = norms["sd"].round(2)
    assert list(sds[shown + list_items(page)]) == sorted(sds, reverse=True)[:30]
    page.fill("[name=minimum]", "4.5")
    page.fill("[name=maximum]", "5.2")
    assert set(list_items(page)) == set(norms.query("4.5 <= mean <= 5.2").index)

    page.get_by_role("button", name="Clear").click()
    page.select_option("[name=pair]", label="things/f3")
    page.fill("[name=search]", "</script>")
    assert list_items(page) == [MARKUP_ITEM]
    cells = page.locator(f"{ROWS} td").all_text_contents()
    expected = norms.loc[MARKUP_ITEM]
    assert cells[:3] == [f"{expected['mean']:.2f}", f"{expected['sd']:.2f}", "11"]
    assert cells[-1] == f"{expected['residual']:.2f}"
    page.click(f"{ROWS} button")
    expect(page.locator(".answers")).to_contain_text("11 answers by kept raters, and 1 by excluded")
    answers = page.locator(".answers .names span").evaluate_all(
        """names => names.map(name => [name.textContent,
            Number(name.parentElement.previousSibling.previousSibling.textContent)])"""
    )
    ratings = analysis.ratings.query("feature == 'f3' and item == @MARKUP_ITEM")
    ratings = ratings.merge(analysis.raters).set_index("pseudonym")
    assert dict(answers) == ratings["rating"].to_dict()
    assert page.locator(".answers s").all_text_contents() == list(ratings.query("excluded").index)
    assert "SECRET" not in page.inner_text("body")


def test_heat_map_leads_to_a_pair_and_the_pair_to_its_items(open_report, analysis):
    page = open_report()
    assert page.locator("figure svg").count() == 0  # none is in view yet
    show_figure(page, "heat-map").locator(".mark-text.role-mark text").nth(4).click()
    expect(page.get_by_role("heading", name="things/f4")).to_be_in_viewport()
    expect(page.get_by_role("link", name="Methods")).to_be_in_viewport()
    expect(page.locator("nav [aria-current]")).to_have_text("Descriptives")
    assert page.locator("[data-figure='scatter-01-things-f0'] svg").count() == 0

    dot = show_figure(page, "scatter-05-things-f4").locator(".mark-symbol path").first
    dot.hover()
    expect(page.locator("#vg-tooltip-element")).to_have_text(MARKUP_ITEM)
    worst = analysis.mispredicted_items.query("feature == 'f4'")["item"].iloc[0]
    page.locator("#pair-5 [aria-label*='largest errors'] a").first.click()
    assert list_items(page)[0] == worst
    expect(page.locator("[name=pair]")).to_have_value("4")
    expect(page.locator(".answers dl")).to_be_in_viewport()


def test_phone_shows_readable_figures_and_reliability_and_passes_axe(open_report):
    page = open_report(PHONE)
    page.locator(f"{ROWS} button").first.click()
    for name in ("scatter-01-things-f0", "map-01-things", "heat-map", "projection"):
        text_sizes = (
            show_figure(page, name)
            .locator("text")
            .evaluate_all(
                """texts => texts.map(text => parseFloat(text.getAttribute("font-size"))
                * text.ownerSVGElement.getScreenCTM().a)"""
            )
        )
        assert min(text_sizes) >= 9
    box = page.get_by_role("columnheader", name="Reliability").first.bounding_box()
    assert box["x"] + box["width"] <= PHONE["viewport"]["width"]
    assert_accessible(page)


def test_printout_has_every_norm_and_draws_its_figures(open_report, analysis):
    page = open_report()
    page.evaluate(
        """addEventListener("afterprint", () => {
            const figures = document.querySelectorAll("figure:not(.inactive *)");
            window.undrawnCount = [...figures].filter(each => !each.querySelector("svg")).length;
        })"""
    )
    assert page.pdf().count(b"/Type /Page\n") in range(5, 15)
    assert page.evaluate("undrawnCount") == 0
    rows = page.locator("#printed-norms tbody tr")
    assert sorted(rows.locator("th").all_text_contents()) == sorted(ITEMS)
    norms = analysis.norms.query("item == 'constructor'")
    expected = [f"{norm.mean:.2f} ({norm.sd:.2f})" for norm in norms.itertuples()]
    assert rows.filter(has_text="constructor").locator("td").all_text_contents() == expected
