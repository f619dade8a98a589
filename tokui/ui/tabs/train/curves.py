"""Plot compression and the winning count against the vocabulary's size, to show what a larger one buys."""

import math
from collections.abc import Callable, Hashable, Iterable
from itertools import zip_longest
from typing import NamedTuple

from rich.segment import Segment

from tokui.core.i18n import tr
from tokui.core.text import short_number
from tokui.training.bpe.snapshot import BpeSnapshot
from tokui.ui.tabs.train.languages import cost_curves
from tokui.ui.widgets.line_panes import LinePane
from tokui.ui.widgets.lines import Line, flush_right, padded, width_of
from tokui.ui.widgets.plot import Curve, Plot


class Point(NamedTuple):
    size: int
    chars_per_token: float
    held_out: float | None
    winning_count: int | None


def _points_at(snapshot: BpeSnapshot, steps: Iterable[int]) -> list[Point]:
    """Return the figures at steps of the history, which include those that were taken back."""
    return [
        Point(
            snapshot.size_at(step),
            snapshot.origin.characters / max(1, snapshot.tokens_at(step)),
            snapshot.held_out_chars_per_token(step),
            snapshot.history[step - 1].count if step else None,
        )
        for step in steps
    ]


def _round_sizes(low: int, high: int, most: int) -> list[int]:
    """List the multiples of the least round number that has at most `most` of them from `low` to `high`."""
    strides = (digit * 10**power for power in range(8) for digit in (1, 2, 5))
    ranges = (range(-(-low // stride) * stride, high + 1, stride) for stride in strides)
    return list(next((sizes for sizes in ranges if len(sizes) <= most), ()))


def _row(size: str, compression: str, held_out: str | None, count: str) -> str:
    middle = "" if held_out is None else flush_right(held_out, 5)
    return flush_right(size, 7) + flush_right(compression, 7) + middle + flush_right(count, 6)


class Sizes(LinePane):
    def depends_on(self) -> Hashable:
        return self.scene.run

    def _plot(self, curves: list[Curve], label: Callable[[float], str], width: int, height: int) -> list[Line]:
        run = self.scene.require_run()
        plot = Plot(curves, label, run.size_at(0), run.size_at(run.known_steps), run.vocabulary.size)
        return plot.lines(width, height, self.palette)

    def _compression(self, points: list[Point], width: int, height: int) -> list[Line]:
        palette = self.palette
        title = [Segment(tr("chars/token"), palette.accent)]
        curves = [Curve([(point.size, point.chars_per_token) for point in points], palette.accent)]
        if held_out := [(point.size, point.held_out) for point in points if point.held_out is not None]:
            title += [Segment("  "), Segment(tr("held out"), palette.warning)]
            curves.append(Curve(held_out, palette.warning))
        return [title, *self._plot(curves, "{:.2f}".format, width, height - 1)]

    def _winning_counts(self, points: list[Point], width: int, height: int) -> list[Line]:
        accent = self.palette.accent
        curve = Curve([(point.size, math.log(point.winning_count)) for point in points if point.winning_count], accent)
        plot = self._plot([curve], lambda value: short_number(math.exp(value)), width, height - 1)
        return [[Segment(tr("winning count (log)"), accent)], *plot]

    def _table(self, run: BpeSnapshot, height: int) -> list[Line]:
        palette = self.palette
        steps = set(map(run.step_at, _round_sizes(run.size_at(0), run.size_at(run.known_steps), height - 3)))
        heading = _row(tr("vocab"), tr("ch/tok"), tr("held") if run.held_out_chars_per_token(0) else None, tr("count"))
        lines = [[Segment(heading, palette.faint)]]
        for point in _points_at(run, sorted(steps | {run.step, run.known_steps})):
            held_out = None if run.held_out_chars_per_token(0) is None else f"{point.held_out:.2f}"
            count = short_number(point.winning_count) if point.winning_count else "-"
            style = palette.good + palette.strong if point.size == run.vocabulary.size else None
            lines.append([Segment(_row(f"{point.size:,}", f"{point.chars_per_token:.2f}", held_out, count), style)])
        return lines

    def lines(self, width: int, height: int) -> list[Line]:
        run = self.scene.merging
        if run is None or not run.known_steps:
            advice = tr("The curves grow with each merge. r runs to the target; g then goes back to any size.")
            return self.hint(advice, width)
        table = self._table(run, height)
        room = max(1, (width - width_of(table[0])) // 2 - 1)
        step_for_each_column = {run.known_steps * x // room for x in range(room + 1)}
        points = _points_at(run, sorted({1, *step_for_each_column}))
        left = self._compression(points, room - 1, height)
        if run.languages:
            middle = cost_curves(run, step_for_each_column, room - 1, height, self.palette)
        else:
            middle = self._winning_counts(points, room - 1, height)
        nothing: Line = []
        rows = zip_longest(left, middle, table, fillvalue=nothing)
        return [[*padded(first, room), *padded(second, room), Segment(" "), *third] for first, second, third in rows]
