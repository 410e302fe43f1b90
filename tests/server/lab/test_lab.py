from alembic import command
from alembic.autogenerate import compare_metadata
from alembic.migration import MigrationContext
from sqlalchemy import inspect

from normstudy.server.db.migrator import LAB_MIGRATIONS
from normstudy.server.jobs import upkeep
from normstudy.server.lab.lab import open_lab
from normstudy.server.lab.models import JobBase, LabBase


def test_migrations_match_models_and_downgrade_to_empty(tmp_path):
    config, metadata = LAB_MIGRATIONS.build_config(), [LabBase.metadata, JobBase.metadata]
    with open_lab(tmp_path, None) as lab, lab.control.begin_migration() as connection:
        assert compare_metadata(MigrationContext.configure(connection), metadata) == []
        config.attributes["connection"] = connection
        command.downgrade(config, "base")
        assert inspect(connection).get_table_names() == ["alembic_version"]


def test_idle_studies_are_visited_in_rotation_and_active_ones_always(site, monkeypatch):
    monkeypatch.setattr(upkeep, "IDLE_VISIT_COUNT", 1)
    for name in "abc":
        site.create_study(site.owner, title=name)
    clean_studies = upkeep.list_lab_jobs(site.lab)[0]

    def list_visits():
        return [[step for step in clean_studies() if isinstance(step, str)] for _ in range(3)]

    assert sorted(list_visits()) == [["a"], ["b"], ["c"]]
    site.owner.submit("/admin/studies/b/launch").raise_for_status()
    site.complete_task("b", "ann")
    list_visits()
    visits = list_visits()
    assert all("b" in names for names in visits)
    assert {name for names in visits for name in names} == set("abc")
