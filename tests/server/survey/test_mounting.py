"""Studies that are mounted below a path, as several on one host are."""

import re

import httpx
from werkzeug.middleware.dispatcher import DispatcherMiddleware

from normstudy.server.simulation.client import SurveyClient
from tests.support.studies import RATINGS
from tests.support.survey import read_hidden_fields

URL_PATTERN = re.compile(r'(?:href|src|action)="(/[^"]*)"')


def test_every_url_and_cookie_stays_below_its_mount_path(sqlite_survey):
    sqlite_survey.restart(("raters = 2", "raters = 9\ntasks_per_rater = 2"))
    # One context at three paths also shows that no cached page leaks between them.
    roots = ["", "/s/first", "/s/second"]
    app = DispatcherMiddleware(sqlite_survey.app, dict.fromkeys(roots[1:], sqlite_survey.app))
    with httpx.Client(transport=httpx.WSGITransport(app), base_url="http://survey.test") as browser:
        for index, root in enumerate(roots):
            pages = [browser.get(f"{root}/?id=rater{index}").text]
            response = browser.post(f"{root}/consent", data=read_hidden_fields(pages[0]))
            rater = SurveyClient(browser, f"rater{index}")
            rater.path = response.headers["Location"]
            rater.reload()
            pages.append(rater.page)
            rater.save(RATINGS)
            rater.finish()
            pages += [rater.page, browser.get(f"{rater.path}/withdraw").text]
            urls = {rater.path, *URL_PATTERN.findall("".join(pages))}
            assert len(urls) > 8
            assert [url for url in urls if url.startswith("/s/") != bool(root)] == []
            assert [url for url in urls if not url.startswith(f"{root}/")] == []
            assert {browser.get(url).status_code for url in urls} <= {200, 405}
        cookies = list(browser.cookies.jar)
    assert sorted(cookie.path for cookie in cookies) == ["/", *roots[1:]]
    assert len({cookie.name for cookie in cookies}) == len({c.value for c in cookies}) == 3
