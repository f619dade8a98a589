"""This table lists the pairs that could be merged next."""

from collections.abc import Callable, Hashable, Sequence
from typing import ClassVar

from rich.cells import cell_len
from rich.segment import Segment

from tokui.analysis.corpus_tokens import commonest_around
from tokui.core.errors import TokuiError
from tokui.core.i18n import tr, translatable
from tokui.core.text import is_partial, short_number, token_label
from tokui.training.bpe.snapshot import BpeSnapshot
from tokui.training.merges import PairCount, pair_label, score_text
from tokui.training.trainer import NO_CORPUS
from tokui.ui.state.features.contexts import SubjectRequest
from tokui.ui.state.features.picks_and_bans import BanRequest, PickRequest
from tokui.ui.state.features.playback import CandidatesRequest
from tokui.ui.state.scene import NO_RUN, Scene
from tokui.ui.widgets.keys import key
from tokui.ui.widgets.lines import Line, bar, fit, flush_right, widest, width_of
from tokui.ui.widgets.table import Column, Table


def merging_in(scene: Scene) -> BpeSnapshot:
    run = scene.require_run()
    if not isinstance(run, BpeSnapshot):
        raise TokuiError(tr("Unigram makes no merges."))
    return run


def _short(count: int) -> str:
    return str(count) if count < 10_000 else short_number(count)


def _score(run: BpeSnapshot, pair: PairCount) -> float:
    if run.recipe.score == "count":
        return pair.count
    return pair.count / (run.token_counts[pair.left] * run.token_counts[pair.right])


def _has_scores(run: BpeSnapshot) -> bool:
    return run.recipe.traits.takes("score")


def _pair_heading(run: BpeSnapshot) -> str:
    return "a + b" if _has_scores(run) else tr("pair")


def _headings(run: BpeSnapshot) -> list[str]:
    return ["ab", "a", "b", tr("score")] if _has_scores(run) else [tr("count")]


def _figures(run: BpeSnapshot, pair: PairCount) -> list[str]:
    """The last of the figures decides which pair wins."""
    if not _has_scores(run):
        return [f"{pair.count:,}"]
    counts = pair.count, run.token_counts[pair.left], run.token_counts[pair.right]
    score = f"{pair.count:,}" if run.recipe.score == "count" else score_text(_score(run, pair))
    return [*map(_short, counts), score]


def _reading(run: BpeSnapshot, pair: PairCount) -> str:
    """Say what a pair with part of a character makes, or is commonly part of."""
    parts = run.vocabulary.data(pair.left), run.vocabulary.data(pair.right)
    if not any(map(is_partial, parts)):
        return ""
    if not is_partial(data := b"".join(parts)):
        return f" = {token_label(data, limit=8)}"
    around = commonest_around(run.corpus.spool, data) if run.corpus else b""
    return " " + tr("in {text}", text=token_label(around, limit=8)) if around else ""


