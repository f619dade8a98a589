"""Requests about the text in the Tokenize pane."""

from dataclasses import dataclass

from tokui.ui.state.requests import Request


@dataclass(frozen=True)
class EditText(Request):
    """The user has changed what the field holds."""

    text: str


@dataclass(frozen=True)
class FillText(Request):
    """Put this in the field."""

    text: str
    ids: tuple[int, ...] = ()
