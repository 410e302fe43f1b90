"""Store responses that are not integers, and an exclusion for each feature of an assignment"""

import sqlalchemy as sa
from alembic import op

revision = "0003"
down_revision = "0002"


def upgrade() -> None:
    op.add_column("answers", sa.Column("response", sa.Text()))
    op.create_table(
        "exclusions",
        sa.Column("assignment_id", sa.BigInteger(), nullable=False),
        sa.Column("feature", sa.Text(), nullable=False),
        sa.Column("source", sa.Text(), nullable=False),
        sa.Column("reason_code", sa.Text()),
        sa.Column("reason", sa.Text(), nullable=False),
        sa.ForeignKeyConstraint(
            ["assignment_id"],
            ["assignments.id"],
            name=op.f("fk_exclusions_assignment_id"),
            ondelete="CASCADE",
        ),
        sa.PrimaryKeyConstraint("assignment_id", "feature", "source", name=op.f("pk_exclusions")),
    )
    op.create_table(
        "screenings",
        sa.Column("key", sa.Text(), nullable=False),
        sa.Column("day", sa.Date(), nullable=False),
        sa.PrimaryKeyConstraint("key", name=op.f("pk_screenings")),
    )
    op.execute(
        "INSERT INTO exclusions (assignment_id, feature, source, reason) "
        "SELECT assignments.id, tasks.feature, 'rule', assignments.exclusion "
        "FROM assignments JOIN tasks ON tasks.id = assignments.task_id "
        "WHERE assignments.exclusion IS NOT NULL"
    )


def downgrade() -> None:
    op.drop_table("screenings")
    op.drop_table("exclusions")
    op.drop_column("answers", "response")
