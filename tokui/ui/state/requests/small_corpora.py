"""Requests for a corpus that is small enough to follow by hand."""

from tokui.tokenizer.recipe import Recipe
from tokui.ui.state.requests import Request


class TrainOnText(Request):
    """Make this text the corpus."""

    text: str
    recipe: Recipe | None = None
    """By default, the one in force."""


class FlipClassroom(Request):
    """Start again with the classroom recipe, or from that with the default one."""
