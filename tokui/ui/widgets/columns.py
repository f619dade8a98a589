"""Columns that line up in any language, since they are measured in cells."""

from collections.abc import Iterable

from rich.cells import cell_len
from rich.segment import Segment
from rich.style import Style

from tokui.ui.widgets.lines import Line, fit


def flush_right(text: str, width: int) -> str:
    return " " * (width - cell_len(text)) + text


def widest(texts: Iterable[str]) -> int:
    return max(map(cell_len, texts), default=0)


def labelled(label: str, width: int, style: Style, lines: list[Line]) -> list[Line]:
    """The lines, indented by `width`, with the label before the first."""
    return [[Segment(fit("" if number else label, width), style), *line] for number, line in enumerate(lines)]
