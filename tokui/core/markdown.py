"""Put any text into Markdown so that it stays text."""

import re
from collections.abc import Iterable

from tokui.core.text import visible

# The signs of CommonMark, and those that GitHub and the Hub take for tables, formulas, emoji, mentions and links.
_MARKUP = re.compile(r"[\\`*_\[\]<>&|~#$@{]|:(?=\S)|(?<=www)\.", re.IGNORECASE)
_OPENS_A_BLOCK = re.compile(r"^\d*(?=[-+=.)])")


def plain(text: str) -> str:
    return _MARKUP.sub(r"\\\g<0>", visible(text).strip())


def paragraph(text: str) -> str:
    return _OPENS_A_BLOCK.sub(r"\g<0>\\", plain(text))


def row(cells: Iterable[str]) -> str:
    return "| " + " | ".join(cells) + " |"
