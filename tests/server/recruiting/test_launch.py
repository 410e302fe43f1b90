import html
from decimal import Decimal

import pytest

from normstudy.analysis.data.provenance import get_provenance
from normstudy.server.db.models import Rater
from normstudy.workflows.collection.tables import collected_ratings
from tests.support.processes import find_free_port
from tests.support.studies import RATINGS, edit_study

LINK_SECTION = """[recruit]
service = "link"
id_parameter = "code"
completion_url = "https://pool.example/credit?token=SECRET&who={id}"
"""
POOL_SECTION = '[recruit]\nservice = "link"\n'
SONA_URL = "https://sona.example/webstudy_credit.aspx?experiment_id=12&credit_token=9f3a"


def test_launch_shows_cost_prompts_and_publishes_once(prolific):
    output = prolific.run("launch", fails=True)
    assert "Cost now         4.00 USD" in output
    assert "At most          6.00 USD for 3 slots" in output
    assert prolific.postings == []

    prolific.launch()
    prolific.launch()
    (study,) = prolific.postings
    assert (study["status"], study["reward"], prolific.slot_count) == ("ACTIVE", 150, 2)


def test_filter_choices_are_resolved_by_label(prolific):
    prolific.restart(
        append='countries = "united states"\nlanguages = ["English"]\nmin_approval_rate = 95'
    )
    prolific.launch()
    assert prolific.postings[0]["filters"] == [
        {"filter_id": "current-country-of-residence", "selected_values": ["101"]},
        {"filter_id": "fluent-languages", "selected_values": ["119"]},
        {"filter_id": "approval_rate", "selected_range": {"lower": 95, "upper": 100}},
    ]


def test_exclude_studies_sets_blocklist_filter(prolific, open_lab):
    prolific.launch()
    earlier = prolific.postings[0]
    with open_lab("prolific") as later:
        later.fake.studies[earlier["id"]] = earlier | {"status": "COMPLETED"}
        later.restart(append=f'exclude_studies = ["{earlier["id"]}"]')
        later.launch()
        assert later.postings[1]["filters"][0]["selected_values"] == [earlier["id"]]


def test_hit_has_default_qualifications_and_preview_stores_nothing(mturk):
    mturk.launch()
    (hit,) = mturk.postings
    values = [q.get("IntegerValues") or q["LocaleValues"] for q in hit["QualificationRequirements"]]
    assert (values, hit["Reward"]) == ([[{"Country": "US"}], [1000], [95]], "1.50")
    assert "This is a preview" in mturk.create_browser().get(mturk.fake.get_preview_url()).text
    assert mturk.query(Rater.pseudonym) == []


@pytest.mark.parametrize(
    ("change", "message"),
    [
        (("1.50", "0.60"), "7.20 an hour, under Prolific's floor"),
        (("100.00", "1.00"), "does not cover one slot"),
        (("budget = 100.00", ""), "needs recruit.budget"),
        (("minutes", 'countries = "Untied States"\nminutes'), 'Did you mean "United States"'),
        (("minutes", 'exclude_studies = "nope"\nminutes'), "Nothing was launched"),
        (("minutes", 'workspace = "Other"\nminutes'), 'workspaces: "The lab"'),
    ],
)
def test_invalid_configuration_is_reported_and_creates_no_posting(prolific, change, message):
    prolific.restart(change)
    assert message in prolific.launch(fails=True)
    assert prolific.postings == []
    prolific.start("someone by plain link")


def test_insufficient_funds_at_any_step_leave_no_posting(lab):
    lab.fake.balance = Decimal(1)
    assert "Add funds" in lab.launch(fails=True)

    def reduce_balance(*_):
        if lab.fake.calls[-1] in (("POST", "/studies/"), ("POST", "CreateHIT")):
            lab.fake.balance = Decimal(1)

    lab.fake.balance, lab.fake.on_call = Decimal(100), reduce_balance
    assert "Nothing was launched" in lab.launch(fails=True)
    assert lab.postings == []
    lab.fake.balance, lab.fake.on_call = Decimal(100), None
    lab.launch()
    assert lab.slot_count == 2


def test_missing_or_invalid_token_is_reported_without_its_value(prolific, monkeypatch):
    monkeypatch.delenv("PROLIFIC_TOKEN")
    assert "PROLIFIC_TOKEN is not set" in prolific.launch(fails=True)
    monkeypatch.setenv("PROLIFIC_TOKEN", "wrong-secret")
    for _ in prolific.fake.error_formats:
        output = prolific.launch(fails=True)
        assert "Check that PROLIFIC_TOKEN" in output
        assert "wrong-secret" not in output


