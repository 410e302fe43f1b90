import io
import re
import zipfile
from threading import Event

import pandas as pd
import pytest

from normstudy.server.db.models import Base
from normstudy.server.jobs.runner import JobRunner
from normstudy.server.lab.jobs import JobQueue
from normstudy.server.lab.models import FileChunk
from tests.support.studies import ITEMS, RATINGS, TWO_PAIRS

PAGES = ["", "/pages", "/preview", "/participants.csv", "/participants", "/results"]


def extract_text(html):
    return " ".join(re.sub("<[^>]*>", " ", html).split())


@pytest.mark.parametrize("page", PAGES)
def test_every_page_requires_key(sqlite_survey, page):
    rater = sqlite_survey.complete("ann", RATINGS)
    for query in ("", "?key=", "?key=wrong", "?key=é"):
        assert rater.http.get(f"/dashboard{page}{query}").status_code == 403


def test_printed_link_is_valid_until_key_rotation(survey, cli):
    def get_link(*options):
        output = cli("dashboard", survey.study_path, *options, database=survey.database_url)
        return output.strip().removeprefix("http://127.0.0.1:8000")

    browser = survey.create_browser()
    response = browser.get(get_link(), follow_redirects=True)
    assert (response.status_code, response.url.query) == (200, b"")
    assert response.headers["X-Frame-Options"] == "SAMEORIGIN"
    new_link = get_link("--new-key")
    assert browser.get("/dashboard").status_code == 403
    assert browser.get(new_link, follow_redirects=True).status_code == 200


def test_overview_shows_progress_reliability_and_flagged_raters(survey):
    survey.restart(("raters = 2", "raters = 9"))
    survey.start("dropout")
    survey.set_assignments_overdue()
    for name in "abc":
        survey.complete(name, RATINGS)
    survey.complete("a&amp;b", dict.fromkeys(ITEMS, 3))
    survey.start("active")
    survey.run_live_cleaning()

    page = survey.open_dashboard().get("/dashboard").text
    text = extract_text(page)
    assert "Slots filled 3 of 9 Working now 1 Dropouts 1 Excluded 1 Withdrawn 0" in text
    assert "Median time 0.0 min" in text
    assert "size needs raters 3 of 9 usable raters 1 working, 1 excluded, reliability 1.00" in text
    assert "a&amp;amp;b on animals/size, excluded: straight-lining" in text


def test_preview_renders_any_task_without_writing(survey):
    survey.restart(TWO_PAIRS)
    browser = survey.open_dashboard()
    expected_rows = [survey.query(table) for table in Base.metadata.sorted_tables]
    assert "dangerous" in browser.get("/dashboard/preview?pair=2").text
    assert browser.get("/dashboard/preview?pair=3").status_code == 404
    assert browser.get("/dashboard/preview?list=2").status_code == 404
    assert [survey.query(table) for table in Base.metadata.sorted_tables] == expected_rows


def test_downloads_contain_participants_norms_and_data_set(sqlite_survey):
    survey = sqlite_survey
    survey.restart(("raters = 2", "comment_box = true"))
    browser = survey.open_dashboard()
    rater = survey.start("=cmd()")
    rater.save(RATINGS)
    rater.finish(comment="+niño")
    survey.start("unfinished")

    participants = pd.read_csv(
        io.BytesIO(browser.get("/dashboard/participants.csv").content), keep_default_na=False
    )
    assert participants[["recruiter_id", "code", "comment"]].to_numpy().tolist() == [
        ["'=cmd()", rater.code, "'+niño"],
        ["unfinished", "", ""],
    ]
    token = re.search(r'"csrf_token" value="([^"]+)"', browser.get("/dashboard/results").text)[1]
    for _ in range(2):  # a second click joins the first job
        browser.post("/dashboard/results", data={"csrf_token": token})
    queue = JobQueue(survey.database)
    JobRunner(queue, lambda _: survey.context).run_job(job := queue.claim_job(), Event())
    assert queue.claim_job() is None
    for name, member in (("results", "norms.csv"), ("dataset", "data/table-norms_data.csv")):
        content = browser.get(f"/dashboard/results/{job.id}/{name}.zip").content
        norms = pd.read_csv(io.BytesIO(zipfile.ZipFile(io.BytesIO(content)).read(member)))
        assert norms["mean"].tolist() == [0, 25, 50, 75, 100]
    report = browser.get(f"/dashboard/results/{job.id}/report.html?view")
    assert report.headers["Content-Security-Policy"].startswith("sandbox allow-scripts")

    rater.http.post(f"{rater.path}/withdraw")
    assert browser.get(f"/dashboard/results/{job.id}/dataset.zip").status_code == 404
    assert survey.query(FileChunk.file_id) == []
