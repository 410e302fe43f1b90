"""The rating page, which is prerendered for each task and filled in for each request."""

from normstudy.server.survey.rating_page.page import render_task

__all__ = ["render_task"]
