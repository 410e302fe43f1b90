"""A lab: the control database, and the studies that it hosts."""
