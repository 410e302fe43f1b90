"""Queue the dashboard's background jobs, and store their files"""

from normstudy.migrations.job_tables import create_job_tables, drop_job_tables

revision = "0006"
down_revision = "0005"


def upgrade() -> None:
    create_job_tables()


def downgrade() -> None:
    drop_job_tables()
