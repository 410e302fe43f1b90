"""The study definition: its schema, loader, items, tasks, wording and cost."""
