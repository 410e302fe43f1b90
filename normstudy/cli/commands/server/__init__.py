"""The commands that serve a study or act on its database."""
