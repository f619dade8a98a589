"""Requests about the list of the tokens of the tokenizer in use."""

from tokui.analysis.catalogue import Entry, Query
from tokui.ui.state.requests import Request


class ListTokens(Request):
    """Bring `Scene.listing` up to date. Sending it again costs nothing."""

    query: Query


class PointAtEntry(Request):
    entry: Entry | None