class PairsPane(Table):
    BINDINGS: ClassVar = [
        key("enter", "choose", translatable("Merge"), translatable("Merge the pair under the cursor"), show=True),
        key("x", "ban", translatable("Ban"), translatable("Ban the pair under the cursor"), show=True),
    ]
    FOOTER = ("right", "left", "space", "r", "enter", "i", "e", "greater_than_sign", "g")
    _position: object = None
    _shown: object = None
    _widths: Sequence[int] = ()
    """These are the widths of the columns of figures."""

    @property
    def pairs(self) -> tuple[PairCount, ...]:
        return self.scene.merging.candidates if self.scene.merging else ()

    def length(self) -> int:
        return len(self.pairs)

    def columns(self) -> Sequence[Column]:
        if (run := self.scene.merging) is None:
            return ()
        pairs, counts = self.pairs, run.token_counts
        values: list[Callable[[int], float]] = [
            lambda index: pairs[index].count,
            lambda index: counts[pairs[index].left],
            lambda index: counts[pairs[index].right],
            lambda index: _score(run, pairs[index]),
        ]
        text = Column(_pair_heading(run), lambda index: list(map(run.vocabulary.marked, pairs[index][:2])))
        return [text, *(Column(title, value, True) for title, value in zip(_headings(run), values, strict=False))]

    def sort_remark(self) -> str:
        """A corpus may have millions of pairs, and only the best are listed."""
        if self.sort_label and len(self.pairs) == self.scene.candidates_wanted:
            return tr("the top {count:,} {order}", count=len(self.pairs), order=self.sort_label)
        return super().sort_remark()

    def when_empty(self) -> str:
        run = self.scene.merging
        if run is None:
            return "" if self.scene.progress else tr(NO_RUN)
        if run.corpus is None:
            return tr(NO_CORPUS)
        return tr("No pair holds that text.") if self.scene.candidate_filter else tr("No pair is left.")

    def depends_on(self) -> Hashable:
        return self.scene.merging, self.scene.progress, self.cursor, self.screen.focused

    def scene_changed(self) -> None:
        run = self.scene.merging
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
        if not self.sort and len(self.pairs) == wanted and self.cursor + self.size.height >= wanted:
            self.send(CandidatesRequest(2 * wanted, self.scene.candidate_filter))
        self.send(SubjectRequest(self.pairs[self.chosen_index][:2] if self.pairs else ()))

    def lines(self, width: int, height: int) -> list[Line]:
        if run := self.scene.merging:
            first = max(0, min(self.top, self.cursor) - height)
            near = self.pairs if self.sort else self.pairs[first : max(self.top, self.cursor) + height]
            columns = zip(_headings(run), *(_figures(run, pair) for pair in near), strict=True)
            self._widths = [widest(column) + 1 for column in columns]
        return super().lines(width, height)

    def _label_width(self, width: int) -> int:
        """A bar gets the rest. Beside WordPiece's figures there is room for none."""
        free = width - sum(self._widths)
        return max(min(18, free), free * 3 // 4) if len(self._widths) == 1 else free

    def heading(self, width: int) -> list[Line]:
        run = merging_in(self.scene)
        titles = fit(_pair_heading(run), self._label_width(width)) + "".join(
            map(flush_right, _headings(run), self._widths)
        )
        return [[Segment(titles, self.palette.faint)]]

    def _remarks(self, run: BpeSnapshot, index: int, room: int) -> Line:
        """Say whether the pair ties and, if the label leaves room, what the last merge did to its count."""
        pair, palette = self.pairs[index], self.palette
        near = self.pairs[max(0, index - 1) : index + 2]
        is_tied = sum(_score(run, other) == _score(run, pair) for other in near) > 1
        tie = [Segment(" " + tr("tie"), palette.faint)] if is_tied else []
        if pair.change > 0:
            change = Segment(" " + tr("new"), palette.good)
        else:
            change = Segment(" -" + _short(-pair.change), palette.warning)
        return [change, *tie] if pair.change and width_of([change, *tie]) <= room else tie

    def row(self, index: int, width: int) -> Line:
        run, pair, palette = merging_in(self.scene), self.pairs[index], self.palette
        label, label_width = pair_label(run.vocabulary, pair[:2]), self._label_width(width)
        reading = _reading(run, pair)
        remarks = self._remarks(run, index, label_width - cell_len(label + reading))
        style = palette.faint if pair.count < run.recipe.min_frequency else None
        *counts, score = map(flush_right, _figures(run, pair), self._widths)
        room = label_width - width_of(remarks)
        if cell_len(label + reading) > room:
            label = label.replace("> + <", ">+<")
        if cell_len(label + reading) > room and 2 * cell_len(reading) > room:
            reading = ""
        label = fit(label, min(cell_len(label), room - cell_len(reading)))
        line = [Segment(label, style), Segment(fit(reading, room - cell_len(label)), palette.accent), *remarks]
        if counts:
            return [*line, Segment("".join(counts), style), Segment(score, style or palette.strong)]
        room = width - label_width - cell_len(score) - 1
        share = pair.count / self.pairs[0].count
        return [*line, Segment(f"{score} ", style), Segment(bar(share, room), style or palette.accent)]

    def _chosen(self) -> PairCount:
        if not self.pairs:
            raise TokuiError(self.when_empty() or tr(NO_RUN))
        return self.pairs[self.chosen_index]

    async def action_choose(self) -> None:
        pair = self._chosen()
        self.send(PickRequest(pair.left, pair.right, merging_in(self.scene)))

    def action_ban(self) -> None:
        pair, vocabulary = self._chosen(), merging_in(self.scene).vocabulary
        self.send(BanRequest(vocabulary.joined(pair.left, pair.right)))
