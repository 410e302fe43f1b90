"""The supplementary analyses of Grand et al. (2022)."""
