"""Requests about the text in the Tokenize pane."""

from tokui.ui.state.requests import Request


class EditText(Request):
    """The user has changed what the field holds."""

    text: str


class FillText(Request):
    """Put this in the field."""

    text: str
    ids: tuple[int, ...] = ()
