"""The web application, with its database, recruiting and background jobs."""
