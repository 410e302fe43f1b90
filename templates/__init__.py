"""Jinja templates for the survey, the dashboard and the report."""
