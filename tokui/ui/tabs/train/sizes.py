"""Compression and the winning count against the vocabulary's size."""

import math
from collections.abc import Callable, Hashable, Sequence
from itertools import groupby, pairwise, zip_longest

from rich.segment import Segment
from rich.style import Style

from tokui.analysis.curves import Point, points_at, round_sizes
from tokui.core.display import short_number
from tokui.training.bpe.snapshot import BpeSnapshot
from tokui.ui.widgets.line_panes import LinePane
from tokui.ui.widgets.lines import Line, padded, spread

Series = tuple[Sequence[tuple[int, float]], Style]
_EMPTY = "\u2800"
AXIS = 5


class Sizes(LinePane):
    def depends_on(self) -> Hashable:
        return self.scene.run

    def _plot(self, series: list[Series], label: Callable[[float], str], width: int, height: int) -> list[Line]:
        from plotille import Canvas

        run, faint = self.scene.require_run(), self.palette.faint
        width, height = max(2, width - AXIS), max(2, height - 1)
        first, now = run.size_at(0), run.vocabulary.size
        last = first + len(run.history)
        values = [value for points, _ in series for _, value in points]
        low, high = min(values), max(values)

        def dot(size: int, value: float) -> tuple[float, float]:
            return (size - first) / (last - first) * (2 * width - 1), (value - low) / (high - low or 1) * (
                4 * height - 1
            )

        layers = []
        for points, style in series:
            canvas = Canvas(width, height, 0, 0, 2 * width, 4 * height)
            for start, end in pairwise([points[0], *points]):
                canvas.line(*dot(*start), *dot(*end))
            layers.append((canvas.plot().splitlines(), style))
        marker, lines = round(dot(now, low)[0]) // 2, []
        for y in range(height):
            cells = [
                next(((rows[y][x], style) for rows, style in layers if rows[y][x] != _EMPTY), None)
                or ("│" if x == marker else " ", self.palette.good)
                for x in range(width)
            ]
            tick = label(high) if y == 0 else label(low) if y == height - 1 else ""
            runs = groupby(cells, lambda cell: cell[1])
            lines.append([Segment(f"{tick:>4} ", faint), *(Segment("".join(c for c, _ in r), s) for s, r in runs)])
        return [*lines, spread([Segment(f"{'':{AXIS}}{first:,}", faint)], [Segment(f"{last:,}", faint)], width + AXIS)]

    def _table(self, run: BpeSnapshot, height: int) -> list[Line]:
        base, palette = run.size_at(0), self.palette
        steps = {size - base for size in round_sizes(base, base + len(run.history), height - 3)}
        lines = [[Segment(f"{'vocab':>7} ch/tok{' held' * bool(run.held_out)} count", palette.faint)]]
        for point in points_at(run, sorted(steps | {run.step, len(run.history)})):
            held_out = "" if point.held_out is None else f"{point.held_out:5.2f}"
            count = short_number(point.winning_count) if point.winning_count else "-"
            style = palette.good + palette.strong if point.size == run.vocabulary.size else None
            lines.append([Segment(f"{point.size:>7,}{point.chars_per_token:7.2f}{held_out}{count:>6}", style)])
        return lines

    def lines(self, width: int, height: int) -> list[Line]:
        run, palette = self.scene.run, self.palette
        if run is None or not run.history:
            return self.hint(
                "The curves grow with each merge. r runs to the target; g then goes back to any size.", width
            )
        room, merges = (width - (27 if run.held_out else 22)) // 2, len(run.history)
        points: list[Point] = points_at(
            run, sorted({1} | {merges * x // max(1, room) for x in range(max(1, room) + 1)})
        )
        compression: list[Series] = [([(point.size, point.chars_per_token) for point in points], palette.accent)]
        title = [Segment("chars/token", palette.accent)]
        if run.held_out:
            compression.append(([(point.size, point.held_out or 0) for point in points], palette.warning))
            title.append(Segment("  held out", palette.warning))
        counts = [(point.size, math.log(point.winning_count)) for point in points if point.winning_count]
        left = [title, *self._plot(compression, "{:.2f}".format, room - 1, height - 1)]
        middle = [
            [Segment("winning count (log)", palette.accent)],
            *self._plot([(counts, palette.accent)], lambda value: short_number(math.exp(value)), room - 1, height - 1),
        ]
        nothing: Line = []
        columns = zip_longest(left, middle, self._table(run, height), fillvalue=nothing)
        return [[*padded(first, room), *padded(second, room), Segment(" "), *third] for first, second, third in columns]
