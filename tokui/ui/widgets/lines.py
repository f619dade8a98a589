"""Lines of styled text, measured in cells. Nothing here reads text as markup."""

from rich.cells import cell_len, set_cell_size
from rich.segment import Segment
from rich.style import Style

from tokui.core.display import visible
from tokui.core.wrapping import wrap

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


def paragraph(text: str, width: int, style: Style | None = None, indent: int = 0) -> list[Line]:
    """Any text, made safe and wrapped. Lines after the first are indented."""
    sources = map(visible, text.split("\n"))
    return [[Segment(row, style)] for source in sources for row in wrap(source, width, cell_len, indent)]


def bar(share: float, width: int) -> str:
    return "▇" * min(width, max(1, round(share * width)))
