"""Tables in, tables out: from ratings to norms, scores and a report."""
