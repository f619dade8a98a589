"""News for the user from work that has no result to carry it, such as a recovery on the way to opening a folder."""

import warnings
from collections.abc import Callable

Tell = Callable[[str], None]

_listener: Tell = warnings.warn


def listen(listener: Tell) -> None:
    """The commands and the explorer each show news in their own way. Any thread may call the listener."""
    global _listener
    _listener = listener


def announce(news: str) -> None:
    _listener(news)
