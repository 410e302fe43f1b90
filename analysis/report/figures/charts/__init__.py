"""One module for each kind of chart: tables in, a Vega-Lite specification out."""
