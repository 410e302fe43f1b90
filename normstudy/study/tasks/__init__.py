"""Tasks: the lists that participants rate, and their trials."""

from normstudy.study.tasks.builder import build_tasks
from normstudy.study.tasks.task import Task

__all__ = ["Task", "build_tasks"]
