"""The report: one HTML page with its data and scripts, from `templates/report/`."""