def test_url_must_serve_same_study_version(lab):
    edit_study(lab.study_path, ("raters = 2", "raters = 3"))
    assert "is not serving this study" in lab.launch(fails=True)
    edit_study(lab.study_path, (lab.url, f"http://127.0.0.1:{find_free_port()}"))
    assert "No response from" in lab.launch(fails=True)
    assert lab.fake.calls == []


def test_production_launch_requires_public_url_and_custom_consent(prolific, monkeypatch):
    monkeypatch.setenv("PROLIFIC_API_URL", "https://prolific.invalid")
    # Both are rejected before any request is sent.
    assert "public https://" in prolific.launch(fails=True)
    edit_study(prolific.study_path, (prolific.url, "https://norms.invalid"))
    assert "built-in text" in prolific.launch(fails=True)


def test_mturk_connection_error_mentions_closure(mturk):
    mturk.fake.inject_fault("lost", times=99)
    assert "would close on 2026-09-30" in mturk.launch(fails=True)


@pytest.mark.parametrize("fault", ["429", "500", "timeout", "lost"])
def test_fault_on_each_write_still_gives_one_open_posting(lab, fault):
    for call in ("POST /studies/$", "transition", "CreateHIT"):
        lab.fake.inject_fault(fault, call)
    lab.launch()
    assert lab.slot_count == 2
    lab.complete_assignment()


def test_pilot_limits_slots_until_next_launch(prolific):
    prolific.restart(("raters = 2", "raters = 5"))
    prolific.launch("--pilot", 1)
    prolific.complete_assignment()
    prolific.run_background_jobs()
    assert prolific.slot_count == 1
    assert "To continue, run `normstudy launch` again" in prolific.run("status")
    assert "Slots to open    4" in prolific.launch()
    assert prolific.slot_count == 5
    prolific.restart(("1.50", "2.00"))
    assert "it is fixed at 1.50" in prolific.launch(fails=True)
    for command in ("check", "amend"):
        assert "recruit.reward: cannot change" in prolific.run(command, fails=True)


@pytest.mark.parametrize("key", ['countries = ["Canada"]', "min_approved = 5"])
def test_relaunch_rejects_edit_of_frozen_key(prolific, key):
    prolific.launch("--pilot", 1)
    prolific.restart(append=key)
    assert "once the study is launched: it was not set" in prolific.launch(fails=True)
    assert prolific.slot_count == 1


def test_relaunch_replaces_slots_consumed_by_withdrawals(lab):
    lab.restart(("raters = 2", "raters = 1\nreplacements = 0"))
    lab.launch()
    rater = lab.complete_assignment()
    rater.http.post(f"{rater.path}/withdraw")
    lab.run_background_jobs()
    assert "stops 1 slot short" in lab.run("status")
    lab.launch()
    lab.complete_assignment()


def test_mturk_pilot_that_cannot_be_extended_is_rejected(mturk):
    mturk.restart(("raters = 2", "raters = 20"))
    assert "cannot extend a HIT of 3 slots" in mturk.launch("--pilot", 3, fails=True)


def test_pause_blocks_new_submissions_but_not_active_ones(lab):
    lab.launch()
    active = lab.recruit_participant()
    for _ in range(2):
        lab.run("pause")
    lab.run_background_jobs()
    assert lab.recruit_participant() is None
    assert active.start()
    lab.run("pause", "--resume")
    assert lab.recruit_participant().start()


def test_check_rejects_reward_under_minimum_hourly_rate(prolific):
    edit_study(prolific.study_path, ("1.50", "0.40"))
    assert "Pay at least 0.50" in prolific.run("check", fails=True)


def test_completion_url_gets_id_and_its_token_is_not_exported(survey, cli, tmp_path):
    survey.restart(append=LINK_SECTION)
    rater = survey.create_client("")
    rater.link = "/?code=12%263&next=https://elsewhere.example"
    rater.start()
    rater.save(RATINGS)
    rater.finish()
    assert 'href="https://pool.example/credit?token=SECRET&amp;who=12%263"' in rater.page
    assert "This is a preview" in rater.http.get("/?code=%25SURVEY_CODE%25").text

    cli("export", survey.study_path, "--out", tmp_path / "out", database=survey.database_url)
    assert "SECRET" not in (tmp_path / "out" / "materials" / "study.toml").read_text()


def test_entry_by_link_can_be_paused(survey, cli):
    active = survey.start("ann")
    cli("pause", survey.study_path, database=survey.database_url)
    assert (survey.create_client("bob").start(), active.start()) == (False, True)
    cli("pause", survey.study_path, "--resume", database=survey.database_url)
    survey.complete("bob", RATINGS)
    assert "1 of 2" in cli("status", survey.study_path, database=survey.database_url)


