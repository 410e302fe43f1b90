"""Create the tables of a lab's control database"""

import sqlalchemy as sa
from alembic import op

from normstudy.migrations.job_tables import create_job_tables, drop_job_tables

revision = "0001"
down_revision = None


def upgrade() -> None:
    create_job_tables()
    op.create_table(
        "settings",
        sa.Column("name", sa.Text(), primary_key=True),
        sa.Column("value", sa.Text(), nullable=False),
    )
    op.create_table(
        "members",
        sa.Column("id", sa.Integer(), primary_key=True),
        sa.Column("email", sa.Text()),
        sa.Column("password_hash", sa.Text()),
        sa.Column("is_owner", sa.Boolean(), nullable=False),
        sa.Column("is_removed", sa.Boolean(), nullable=False),
        sa.Column("can_spend", sa.Boolean(), nullable=False),
        sa.Column("budget_cents", sa.BigInteger(), nullable=False),
        sa.UniqueConstraint("email", name="uq_members_email"),
    )
    op.create_table(
        "credentials",
        sa.Column("token_hash", sa.Text(), primary_key=True),
        _create_member_column("member_id", index=True),
        sa.Column("kind", sa.Text(), nullable=False),
        sa.Column("expires_at", sa.DateTime(), nullable=False),
    )
    op.create_table(
        "sign_in_attempts",
        sa.Column("id", sa.Integer(), primary_key=True),
        sa.Column("email_hash", sa.Text(), nullable=False),
        sa.Column("network_hash", sa.Text(), nullable=False),
        sa.Column("at", sa.DateTime(), nullable=False),
    )
    op.create_table(
        "studies",
        sa.Column("key", sa.Text(), primary_key=True),
        sa.Column("name", sa.Text(), nullable=False),
        _create_member_column("owner_id"),
        sa.Column("is_archived", sa.Boolean(), nullable=False),
        sa.Column("created_at", sa.DateTime(), nullable=False),
        sa.UniqueConstraint("name", name="uq_studies_name"),
    )
    op.create_table(
        "collaborators",
        sa.Column("study_key", sa.Text(), sa.ForeignKey("studies.key", ondelete="CASCADE")),
        _create_member_column("member_id"),
        sa.PrimaryKeyConstraint("study_key", "member_id"),
    )
    op.create_table(
        "study_versions",
        sa.Column("id", sa.Text(), primary_key=True),
        sa.Column("study_key", sa.Text(), nullable=False, index=True),
        sa.Column("text", sa.Text(), nullable=False),
        sa.Column("files", sa.JSON(), nullable=False),
        _create_member_column("author_id"),
        sa.Column("saved_at", sa.DateTime(), nullable=False),
    )
    op.create_table(
        "commitments",
        sa.Column("id", sa.Integer(), primary_key=True),
        sa.Column("study_key", sa.Text(), nullable=False, index=True),
        _create_member_column("member_id", index=True),
        sa.Column("cents", sa.BigInteger(), nullable=False),
    )
    op.create_table(
        "audit_records",
        sa.Column("id", sa.Integer(), primary_key=True),
        sa.Column("at", sa.DateTime(), nullable=False),
        _create_member_column("member_id"),
        sa.Column("study_name", sa.Text()),
        sa.Column("action", sa.Text(), nullable=False),
        sa.Column("detail", sa.Text(), nullable=False),
    )


def downgrade() -> None:
    for name in (
        *("audit_records", "commitments", "study_versions", "collaborators", "studies"),
        *("sign_in_attempts", "credentials", "members", "settings"),
    ):
        op.drop_table(name)
    drop_job_tables()


def _create_member_column(name: str, *, index: bool = False) -> sa.Column[int]:
    return sa.Column(name, sa.Integer(), sa.ForeignKey("members.id"), nullable=False, index=index)
