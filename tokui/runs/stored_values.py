"""Checks of single values in a run file. `read_run` turns what they raise into a message."""

from typing import Any

from tokui.core.messages import tr


def whole(value: Any, below: int = 1 << 63, least: int = 0) -> int:
    if type(value) is not int or not least <= value < below:
        raise ValueError(tr("{value} is out of range", value=str(value)[:40]))
    return value


def typed(value: Any, kind: type) -> Any:
    if not isinstance(value, kind):
        raise ValueError(tr("{value} is not a {kind}", value=str(value)[:40], kind=kind.__name__))
    return value
