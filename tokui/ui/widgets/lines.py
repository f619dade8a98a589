"""Lines of styled text, measured in cells. Nothing here reads text as markup."""

from rich import get_console
from rich.cells import cell_len, set_cell_size
from rich.segment import Segment
from rich.style import Style
from rich.text import Text

from tokui.core.display import visible

Line = list[Segment]


def fit(text: str, width: int) -> str:
    """Pad or crop to `width`. A cropped text ends in dots."""
    width = max(0, width)
    return set_cell_size(text, width) if cell_len(text) <= width or width < 4 else set_cell_size(text, width - 2) + ".."


def width_of(line: Line) -> int:
    return sum(cell_len(segment.text) for segment in line)


def padded(line: Line, width: int) -> Line:
    return Segment.adjust_line_length(line, max(0, width))


def spread(left: Line, right: Line, width: int) -> Line:
    """One part at each end. The left gives way."""
    return [*padded(left, width - width_of(right)), *right]


def _wrapped(text: str, width: int) -> list[str]:
    return [row.plain for row in Text(text).wrap(get_console(), max(2, width))]


def paragraph(text: str, width: int, style: Style | None = None, indent: int = 0) -> list[Line]:
    """Any text, made safe and wrapped at spaces. Lines after the first are indented."""
    rows: list[str] = []
    for source in map(visible, text.split("\n")):
        first, *others = _wrapped(source, width)
        if others and indent:
            rest = source[len(first) :].lstrip(" ")
            others = [" " * indent + row for row in _wrapped(rest, width - indent)]
        rows += [first, *others]
    return [[Segment(row.rstrip(" "), style)] for row in rows]


def bar(share: float, width: int) -> str:
    return "▇" * min(width, max(1, round(share * width)))
