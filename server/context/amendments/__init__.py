"""Edits of a running study: comparing them with the database, and their stored record."""
