"""Time each route of a real server, sequentially, on the database that the commands filled."""

import re
import time
from collections import defaultdict
from statistics import median_high

import httpx

from benchmarks.measure import Usage
from normstudy.server.admin.dashboard import get_dashboard_path
from normstudy.server.app import create_app
from normstudy.server.context.study_context import open_study_context
from normstudy.server.context.tokens import compute_digest
from normstudy.server.simulation.client import SurveyClient
from tests.support.processes import start_server

VISIT_COUNT = 15


class _TimingTransport(httpx.HTTPTransport):
    def __init__(self, app):
        super().__init__()
        self.routes, self.usages = app.url_map.bind(""), defaultdict(list)

    def handle_request(self, request):
        start = time.perf_counter()
        response = super().handle_request(request)
        response.read()
        seconds = time.perf_counter() - start
        assert response.status_code < 400, f"{request.url.path}: {response.text}"
        if request.url.path.startswith("/dashboard"):
            name = f"GET {request.url.path}"
        else:
            rule, _ = self.routes.match(request.url.path, request.method, return_rule=True)
            name = format_route(request.method, rule)
        self.usages[name].append(Usage(seconds))
        return response


def list_routes(directory):
    """Return the method and rule of every survey route of the study in `directory`."""
    with open_study_context(directory / "open.toml", None) as context:
        return list_app_routes(create_app(context))


def list_app_routes(app):
    """Return the row name of every route of the Flask application `app`."""
    rules, implicit = app.url_map.iter_rules(), {"HEAD", "OPTIONS"}
    return [format_route(method, rule) for rule in rules for method in rule.methods - implicit]


def time_routes(directory, *, is_smallest):
    """Return each route and its median `Usage` on the study in `directory`."""
    with (
        start_server(directory / "open.toml") as server,
        open_study_context(directory / "open.toml", None) as context,
    ):
        transport = _TimingTransport(create_app(context))
        with httpx.Client(base_url=server.url, transport=transport, timeout=300) as http:
            http.get(get_dashboard_path(context.database))
            transport.usages.clear()
            for index in range(VISIT_COUNT):
                _request_all_routes(
                    http,
                    f"visitor{index}",
                    image_name=compute_digest(min(context.study.media_files)),
                )
    return [(name, median_high(usages)) for name, usages in transport.usages.items()]


def _request_all_routes(http, participant_id, image_name):
    client = SurveyClient(http, participant_id)
    assert client.start(), client.page
    http.get(re.search(r"/static-[\w/]+\.css", client.page)[0])
    for path in ("picture", "media"):
        http.get(f"/{path}/{image_name}")
    client.save({item: index for index, item in enumerate(sorted(client.items))})
    http.post(f"{client.path}/replies", json={"replies": {}, "revision": 1})
    client.finish()
    assert client.start_next_task(), client.page
    http.get(f"{client.path}/withdraw")
    http.post(f"{client.path}/withdraw", follow_redirects=True)
    for path in ("/returned", "/healthz", "/identity?challenge=1"):
        http.get(path)
    for page in ("", "/preview", "/participants", "/participants.csv", "/results"):
        http.get(f"/dashboard{page}")


def format_route(method, rule):
    """Format `<any(declined, returned):ending>` as `<declined or returned>`."""
    return f"{method} " + re.sub(r"<any\((.*?)\):\w+>", r"<\1>", rule.rule).replace(", ", " or ")
