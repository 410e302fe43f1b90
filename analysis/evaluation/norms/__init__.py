"""What a norming paper reports: participants, descriptives, other norms, groups and items."""
