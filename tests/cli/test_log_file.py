import logging

from tests.support.studies import RATINGS, edit_study
from tests.support.survey import Survey


def test_log_file_appends_erasures_without_ids_and_leaves_output_unchanged(cli, study_path):
    log_path = study_path.with_name("lab.log")
    with Survey(edit_study(study_path, ("raters = 2", "raters = 3")), None) as survey:
        for participant_id in ("alice", "bruno", "carmen"):
            survey.complete(participant_id, RATINGS)

    expected = cli("erase", study_path, "alice", "--yes")
    for participant_id in ("bruno", "carmen"):
        output = cli("--log-file", log_path, "erase", study_path, participant_id, "--yes")
        assert output == expected

    log = log_path.read_text(encoding="utf-8")
    assert log.count(" INFO normstudy.") == 2
    assert "bruno" not in log
    assert "carmen" not in log


def test_log_handler_is_removed_after_command(cli, study_path):
    logger = logging.getLogger("normstudy")
    expected = (logger.level, list(logger.handlers))
    cli("--log-file", study_path.with_name("lab.log"), "check", study_path)
    assert (logger.level, logger.handlers) == expected


def test_unwritable_log_file_fails_before_command_runs(cli, tmp_path, monkeypatch):
    monkeypatch.setenv("NORMSTUDY_LOG_FILE", str(tmp_path / "missing" / "lab.log"))
    assert "lab.log: No such file" in cli("init", tmp_path / "study.toml", fails=True)
    assert not (tmp_path / "study.toml").exists()