@pytest.mark.parametrize(
    ("section", "query"),
    [
        (LINK_SECTION, "?code="),
        (f'{POOL_SECTION}completion_url = "{SONA_URL}&survey_code=XXXX"\n', "?id=%SURVEY_CODE%"),
        (f'{POOL_SECTION}id_parameter = "participantId"\n', ""),
    ],
    ids=["other", "SONA", "Connect"],
)
def test_pool_launch_validates_setup_and_prints_link(
    sqlite_survey, cli, monkeypatch, section, query
):
    survey = sqlite_survey
    monkeypatch.setattr(
        "httpx.get", lambda url, params, **_: survey.create_browser().get(url, params=params)
    )
    survey.restart(append=f'{section}url = "https://norms.example.org"')
    assert "built-in text" in cli("launch", survey.study_path, fails=True)
    edit_study(survey.study_path, append='[wording]\nconsent = "Approved."')
    assert "Restart `normstudy serve`" in cli("launch", survey.study_path, fails=True)
    survey.restart()
    cli("pause", survey.study_path)

    output = cli("launch", survey.study_path)
    assert f"Give your pool this link: https://norms.example.org/{query}\n" in output
    assert ("Append the pool's placeholder" in output) == query.endswith("=")
    assert survey.create_client("ann").start()


@pytest.mark.parametrize(
    "suffix",
    ["&survey_code=XXXX", "&survey_code=", "", "&survey_code=%7Bid%7D", "&survey_code={id}"],
)
def test_sona_completion_url_gets_participant_id(sqlite_survey, suffix):
    sqlite_survey.restart(append=f'{POOL_SECTION}completion_url = "{SONA_URL}{suffix}"')
    page = sqlite_survey.complete("40712", RATINGS).page
    assert f'href="{SONA_URL}&survey_code=40712"' in html.unescape(page)


@pytest.mark.parametrize(
    "placeholder", ["XXXX", "{participant}", "%SURVEY_CODE%", "${e://Field/id}"]
)
def test_unknown_placeholder_in_completion_url_is_rejected(sqlite_survey, cli, placeholder):
    keys = f'url = "http://127.0.0.1:9"\ncompletion_url = "https://pool.example/?who={placeholder}"'
    sqlite_survey.restart(append=POOL_SECTION + keys)
    for command in ("check", "launch"):
        output = cli(command, sqlite_survey.study_path, fails=True)
        assert f'the placeholder "{placeholder}"' in output


def test_launch_lists_participants_who_entered_by_plain_link(prolific):
    assert "Already entered" not in prolific.run("launch", fails=True)
    prolific.complete("me", RATINGS)
    assert "counting as real raters: me." in prolific.run("launch", fails=True)


def test_spanish_study_requires_languages_and_has_spanish_description(prolific):
    prolific.restart(("[recruit]", '[wording]\nlanguage = "es"\n[recruit]'))
    assert 'languages = ["Spanish"]' in prolific.launch(fails=True)
    prolific.restart(append="languages = []")
    prolific.launch()
    assert prolific.postings[0]["description"].startswith("Valora una lista")
    assert "Empieza el estudio desde Prolific" in prolific.create_browser().get("/?id=ann").text


def test_budget_reported_by_check_covers_every_slot(prolific):
    prolific.restart(("raters = 2", "raters = 24"), ("1.50", "1.00"), ("100.00", "32.00"))
    output = prolific.run("check")
    assert "32.16 at least; 48.24 with every replacement" in output
    assert "over recruit.budget" in output
    prolific.restart(("32.00", "32.16"))
    assert "too small" not in prolific.launch()
    assert prolific.slot_count == 24


def test_underestimated_minutes_are_reported_and_do_not_lower_time_limit(prolific):
    assert "likely to take" not in prolific.run("check")
    prolific.restart(('"whale"', ", ".join(f'"word{number}"' for number in range(496))))
    assert "likely to take 41 minutes" in prolific.run("check")
    prolific.launch()
    assert prolific.postings[0]["maximum_allowed_time"] == 123


@pytest.mark.parametrize(
    ("service", "keys", "expected"),
    [
        (
            "mturk",
            "",
            "MTurk, among people living in US and with at least 1,000 approved tasks and with an "
            "approval rate of at least 95%, for",
        ),
        ("mturk", "countries = []\nmin_approved = 0\nmin_approval_rate = 0", "MTurk, for"),
        ("prolific", "", "Prolific, for"),
        (
            "prolific",
            "min_approval_rate = 90",
            "among people with an approval rate of at least 90%,",
        ),
    ],
)
def test_methods_text_names_every_launched_filter(open_lab, service, keys, expected):
    with open_lab(service) as lab:
        lab.restart(append=keys)
        lab.launch()
        lab.complete_assignment()
        assert expected in get_provenance(collected_ratings(lab.study_path)).procedure
