"""Requests of someone who takes a lesson."""

from tokui.tasks.lessons.lesson import Lesson
from tokui.ui.state.requests import Request


class StartLesson(Request):
    lesson: Lesson


class Predict(Request):
    choice: str


class TurnPage(Request):
    by: int
    """With 0 the page starts again."""


class ResetScreen(Request):
    """Put the explorer back as the page expects it."""


class SkipAhead(Request):
    """Pass over the question, or have the action done."""


class LeaveLesson(Request):
    """Return to the run that the lesson has set aside."""
