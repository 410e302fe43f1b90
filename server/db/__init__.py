"""The database: engine, ORM models, migrations and backup."""
