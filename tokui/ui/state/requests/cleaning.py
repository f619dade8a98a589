"""Requests about what the filters did to the vocabulary."""

from tokui.ui.state.requests import Request


class TrainUnfiltered(Request):
    """Train once more without the filters, unless `Scene.unfiltered` has that run already."""

    only_if_quick: bool
    """The user has not asked for it."""
