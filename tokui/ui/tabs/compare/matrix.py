"""Where the corpus has several texts, this table has a row for each, and a column for each tokenizer."""

from collections.abc import Sequence
from functools import partial
from typing import ClassVar

from rich.segment import Segment

from tokui.analysis.costs import CostMatrix, TextCost, short_names
from tokui.core.i18n import tr, translatable
from tokui.tasks.compare import EXCERPT_BYTES, EXCERPTS, MeasuredText, Trial, sources_of
from tokui.ui.state.features.compare import MetricsRequest
from tokui.ui.state.scene import Scene
from tokui.ui.widgets.keys import key
from tokui.ui.widgets.lines import Line, fit, flush_right, widest
from tokui.ui.widgets.table import Column, Sort, Table

HELD_OUT_MARK = "*"
FRAME_ROWS = 3  # The border and the heading take these.
NARROWEST, WIDEST = 8, 24


def _cost_of(scene: Scene, source: MeasuredText) -> TextCost | None:
    """A long text is measured on excerpts, and its tokens are scaled up from theirs."""
    measured = [scene.figures.get(Trial(tokenizer, source)) for tokenizer in scene.tokenizers]
    found = [metrics for metrics in measured if metrics]
    if len(found) < len(measured):
        return None
    is_whole = source.end - source.start <= EXCERPTS * EXCERPT_BYTES
    scale = 1 if is_whole else (source.end - source.start) / (found[0].tokens * found[0].bytes_per_token)
    tokens = tuple(round(metrics.tokens * scale) for metrics in found)
    return TextCost(source.name, round(found[0].characters * scale), tokens)


class CostTable(Table):
    KEPT = (*Table.KEPT, "_reference")
    BINDINGS: ClassVar = [
        key(
            "enter",
            "choose",
            translatable("Relative"),
            translatable("Give costs as multiples of this text's, or no longer"),
        )
    ]
    FOOTER = ("enter", "m", "a", "i", "right", "r", "greater_than_sign")
    _reference: int | None = None
    _costs: Sequence[TextCost | None] = ()

    def scene_changed(self) -> None:
        """The last figures stay until new ones have come, so that the table does not flicker at each step."""
        if self.scene.run:
            self.send(MetricsRequest())
        sources = sources_of(self.scene.run)
        costs = [_cost_of(self.scene, source) for source in sources] if len(sources) > 1 else []
        shapes = [[cost and (cost.name, len(cost.tokens)) for cost in own] for own in (self._costs, costs)]
        expected = [(source.name, len(self.scene.tokenizers)) for source in sources]
        if all(costs) or shapes[0] != expected:
            self._costs = costs
        self.on_resize()

    def on_resize(self) -> None:
        self.styles.height = min(self.length() + FRAME_ROWS + 2, max(FRAME_ROWS + 5, self.app.size.height // 2 - 2))

    def length(self) -> int:
        return len(self._costs)

    def rows_source(self) -> object:
        return self._costs

    def _matrix(self) -> CostMatrix:
        """Held-out texts are compared with each other, and so are those of the corpus."""
        reference = (
            self._costs[self._reference] if self._reference is not None and self._reference < self.length() else None
        )
        sources = sources_of(self.scene.run)
        is_held_out = sources[self._reference or 0].is_held_out if reference else None
        alike = (
            cost
            for cost, source in zip(self._costs, sources, strict=False)
            if is_held_out in (None, source.is_held_out)
        )
        return CostMatrix([cost for cost in alike if cost], reference)

    def _widths(self, width: int) -> tuple[int, int, int]:
        """Give the cells of the names' column and of each tokenizer's, and the number of tokenizers that fit."""
        names = max(widest(row[0] for row in self._matrix().shown_footer()), widest(self._names())) + 1
        names = min(names, max(16, width // 3))
        count = max(1, min(len(self.scene.tokenizers), (width - names) // NARROWEST))
        wanted = max(12, widest(map(self.scene.name_of, self.scene.tokenizers)) + 2)
        return names, min(WIDEST, wanted, (width - names) // count), count

    def _names(self) -> list[str]:
        sources = sources_of(self.scene.run)
        names = short_names([source.name for source in sources])
        return [
            HELD_OUT_MARK + name if source.is_held_out else name for name, source in zip(names, sources, strict=True)
        ]

    def _line(self, cells: Sequence[str], width: int) -> str:
        name_width, column, count = self._widths(width)
        figures = (flush_right(fit(cell, column - 1).rstrip(), column) for cell in cells[1 : 1 + count])
        return fit(cells[0], name_width) + "".join(figures)

    def _tokens(self, column: int, index: int) -> int | None:
        cost = self._costs[index]
        return cost.tokens[column] if cost else None

    def columns(self) -> Sequence[Column]:
        names = enumerate(map(self.scene.name_of, self.scene.tokenizers))
        by_name = Column(tr("text"), self._names().__getitem__)
        return [by_name, *(Column(name, partial(self._tokens, column)) for column, name in names)]

    def heading(self, width: int) -> list[Line]:
        return [[Segment(self._line([column.title for column in self.columns()], width), self.palette.faint)]]

    def row(self, index: int, width: int) -> Line:
        cost, reference = self._costs[index], self._matrix().reference
        figures = CostMatrix([cost], reference).shown_rows()[0][1:] if cost else [".."]
        style = self.palette.accent if cost and cost is reference else None
        return [Segment(self._line([self._names()[index], *figures], width), style)]

    def lines(self, width: int, height: int) -> list[Line]:
        matrix = self._matrix()
        self.set_titles(tr("{caption}, from up to 200 kB; * is held out", caption=matrix.caption))
        footer = [[Segment(" " + self._line(row, width - 1), self.palette.faint)] for row in matrix.shown_footer()[:2]]
        return [*super().lines(width, height - len(footer)), *footer]

    async def action_choose(self) -> None:
        chosen = self.chosen_index
        self._reference = None if self._reference == chosen else chosen
        self.set_sort(None if self._reference is None else Sort(1, is_descending=False))
        self.cursor = self.position_of(chosen)
        self.redraw()
