"""The state of a served study that the survey and recruiting share."""
