"""Alembic's entry point, which runs inside the transaction of `Database.begin_migration`."""

from alembic import context

context.configure(
    connection=context.config.attributes["connection"],
    target_metadata=context.config.attributes.get("metadata"),  # only to generate a migration
    render_as_batch=True,  # SQLite alters a table by copying it
)
context.run_migrations()
