"""Model scores, comparisons and the further analyses of Grand et al. (2022)."""
