"""Pages that move data in and out of a lab: backups, whole studies and other tools' files."""
