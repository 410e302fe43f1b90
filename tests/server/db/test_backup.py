import pytest

from normstudy.server.db.models import Base
from tests.support.small_disk import run_on_small_disk
from tests.support.studies import RATINGS, edit_study
from tests.support.survey import Survey

LONG_ITEM_LIST = ", ".join(f'"word{number}"' for number in range(400))


def read_rows(survey):
    return [set(survey.query(table)) for table in Base.metadata.sorted_tables]


@pytest.mark.parametrize("target", ["sqlite", "postgres"])
def test_restored_backup_is_complete_and_open_assignments_resume(
    survey, target, postgres, cli, tmp_path
):
    survey.restart(("raters = 2", "raters = 3"))
    survey.complete("ann", RATINGS)
    survey.run_live_cleaning()
    in_progress = survey.start("bob")
    in_progress.save({"ant": 1})
    backup_path, expected_rows = tmp_path / "monday.sqlite3", read_rows(survey)
    assert "6 answers" in cli(
        "backup", survey.study_path, backup_path, database=survey.database_url
    )
    post_backup_rater = survey.start("cyd")

    url = postgres.create_database() if target == "postgres" else f"sqlite:///{tmp_path}/new.db"
    cli("restore", survey.study_path, backup_path, database=url)
    with Survey(survey.study_path, url) as restored:
        assert read_rows(restored) == expected_rows
        in_progress.http = restored.create_browser()
        in_progress.save(RATINGS)
        in_progress.finish()
        restored.start("dee")
        assert restored.create_browser().get(post_backup_rater.path).status_code == 404


def test_backup_and_restore_never_overwrite(survey, cli, tmp_path):
    options = {"database": survey.database_url}
    backup_path = tmp_path / "backup.sqlite3"
    cli("backup", survey.study_path, backup_path, **options)
    survey.complete("ann", RATINGS)

    assert "already exists" in cli("backup", survey.study_path, backup_path, **options, fails=True)
    assert "is not empty" in cli("restore", survey.study_path, backup_path, **options, fails=True)
    assert len(survey.read_answers()) == 5


@pytest.mark.parametrize("content", [b"", b"my notes " * 200])
def test_restore_rejects_non_backup_file_unchanged(study_path, cli, tmp_path, content):
    backup_path = tmp_path / "notes.sqlite3"
    backup_path.write_bytes(content)
    assert "cannot be read as a backup" in cli("restore", study_path, backup_path, fails=True)
    assert backup_path.read_bytes() == content
    assert not study_path.with_suffix(".sqlite3").exists()


@pytest.mark.parametrize("capacity_ratio", [0.1, 0.6, 1.6, 3])
def test_backup_to_nearly_full_disk_is_complete_or_absent(
    study_path, cli, tmp_path, capacity_ratio
):
    edit_study(study_path, ("raters = 2", "raters = 20"), ('"whale"', LONG_ITEM_LIST))
    cli("simulate", study_path)
    capacity = int(study_path.with_suffix(".sqlite3").stat().st_size * capacity_ratio)
    disk = tmp_path / "disk"

    result = run_on_small_disk(disk, capacity, "backup", study_path, disk / "monday.sqlite3")

    if capacity_ratio < 1:
        assert (result.returncode, list(disk.iterdir())) == (1, [])
        assert "disk is full. No backup was written" in result.stderr
    else:
        assert "Wrote 8,080 answers" in result.stdout
        assert [path.name for path in disk.iterdir()] == ["monday.sqlite3"]
        url = f"sqlite:///{tmp_path}/restored.sqlite3"
        output = cli("restore", study_path, disk / "monday.sqlite3", database=url)
        assert output == "Restored 8,080 answers.\n"


def test_restore_rejects_corrupt_backup(sqlite_survey, cli, tmp_path):
    sqlite_survey.complete("annabel", RATINGS)
    backup_path, target = tmp_path / "monday.sqlite3", tmp_path / "restored.sqlite3"
    cli("backup", sqlite_survey.study_path, backup_path)
    backup_path.write_bytes(backup_path.read_bytes().replace(b"annabel", b"annabe\0", 1))

    output = cli(
        "restore", sqlite_survey.study_path, backup_path, database=f"sqlite:///{target}", fails=True
    )
    assert "integrity check failed" in output
    assert not target.exists()


def test_init_on_full_disk_leaves_no_truncated_file(tmp_path):
    disk = tmp_path / "disk"
    result = run_on_small_disk(disk, 0, "init", disk / "study.toml")
    assert result.stderr.endswith("study.toml: No space left on device.\n")
    assert list(disk.iterdir()) == []


def test_restore_reports_full_temporary_directory(sqlite_survey, cli, tmp_path, monkeypatch):
    backup_path, disk = tmp_path / "monday.sqlite3", tmp_path / "disk"
    cli("backup", sqlite_survey.study_path, backup_path)
    monkeypatch.setenv("TMPDIR", str(disk))
    result = run_on_small_disk(disk, 16_384, "restore", sqlite_survey.study_path, backup_path)
    assert "Free some space there, or set TMPDIR" in result.stderr
