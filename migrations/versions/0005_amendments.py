"""Store amendments, and the versions of a task that they create"""

import sqlalchemy as sa
from alembic import op

revision = "0005"
down_revision = "0004"


def upgrade() -> None:
    op.create_table(
        "amendments",
        sa.Column("number", sa.Integer(), autoincrement=False, nullable=False),
        sa.Column("made_at", sa.DateTime(), nullable=False),
        sa.Column("started_count", sa.Integer(), nullable=False),
        sa.Column("kind", sa.Text(), nullable=False),
        sa.Column("category", sa.Text(), nullable=False),
        sa.Column("feature", sa.Text(), nullable=False),
        sa.Column("old_item", sa.Text(), nullable=False),
        sa.Column("new_item", sa.Text(), nullable=False),
        sa.Column("old_text", sa.Text(), nullable=False),
        sa.Column("new_text", sa.Text(), nullable=False),
        sa.PrimaryKeyConstraint("number", name=op.f("pk_amendments")),
    )
    op.create_table(
        "task_versions",
        sa.Column("id", sa.BigInteger(), autoincrement=False, nullable=False),
        sa.Column("task_id", sa.BigInteger(), nullable=False),
        sa.Column("definition", sa.Text(), nullable=False),
        sa.ForeignKeyConstraint(
            ["task_id"], ["tasks.id"], name=op.f("fk_task_versions_task_id"), ondelete="CASCADE"
        ),
        sa.PrimaryKeyConstraint("id", name=op.f("pk_task_versions")),
    )
    op.add_column("quotas", sa.Column("version_id", sa.BigInteger(), nullable=True))
    op.add_column("assignments", sa.Column("version_id", sa.BigInteger(), nullable=True))


def downgrade() -> None:
    op.drop_column("assignments", "version_id")
    op.drop_column("quotas", "version_id")
    op.drop_table("task_versions")
    op.drop_table("amendments")
