"""The table of the pairs that could be merged next."""

from collections.abc import Hashable
from typing import ClassVar

from rich.segment import Segment

from tokui.analysis.explanation import pair_label
from tokui.core.display import short_number
from tokui.core.errors import TokuiError
from tokui.core.messages import tr, translatable
from tokui.training.bpe.history import PairCount
from tokui.training.trainer import NO_CORPUS
from tokui.ui.state.requests.browsing import PointAt
from tokui.ui.state.requests.steering import Ban, MergePair
from tokui.ui.state.requests.stepping import ListCandidates
from tokui.ui.state.scene import NO_RUN
from tokui.ui.widgets.columns import flush_right
from tokui.ui.widgets.keys import key
from tokui.ui.widgets.line_panes import ListPane
from tokui.ui.widgets.lines import Line, bar, fit

TIE, CHANGE = 4, 6  # The widths of these columns.


def _change(pair: PairCount) -> str:
    """What the last merge did to its count."""
    if pair.change > 0:
        return tr("new")
    return f"-{short_number(-pair.change)}" if pair.change else ""


class PairTable(ListPane):
    BINDINGS: ClassVar = [
        key("enter", "choose", translatable("Merge"), translatable("Merge the pair under the cursor"), show=True),
        key("x", "ban", translatable("Ban"), translatable("Ban the pair under the cursor"), show=True),
    ]
    _position: object = None
    _shown: object = None

    @property
    def pairs(self) -> tuple[PairCount, ...]:
        return self.scene.run.candidates if self.scene.run else ()

    def length(self) -> int:
        return len(self.pairs)

    def when_empty(self) -> str:
        run = self.scene.run
        if run is None:
            return "" if self.scene.progress else tr(NO_RUN)
        if run.corpus is None:
            return tr(NO_CORPUS)
        return tr("No pair holds that text.") if self.scene.candidate_filter else tr("No pair is left.")

    def depends_on(self) -> Hashable:
        return self.scene.run, self.scene.progress, self.cursor, self.screen.focused

    def scene_changed(self) -> None:
        run = self.scene.run
        position = run and (run.vocabulary, self.scene.steps_asked)
        if run is not self._shown:
            self._shown = run
            if position != self._position:
                self._position, self.cursor = position, 0
            self.cursor = max(0, min(self.cursor, len(self.pairs) - 1))
            if self.screen.focused is self or not self.scene.known_subject or len(self.scene.subject) == 2:
                self.on_cursor()

    def on_cursor(self) -> None:
        wanted = self.scene.candidates_wanted
        if len(self.pairs) == wanted and self.cursor + self.size.height >= wanted:
            self.send(ListCandidates(2 * wanted, self.scene.candidate_filter))
        self.send(PointAt(self.pairs[self.cursor][:2] if self.pairs else ()))

    def _columns(self, width: int) -> tuple[int, int, int]:
        """The widths of the label, the count and the bar."""
        count = max(5, len(f" {self.pairs[0].count:,}"))
        free = width - count - TIE - CHANGE
        label = max(min(14, free), free * 2 // 3)
        return label, count, free - label - 1

    def heading(self, width: int) -> list[Line]:
        label, count, _ = self._columns(width)
        titles = fit(tr("pair"), label + TIE) + flush_right(tr("count"), count) + flush_right(tr("last"), CHANGE)
        return [[Segment(titles, self.palette.faint)]]

    def row(self, index: int, width: int) -> Line:
        run, pairs, palette = self.scene.require_run(), self.pairs, self.palette
        pair, (label, count, room) = pairs[index], self._columns(width)
        tied = sum(other.count == pair.count for other in pairs[max(0, index - 1) : index + 2]) > 1
        style = palette.faint if pair.count < run.recipe.min_frequency else None
        return [
            Segment(fit(pair_label(run.vocabulary, pair[:2]), label), style),
            Segment(flush_right(tr("tie") if tied else "", TIE), palette.faint),
            Segment(f"{pair.count:>{count},}", style),
            Segment(flush_right(_change(pair), CHANGE) + " ", palette.good if pair.change > 0 else palette.warning),
            Segment(bar(pair.count / pairs[0].count, room), style or palette.accent),
        ]

    def _chosen(self) -> PairCount:
        if not self.pairs:
            raise TokuiError(self.when_empty() or tr(NO_RUN))
        return self.pairs[min(self.cursor, len(self.pairs) - 1)]

    async def action_choose(self) -> None:
        pair = self._chosen()
        self.send(MergePair(pair.left, pair.right, self.scene.require_run()))

    def action_ban(self) -> None:
        pair, vocabulary = self._chosen(), self.scene.require_run().vocabulary
        self.send(Ban(vocabulary.data(pair.left) + vocabulary.data(pair.right)))
