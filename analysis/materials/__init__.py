"""Choose and check a study's items and anchors with a model."""
