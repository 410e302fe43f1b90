"""Clips must be played before they are rated, and media are preloaded within a limit."""

import json
import re

from PIL import Image
from playwright.sync_api import expect

from tests.support.chromium import assert_accessible
from tests.support.media_files import record_video, write_silence
from tests.support.rating_page import read_stored_answers
from tests.support.studies import ITEMS, SINGLE_LAYOUT, edit_study

LIKERT = '[scale]\nkind = "likert"\n'


def replace_items(*entries):
    return json.dumps(ITEMS), f"[{', '.join(entries)}]"


def test_each_clip_must_play_to_its_end_and_one_plays_at_a_time(start_task, browser, tmp_path):
    write_silence(tmp_path / "long.wav", 60)
    write_silence(tmp_path / "short.wav", 0.2)
    record_video(browser, tmp_path / "film.webm", 1)
    rater = start_task(
        replace_items(
            '{ text = "long", audio = "long.wav" }',
            '{ text = "pair", audio = "short.wav", video2 = "film.webm" }',
            '"word"',
        ),
        append=LIKERT,
    )
    long, pair = (rater.page.locator(".row", has_text=text) for text in ("long", "pair"))
    long.get_by_role("button", name="Play").click()
    long.locator("audio").evaluate("clip => clip.currentTime = clip.duration")
    expect(long.get_by_role("button")).to_have_text("Pause")
    assert_accessible(rater.page)

    pair.get_by_role("button", name="Play").first.click()
    expect(pair.get_by_role("button").first).to_have_text("Play again")
    expect(long.get_by_role("button")).to_have_text("Play")
    for row in (long, pair):
        row.locator(".likert").click(force=True)
    rater.expect_answer_count(0)
    pair.get_by_role("button").last.click()
    pair.get_by_label("4").click()
    rater.wait_until_saved()
    rater.page.reload()
    pair.get_by_label("5").click()  # an answered trial needs no second playing


def test_failed_clip_offers_a_retry_and_delays_the_onset(study_path, request, tmp_path):
    write_silence(tmp_path / "secret.wav", 0.2)
    items = (f'{{ id = "secret{index}", audio = "secret.wav" }}' for index in range(3))
    edit_study(study_path, SINGLE_LAYOUT, replace_items(*items), append=LIKERT)
    rater = request.getfixturevalue("open_survey")("ann")
    page = rater.page
    page.route("**/media/*", lambda route: route.fulfill(status=503))
    rater.accept_consent().go_to_next_screen()
    expect(page.get_by_role("button", name="Try again")).to_be_focused()
    assert "secret" not in re.sub("<script.*", "", page.content())
    page.keyboard.press("4")
    rater.expect_answer_count(0)

    page.unroute_all()
    page.evaluate("() => { const now = performance.now() + 1e6; performance.now = () => now }")
    page.keyboard.press("Enter")
    expect(page.get_by_role("radiogroup")).to_be_focused()  # the clip has played by itself
    page.keyboard.press("4")
    rater.wait_until_saved()
    assert read_stored_answers(study_path)["milliseconds"].tolist() == [0]


def test_preloading_stays_within_its_limit_and_follows_the_list(start_task, tmp_path):
    for index in range(40):  # 9 MB each when decoded, of a limit of 64 MB
        Image.new("1", (1500, 1500)).save(tmp_path / f"{index}.png")
    items = (f'{{ picture = "{index}.png" }}' for index in range(40))
    page = start_task(replace_items(*items), append=LIKERT).page
    for index in (0, 39, 0):
        page.locator(".row").nth(index).scroll_into_view_if_needed()
        expect(page.locator(".medium").nth(index)).to_have_attribute("data-state", "loaded")
        expect(page.locator("[data-state=loading]")).to_have_count(0)
        expect(page.locator("img[src]")).to_have_count(7)


def test_best_worst_tuple_of_clips_unlocks_after_all_have_played(start_task, tmp_path):
    for index in range(4):
        write_silence(tmp_path / f"{index}.wav", 0.2)
    items = replace_items(*(f'{{ audio = "{index}.wav" }}' for index in range(4)))
    scale = '[scale]\nkind = "best_worst"\ntuple_size = 3\nrounds = 3'
    rater = start_task(SINGLE_LAYOUT, items, append=scale).go_to_next_screen()
    for anchor, item in (("small", "animal 1"), ("large", "animal 3")):
        rater.page.get_by_role("radiogroup", name=anchor).get_by_label(item).click()
        expect(rater.page.get_by_role("button", name="Play again")).to_have_count(3)
    rater.expect_answer_count(1)
