"""No researcher route gives anything to someone who is signed out, or not in the study."""

import re

import pytest
from sqlalchemy import select

from normstudy.server.admin.app import create_lab_app
from normstudy.server.admin.lab.sign_in import PUBLIC_ENDPOINTS
from normstudy.server.db.models import Base, Rater
from normstudy.server.lab.files import store_file
from normstudy.server.lab.models import JobBase, LabBase
from tests.support.lab_site import LabSite
from tests.support.studies import STUDY

SECRETS = re.compile("Secret title|ann-the-rater|secret output|Animal size")


@pytest.fixture(scope="module")
def site(tmp_path_factory):
    """Ann has a study with a participant and a result. Bob has a study of his own."""
    with LabSite(tmp_path_factory.mktemp("lab")) as site:
        site.ann, site.bob = (site.add_member(f"{name}@lab.test", 500) for name in ("ann", "bob"))
        site.create_study(site.bob, STUDY.replace("Animal size", "Bob's"), "bobs")
        site.study = site.create_study(
            site.ann, STUDY.replace("Animal size", "Secret title"), "anns"
        )
        site.ann.submit("/admin/studies/anns/launch").raise_for_status()
        site.complete_task("anns", "ann-the-rater")
        site.job = site.lab.jobs.submit(site.study.key, "results")
        outputs = {"norms.csv": store_file(site.lab.control, site.job.id, b"secret output")}
        site.lab.jobs.update_job(site.job, state="done", outputs=outputs)
        yield site


def list_routes(site, study_name="anns"):
    """Return the endpoint, method and path of every route, aimed at Ann's data."""
    app = create_lab_app(site.lab)
    with site.study.database.read() as connection:
        pseudonym = connection.scalar(select(Rater.pseudonym))
    values = {"study_name": study_name, "pseudonym": pseudonym, "member_id": site.ann.member_id}
    values |= {"job_id": site.job.id, "name": "norms.csv", "decision": "exclude"}
    return [
        (
            rule.endpoint,
            method,
            "/admin" + rule.build({key: values.get(key, "1") for key in rule.arguments})[1],
        )
        for rule in app.url_map.iter_rules()
        for method in sorted(rule.methods - {"HEAD", "OPTIONS"})
        if not rule.endpoint.endswith("static")
    ]


def send_request(browser, method, path):
    fields = {"reason": "x", "name": "anns", "email": "eve@lab.test", "budget": "9"}
    return browser.get(path) if method == "GET" else browser.submit(path, fields)


def dump_databases(site):
    databases = [
        (site.study.database, Base),
        (site.lab.control, LabBase),
        (site.lab.control, JobBase),
    ]
    rows = []
    for database, base in databases:
        with database.read() as connection:
            rows += [connection.execute(select(t)).all() for t in base.metadata.sorted_tables]
    return rows


def test_member_of_the_study_gets_its_data(site):
    pages = [site.ann.get(path) for _, method, path in list_routes(site) if method == "GET"]
    matches = {secret for page in pages for secret in SECRETS.findall(page.text)}
    assert matches >= {"Secret title", "ann-the-rater", "secret output"}
    assert not [page.url for page in pages if page.status_code >= 500]


def test_signed_out_visitor_gets_nothing(site):
    browser, before = site.create_browser(), dump_databases(site)
    for endpoint, method, path in list_routes(site):
        response = send_request(browser, method, path)
        assert not SECRETS.search(response.text), path
        if endpoint not in PUBLIC_ENDPOINTS:
            expected = (303, "/admin/sign-in") if method == "GET" else (401, None)
            assert (response.status_code, response.headers.get("Location")) == expected, path
    assert dump_databases(site) == before


def test_member_of_another_study_gets_nothing(site):
    before = dump_databases(site)
    for endpoint, method, path in list_routes(site):
        if status := {"study": 404, "members": 403}.get(endpoint.partition(".")[0]):
            response = send_request(site.bob, method, path)
            assert response.status_code == status, path
            assert not SECRETS.search(response.text), path
    assert dump_databases(site) == before
    # Nor through the pages of the lab, or those of his own study with the ids of hers.
    for _, method, path in list_routes(site, "bobs"):
        if method == "GET" and "/admin/new" not in path:
            assert not SECRETS.search(site.bob.get(path).text), path


def test_every_post_needs_csrf_token(site):
    before = dump_databases(site)
    for endpoint, method, path in list_routes(site):
        if method == "POST" and not endpoint.startswith("study.preview."):  # these store nothing
            assert site.owner.post(path, data={"reason": "x"}).status_code == 400, path
    assert dump_databases(site) == before


def test_added_member_can_work_on_study_but_not_manage_it(site):
    path = "/admin/studies/anns/settings"
    site.ann.submit(f"{path}/members", {"member": site.bob.member_id}).raise_for_status()
    assert "Secret title" in site.bob.get("/admin/").text
    assert site.bob.submit(f"{path}/archive").status_code == 403
    site.ann.submit(f"{path}/members").raise_for_status()
    assert site.bob.get(path).status_code == 404
