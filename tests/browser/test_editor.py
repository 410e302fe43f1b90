"""A member makes and edits a study in Chromium."""

from playwright.sync_api import expect

from tests.support.chromium import assert_accessible


def test_member_makes_two_feature_study_from_pasted_list(site, page):
    page.goto(f"{site.url}/admin/new")
    assert_accessible(page)
    page.get_by_label("Title").fill("Animals")
    page.get_by_role("button", name="Create the study").click()

    page.get_by_label("Items", exact=True).fill("ant\ncat\nwhale\nCat")
    expect(page.locator('[data-key="categories.words.items"] .error')).to_contain_text('"Cat"')
    page.get_by_label("Items", exact=True).fill("ant\ncat\nwhale\ndog")
    page.get_by_label("Feature name").fill("bulk")
    page.get_by_label("Low end").fill("tiny")
    page.get_by_label("High end").fill("huge")
    page.get_by_role("button", name="Add a feature").click()
    feature = page.get_by_role("group", name="Feature 2")
    feature.get_by_label("Feature name").fill("danger")
    expect(page.get_by_label("Control items for \u201cdanger\u201d")).to_be_attached()
    feature.get_by_label("Low end").fill("safe")
    page.get_by_role("button", name="Save").click()
    expect(feature.get_by_label("High end")).to_be_focused()
    assert_accessible(page)
    feature.get_by_label("High end").fill("dangerous")
    page.get_by_label("Recruit through").select_option("Prolific")
    page.get_by_label("Reward").fill("1.50")
    expect(page.locator("#estimate")).to_contain_text("costs about 80.00")
    page.get_by_role("button", name="Save").click()

    expect(page.get_by_text("The study is saved.")).to_be_visible()
    study = site.lab.find_study("animals").get_version().context.study
    assert list(map(str, study.pairs)) == ["words/bulk", "words/danger"]
    assert study.categories["words"].items == ("ant", "cat", "whale", "dog")
    assert study.features["danger"].high == ("dangerous",)

    page.get_by_role("link", name="Preview").first.click()
    page.get_by_label("Category and feature").select_option("words/danger")
    page.wait_for_url("**pair=2*")
    page.get_by_label("Phone size").check()
    frame = page.frame_locator("#frame")
    frame.get_by_role("button", name="I agree").click()
    expect(frame.get_by_text("Preview of words/danger")).to_be_visible()
    expect(page.get_by_label("Page")).to_have_value("task")
    assert frame.locator("html").evaluate("() => innerWidth") == 375


def test_running_study_is_corrected_through_the_dialog(site, page):
    study = site.create_study(site.owner)
    site.owner.submit("/admin/studies/test/launch")
    site.complete_task("test", "ann")
    page.goto(f"{site.url}/admin/studies/test/edit")
    page.get_by_label("Items", exact=True).click()
    page.get_by_label("Items", exact=True).fill("ant\ncat\nhouse\nwhale")
    page.once("dialog", lambda dialog: dialog.dismiss())
    with page.expect_event("dialog"):
        page.get_by_role("link", name="Preview").click(no_wait_after=True)

    page.get_by_role("button", name="Save").click()
    page.get_by_label("“dog”").select_option("It is withdrawn, and left out of the norms")
    page.get_by_label("“horse”").select_option("Its spelling is corrected to “house”")
    page.get_by_role("button", name="Continue").click()
    expect(page.get_by_role("dialog")).to_contain_text('correct "horse" to "house"')
    page.get_by_role("button", name="Amend the study").click()

    expect(page.get_by_text("The study is saved.")).to_be_visible()
    assert "house" in study.get_version().context.study.categories["animals"].items


def test_text_that_is_pasted_before_the_script_loads_is_saved(site, page):
    study, routes = site.create_study(site.owner), []
    page.route("**/editor.js", lambda route: routes.append(route))  # holds the request
    page.goto(f"{site.url}/admin/studies/test/edit", wait_until="commit")
    page.get_by_label("Items", exact=True).fill("fig\nplum\npear")
    routes[0].continue_()
    page.wait_for_load_state()
    page.get_by_role("button", name="Save").click()
    expect(page.get_by_text("The study is saved.")).to_be_visible()
    assert study.get_version().context.study.categories["animals"].items == ("fig", "plum", "pear")
