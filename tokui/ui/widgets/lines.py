"""A line is a list of styled segments, and nothing here reads text as markup.

Widths are in cells, so that columns line up in any language.
"""

from collections.abc import Iterable

from rich.cells import cell_len, set_cell_size
from rich.segment import Segment
from rich.style import Style

from tokui.core.text import distinct_name, visible, wrap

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
    """Put one part at each end of a line. The left one gives way."""
    return [*padded(left, width - width_of(right)), *right]


def paragraph(text: str, width: int, style: Style | None = None, indent: int = 0) -> list[Line]:
    """Make any text safe, and wrap it. Lines after the first are indented."""
    sources = map(visible, text.split("\n"))
    return [[Segment(row, style)] for source in sources for row in wrap(source, width, cell_len, indent)]


def bar(share: float, width: int) -> str:
    return "▇" * min(width, max(1, round(share * width)))


def flush_right(text: str, width: int) -> str:
    return " " * (width - cell_len(text)) + text


def widest(texts: Iterable[str]) -> int:
    return max(map(cell_len, texts), default=0)


def labelled(label: str, width: int, style: Style, lines: list[Line]) -> list[Line]:
    """Indent the lines by `width`, and put the label before the first."""
    return [[Segment(fit("" if number else label, width), style), *line] for number, line in enumerate(lines)]


def short_name(path: str) -> str:
    """Return the last part of a path, a URL or a Hub id."""
    return distinct_name(path, ())
