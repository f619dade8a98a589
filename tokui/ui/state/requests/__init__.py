"""What a pane can ask for, as frozen values. Each file here has its namesake in `handlers`."""

from collections.abc import Callable

from tokui.core.errors import TokuiError

Reply = Callable[[TokuiError | None], None]
"""Learns that a request was taken, or why it was refused."""


class Request:
    """The base of them all."""
