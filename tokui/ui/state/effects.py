"""What the controller has the screen do once, and so does not keep in the scene."""

from typing import NamedTuple

from tokui.ui.state.requests import Request


class Notice(NamedTuple):
    text: str
    seconds: float
    is_error: bool


class Question(NamedTuple):
    text: str
    verb: str
    if_agreed: Request


class ToClipboard(NamedTuple):
    text: str


Effect = Notice | Question | ToClipboard
