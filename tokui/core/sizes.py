"""Sizes in bytes, as people type them."""

import re

from tokui.core.errors import TokuiError
from tokui.core.messages import tr

_UNITS = {"": 1, "k": 10**3, "m": 10**6, "g": 10**9, "t": 10**12, "ki": 1 << 10, "mi": 1 << 20, "gi": 1 << 30}


def parse_size(text: str) -> int:
    found = re.fullmatch(r"(\d{1,18}(?:\.\d+)?) ?([kmgt]?|[kmg]i)b?", text.strip().lower())
    if not found:
        raise TokuiError(tr("{text!r} is not a size such as 200MB or 1.5GB.", text=text))
    return round(float(found[1]) * _UNITS[found[2]])


def size_argument(size: int) -> str:
    """The shortest text that `parse_size` reads as exactly this size."""
    unit = next(unit for unit in ("g", "m", "k", "") if size % _UNITS[unit] == 0)
    return f"{size // _UNITS[unit]}{unit.upper()}B".replace("K", "k")
