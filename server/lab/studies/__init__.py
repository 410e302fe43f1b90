"""The studies of a lab: their versions, databases, members and budgets."""
