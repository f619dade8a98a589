"""Draw curves in Braille dots, with the ends of both axes labelled."""

from collections.abc import Callable, Sequence
from itertools import pairwise
from typing import NamedTuple

from rich.segment import Segment
from rich.style import Style

from tokui.ui.widgets.colours import Palette
from tokui.ui.widgets.lines import Line, flush_right, spread

AXIS = 5  # The labels on the left take this many cells.
DOTS_ACROSS, DOTS_DOWN = 2, 4  # One cell holds this many dots.
NO_DOTS = "\u2800"


class Curve(NamedTuple):
    points: Sequence[tuple[int, float]]
    style: Style


class Plot(NamedTuple):
    curves: Sequence[Curve]
    """Where two cross, the earlier one is seen."""
    label: Callable[[float], str]
    """This writes a value of the vertical axis."""
    first: int
    last: int
    marked: int
    """A vertical line stands here, between `first` and `last`."""

    def lines(self, width: int, height: int, palette: Palette) -> list[Line]:
        from plotille import Canvas

        columns, rows = max(2, width - AXIS), max(2, height - 1)
        values = [value for curve in self.curves for _, value in curve.points]
        low, high = min(values), max(values)

        def dot(x: int, y: float) -> tuple[float, float]:
            across, up = (x - self.first) / (self.last - self.first), (y - low) / (high - low or 1)
            return across * (DOTS_ACROSS * columns - 1), up * (DOTS_DOWN * rows - 1)

        layers = []
        for points, style in self.curves:
            canvas = Canvas(columns, rows, 0, 0, DOTS_ACROSS * columns, DOTS_DOWN * rows)
            for start, end in pairwise([points[0], *points]):
                canvas.line(*dot(*start), *dot(*end))
            layers.append((canvas.plot().splitlines(), style))
        marked_column = round(dot(self.marked, low)[0]) // DOTS_ACROSS

        def cell(x: int, y: int) -> Segment:
            for picture, style in layers:
                if picture[y][x] != NO_DOTS:
                    return Segment(picture[y][x], style)
            return Segment("│" if x == marked_column else " ", palette.good)

        ticks = {0: self.label(high), rows - 1: self.label(low)}
        lines = []
        for y in range(rows):
            tick = Segment(flush_right(ticks.get(y, ""), AXIS - 1) + " ", palette.faint)
            lines.append([tick, *Segment.simplify(cell(x, y) for x in range(columns))])
        first = Segment(f"{'':{AXIS}}{self.first:,}", palette.faint)
        return [*lines, spread([first], [Segment(f"{self.last:,}", palette.faint)], columns + AXIS)]
