"""Add browser signals, wording versions, reply drafts, retractions and lookup keys for ids"""

import unicodedata

import sqlalchemy as sa
from alembic import op

revision = "0002"
down_revision = "0001"

# Every column is nullable, so that a server of the previous release can still insert rows.
_NEW_COLUMNS = [
    ("consents", "covers_signals", sa.Boolean),
    ("raters", "match_key", sa.Text),
    ("assignments", "wording_id", sa.BigInteger),
    ("assignments", "webdriver", sa.Integer),
    ("assignments", "untrusted_events", sa.Integer),
    ("assignments", "away_seconds", sa.Integer),
    ("assignments", "copy_events", sa.Integer),
    ("answers", "retracted", sa.Boolean),
    ("withdrawals", "finisher_key", sa.Text),
]
_NEW_INDEXES = [
    ("raters", "match_key", True),
    ("withdrawals", "finisher_key", False),
    ("withdrawals", "payee", False),
]


def upgrade() -> None:
    for table_name, column_name, column_type in _NEW_COLUMNS:
        op.add_column(table_name, sa.Column(column_name, column_type()))
    _fill_match_keys()
    for table_name, column_name, is_unique in _NEW_INDEXES:
        index_name = op.f(f"ix_{table_name}_{column_name}")
        op.create_index(index_name, table_name, [column_name], unique=is_unique)
    op.create_table(
        "wordings",
        sa.Column("id", sa.BigInteger(), autoincrement=False, nullable=False),
        sa.Column("definition", sa.Text(), nullable=False),
        sa.PrimaryKeyConstraint("id", name=op.f("pk_wordings")),
    )
    op.create_table(
        "reply_drafts",
        sa.Column("assignment_id", sa.BigInteger(), nullable=False),
        sa.Column("author", sa.BigInteger(), nullable=False),
        sa.Column("revision", sa.BigInteger(), nullable=False),
        sa.Column("replies", sa.Text(), nullable=False),
        sa.ForeignKeyConstraint(
            ["assignment_id"],
            ["assignments.id"],
            name=op.f("fk_reply_drafts_assignment_id"),
            ondelete="CASCADE",
        ),
        sa.PrimaryKeyConstraint("assignment_id", "author", name=op.f("pk_reply_drafts")),
    )


def downgrade() -> None:
    op.execute("DELETE FROM answers WHERE retracted AND rating IS NULL")
    op.drop_table("reply_drafts")
    op.drop_table("wordings")
    for table_name, column_name, _ in _NEW_INDEXES:
        op.drop_index(op.f(f"ix_{table_name}_{column_name}"), table_name)
    for table_name, column_name, _ in reversed(_NEW_COLUMNS):
        op.drop_column(table_name, column_name)


def _fill_match_keys() -> None:
    """Of raters whose ids differ only in case, the earliest gets the key; all keep their id."""
    connection = op.get_bind()
    query = "SELECT pseudonym, recruiter_id FROM raters WHERE NOT simulated ORDER BY consented_at"
    pseudonyms: dict[str, str] = {}
    for pseudonym, recruiter_id in connection.exec_driver_sql(query):
        key = " ".join(unicodedata.normalize("NFC", recruiter_id).casefold().split())
        pseudonyms.setdefault(key, pseudonym)
    if pseudonyms:
        connection.execute(
            sa.text("UPDATE raters SET match_key = :key WHERE pseudonym = :pseudonym"),
            [{"key": key, "pseudonym": pseudonym} for key, pseudonym in pseudonyms.items()],
        )
