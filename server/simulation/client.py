"""An HTTP client that sends the same requests as the survey's pages."""

import html
import json
import re
from collections.abc import Mapping
from typing import Any
from urllib.parse import urlencode

import httpx

from normstudy.server.survey.entry.required_questions import get_field_name
from normstudy.study.schema import Pair

_CONSENT_TOKEN = re.compile(r'name="ticket" value="([^"]*)"')
_CONSENT_PATH = re.compile(r'action="([^"]*/consent)"')
_TASK = re.compile(r'<script type="application/json" id="task">(.*?)</script>')
_ROWS = re.compile(r'<script type="application/json" id="rows">(.*?)</script>')
_CODE = re.compile(r'id="code">([^<]*)<')


class SurveyClient:
    """One participant's session. Each request raises httpx.HTTPStatusError on an error status.

    Parameters
    ----------
    http
        Provides the base URL and stores the cookies.
    recruiter_id
        The participant id.
    link
        The entry URL. The default is the survey's root, with `recruiter_id` as `id`.
    """

    def __init__(self, http: httpx.Client, recruiter_id: str, link: str | None = None) -> None:
        self.http = http
        self.recruiter_id = recruiter_id
        self.link = link or f"/?{urlencode({'id': recruiter_id})}"
        self.page = ""
        self.path = ""
        self._revision = 0

    def start(self, pair: Pair | None = None, replies: Mapping[str, str] | None = None) -> bool:
        """Open the entry URL and consent. Return whether a task is assigned.

        Parameters
        ----------
        pair
            The category-feature pair to request, which only a simulation's server honours.
        replies
            To the required questions, by question name. With None, the client stops at their page.
        """
        self._load_page("GET", self.link)
        if match := _CONSENT_TOKEN.search(self.page):
            consent_path = _CONSENT_PATH.findall(self.page)[0]
            form = {"ticket": html.unescape(match[1]), **(pair._asdict() if pair else {})}
            self._load_page("POST", consent_path, data=form)
            if replies is not None and _CONSENT_TOKEN.search(self.page):
                form |= {get_field_name(name): text for name, text in replies.items()}
                self._load_page("POST", consent_path, data=form | {"has_replies": "1"})
        return _TASK.search(self.page) is not None

    def reload(self) -> None:
        """Request the current page again."""
        self._load_page("GET", self.path)

    @property
    def task(self) -> dict[str, Any]:
        """The JSON data embedded in the rating page."""
        task, rows = (json.loads(regex.findall(self.page)[0]) for regex in (_TASK, _ROWS))
        return {**task, "rows": rows}

    @property
    def pair(self) -> Pair:
        """The task's category-feature pair."""
        return Pair(self.task["category"], self.task["feature"])

    @property
    def items(self) -> list[str]:
        """The task's items in display order, without the attention checks."""
        task = self.task
        return [row["item"] for row in task["rows"] if row["item"] not in task["checks"]]

    def to_displayed_ratings(self, ratings: Mapping[str, int]) -> dict[str, int]:
        """Return `ratings`, reverse-coded if this task shows the scale's ends swapped."""
        ends = self.task["mirrored_ends"]
        return {item: sum(ends) - rating if ends else rating for item, rating in ratings.items()}

    @property
    def code(self) -> str | None:
        """The completion code on the current page, if any."""
        return next(iter(_CODE.findall(self.page)), None)

    def save(self, ratings: Mapping[str, object], *, milliseconds: int = 4000) -> None:
        """Submit `ratings` by prompt key, each with a response time of `milliseconds`."""
        self._revision += 1
        timing = {"revision": self._revision, "milliseconds": milliseconds}
        answers = [{"item": item, "rating": rating, **timing} for item, rating in ratings.items()]
        self.http.post(f"{self.path}/answers", json=answers).raise_for_status()

    def finish(self, /, **replies: str) -> None:
        """Finish the task, with `replies` to its optional questions."""
        self.page = self.http.post(f"{self.path}/finish", json=replies).raise_for_status().text

    def start_next_task(self) -> bool:
        """Request the next task, and return whether one is assigned."""
        self._load_page("POST", f"{self.path}/next")
        return _TASK.search(self.page) is not None

    def _load_page(self, method: str, path: str, data: dict[str, str] | None = None) -> None:
        response = self.http.request(method, path, data=data, follow_redirects=True)
        self.page, self.path = response.raise_for_status().text, response.url.path
