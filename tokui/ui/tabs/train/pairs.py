"""The table of the pairs that could be merged next."""

from collections.abc import Hashable
from typing import ClassVar

from rich.segment import Segment

from tokui.analysis.explanation import pair_label
from tokui.core.display import short_number
from tokui.core.errors import TokuiError
from tokui.core.messages import translatable
from tokui.training.bpe.history import PairCount
from tokui.training.trainer import NO_CORPUS
from tokui.ui.state.requests.browsing import PointAt
from tokui.ui.state.requests.steering import Ban, MergePair
from tokui.ui.state.requests.stepping import ListCandidates
from tokui.ui.state.scene import NO_RUN
from tokui.ui.widgets.keys import key
from tokui.ui.widgets.line_panes import ListPane
from tokui.ui.widgets.lines import Line, bar, fit


class PairTable(ListPane):
    BINDINGS: ClassVar = [
        key("enter", "choose", translatable("Merge"), translatable("Merge the pair under the cursor"), show=True),
        key("x", "ban", translatable("Ban"), translatable("Ban the pair under the cursor"), show=True),
    ]
    _vocabulary: object = None
    _shown: object = None

    @property
    def pairs(self) -> tuple[PairCount, ...]:
        return self.scene.run.candidates if self.scene.run else ()

    def length(self) -> int:
        return len(self.pairs)

    def when_empty(self) -> str:
        run = self.scene.run
        if run is None:
            return "" if self.scene.progress else NO_RUN
        if run.corpus is None:
            return NO_CORPUS
        return "No pair holds that text." if self.scene.candidate_filter else "No pair is left."

    def depends_on(self) -> Hashable:
        return self.scene.run, self.scene.progress, self.cursor, self.screen.focused

    def scene_changed(self) -> None:
        run = self.scene.run
        if run is not self._shown:
            self._shown = run
            if run and run.vocabulary != self._vocabulary:
                self._vocabulary, self.cursor = run.vocabulary, 0
            self.cursor = max(0, min(self.cursor, len(self.pairs) - 1))
            if self.screen.focused is self or not self.scene.known_subject or len(self.scene.subject) == 2:
                self.on_cursor()

    def on_cursor(self) -> None:
        wanted = self.scene.candidates_wanted
        if len(self.pairs) == wanted and self.cursor + self.size.height >= wanted:
            self.send(ListCandidates(2 * wanted, self.scene.candidate_filter))
        self.send(PointAt(self.pairs[self.cursor][:2] if self.pairs else ()))

    def _columns(self, width: int) -> tuple[int, int, int]:
        count = max(5, len(f" {self.pairs[0].count:,}"))
        label = max(min(14, width - count - 10), (width - count - 10) * 2 // 3)
        return label, count, width - label - count - 11

    def heading(self, width: int) -> list[Line]:
        label, count, _ = self._columns(width)
        return [[Segment(f"{fit('pair', label + 4)}{'count':>{count}}  last", self.palette.faint)]]

    def row(self, index: int, width: int) -> Line:
        run, pairs, palette = self.scene.require_run(), self.pairs, self.palette
        pair, (label, count, room) = pairs[index], self._columns(width)
        tied = sum(other.count == pair.count for other in pairs[max(0, index - 1) : index + 2]) > 1
        style = palette.faint if pair.count < run.recipe.min_frequency else None
        change = "new" if pair.change > 0 else f"-{short_number(-pair.change)}" if pair.change else ""
        return [
            Segment(fit(pair_label(run.vocabulary, pair[:2]), label), style),
            Segment(" tie" if tied else "    ", palette.faint),
            Segment(f"{pair.count:>{count},}", style),
            Segment(f"{change:>6} ", palette.good if pair.change > 0 else palette.warning),
            Segment(bar(pair.count / pairs[0].count, room), style or palette.accent),
        ]

    def _chosen(self) -> PairCount:
        if not self.pairs:
            raise TokuiError(self.when_empty() or NO_RUN)
        return self.pairs[min(self.cursor, len(self.pairs) - 1)]

    async def action_choose(self) -> None:
        pair = self._chosen()
        self.send(MergePair(pair.left, pair.right, self.scene.require_run()))

    def action_ban(self) -> None:
        pair, vocabulary = self._chosen(), self.scene.require_run().vocabulary
        self.send(Ban(vocabulary.data(pair.left) + vocabulary.data(pair.right)))
