"""Checks and corrections of the answers that a format module returns."""
