"""Requests about where a pair or a token stands in the corpus."""

from tokui.ui.state.requests import Request


class PointAt(Request):
    subject: tuple[int, ...]


class ScrollText(Request):
    place: int
    found: int | None = None


class Jump(Request):
    """Find where the subject next stands, and show the Train tab."""


class CountContexts(Request):
    """Count the subject's surroundings, once the cursor and the steps have come to rest."""
