"""The report: text, tables and figures that present an analysis."""
