"""The figures, as Vega-Lite specifications for the report, for files and for notebooks."""
