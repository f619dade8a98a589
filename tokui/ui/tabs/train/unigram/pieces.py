"""These panes list Unigram's pieces: those in the vocabulary, and those that are gone.

The table ranks the best first, and draws the line at which the next cut would fall. After the pieces under the line
come the gone ones that a filter finds.
"""

import math
from bisect import bisect_left
from collections.abc import Hashable, Sequence
from dataclasses import dataclass, replace
from typing import ClassVar, NamedTuple

from rich.cells import cell_len
from rich.segment import Segment

from tokui.analysis.explain_pieces import (
    explain_fate,
    explain_standing,
    fallback_label,
    loss_in_bits,
    odds,
    reason_label,
)
from tokui.core.errors import TokuiError
from tokui.core.i18n import tr, tr_n, translatable
from tokui.core.progress import Monitor
from tokui.core.text import token_data, token_label
from tokui.tokenizer.spelling import spelling_of
from tokui.training.trainer import NO_CORPUS
from tokui.training.unigram.phases import PruneReason
from tokui.training.unigram.pruning import PieceStats, RankedPieces
from tokui.training.unigram.snapshot import DroppedPiece, UnigramSnapshot
from tokui.ui.state.features.contexts import SubjectRequest
from tokui.ui.state.features.picks_and_bans import BanRequest, PinRequest, UnpinRequest
from tokui.ui.state.requests import Lookup
from tokui.ui.state.scene import NO_RUN
from tokui.ui.widgets.keys import key
from tokui.ui.widgets.lines import Line, fit, flush_right, padded, paragraph, widest
from tokui.ui.widgets.table import Column, Sort, Table

NARROW = 40
FIRST_WANTED = 200
MOST_GONE = 200
MOST_SEARCHED = 2000  # Each row costs a split.
PROBABILITY, LOSS = 9, 7  # These are the widths of the columns.


class PieceList(Table):
    """Its rows come from another thread and may be a step behind, so a piece is known by its text, never its id."""

    BINDINGS: ClassVar = [
        key("enter", "choose", translatable("Pin"), translatable("Pin this piece, even a gone one, or unpin it")),
        key("x", "ban", translatable("Ban"), translatable("Ban this piece, and train again without it")),
    ]
    FOOTER = ("right", "left", "space", "r", "enter", "i", "e", "greater_than_sign", "g")
    containing = b""

    def piece_at(self, index: int) -> bytes | None:
        return None

    def remark(self, index: int) -> str:
        """Return what stands under the rows while the cursor is on this one."""
        return ""

    @property
    def run_to_list(self) -> UnigramSnapshot | None:
        """There is none during long work, which the listing would slow down."""
        run = self.scene.pruning
        return run if run and run.seed and not self.scene.progress else None

    def filter_by(self, containing: bytes) -> None:
        self.containing = containing
        if self.in_view:
            self.scene_changed()

    def why_unlisted(self) -> str:
        run = self.scene.pruning
        if run is None:
            return "" if self.scene.progress else tr(NO_RUN)
        return tr("Ranking the pieces..") if run.seed else tr(NO_CORPUS)

    def lines(self, width: int, height: int) -> list[Line]:
        room = 3 if width < NARROW else 2
        if not self.length() or height < room + 3:
            return super().lines(width, height)
        rows = super().lines(width, height - room)
        gap: list[Line] = [[]] * (height - room - len(rows))
        return [*rows, *gap, *paragraph(self.remark(self.chosen_index), width, self.palette.accent)]

    @property
    def _piece(self) -> bytes | None:
        return self.piece_at(self.chosen_index) if self.length() else None

    def on_cursor(self) -> None:
        run, data = self.scene.pruning, self._piece
        token = run.find(data) if run and data else None
        self.send(SubjectRequest(() if token is None else (token,)))

    def _require_piece(self) -> bytes:
        if (data := self._piece) is None:
            raise TokuiError(tr("Put the cursor on a piece first."))
        return data

    async def action_choose(self) -> None:
        run, data = self.scene.require_run(), self._require_piece()
        if data in map(token_data, run.recipe.pins):
            self.send(UnpinRequest(data))
        elif len(spelling_of(data, run.vocabulary.listed.spelling)) == 1:
            raise TokuiError(tr("A single symbol needs no pin: it always stays."))
        else:
            self.send(PinRequest(data))

    def action_ban(self) -> None:
        self.send(BanRequest(self._require_piece()))


def _gone_holding(run: UnigramSnapshot, containing: bytes, limit: int) -> list[DroppedPiece]:
    """The piece that is this very text comes first, however long ago it went."""
    exact = run.fate_of(containing) if containing else None
    others = [fate for fate in run.gone(limit, containing) if fate != exact]
    return [exact, *others] if exact else others


class GonePieces(NamedTuple):
    run: UnigramSnapshot
    containing: bytes
    fates: list[DroppedPiece]


class GoneLookup(Lookup[GonePieces]):
    run: UnigramSnapshot
    containing: bytes
    wanted: int

    def find(self, monitor: Monitor) -> GonePieces:
        return GonePieces(self.run, self.containing, _gone_holding(self.run, self.containing, self.wanted))


class GoneList(PieceList):
    _gone: GonePieces | None = None
    _wanted = FIRST_WANTED

    def _ask(self) -> None:
        if run := self.run_to_list:
            self.send(GoneLookup(run, self.containing, self._wanted))

    def scene_changed(self) -> None:
        old, self._gone = self._gone, self.scene.latest(GoneLookup) if self.scene.pruning else None
        if (new := self._gone) and old and (new.run.step, new.containing) != (old.run.step, old.containing):
            self.cursor, self._wanted = 0, FIRST_WANTED
        self._ask()

    def depends_on(self) -> Hashable:
        return id(self._gone), self.scene.run, self.cursor, self.screen.focused

    def length(self) -> int:
        return len(self._gone.fates) if self._gone else 0

    def when_empty(self) -> str:
        if self._gone is None:
            return self.why_unlisted()
        return tr("No gone piece holds that text.") if self.containing else tr("None yet. Press → or n for a phase.")

    def on_cursor(self) -> None:
        super().on_cursor()
        if not self.sort and self._wanted <= min(self.length(), self.cursor + self.size.height):
            self._wanted *= 2
            self._ask()

    def piece_at(self, index: int) -> bytes:
        assert self._gone is not None
        return self._gone.fates[index].data

    def remark(self, index: int) -> str:
        assert self._gone is not None
        return explain_fate(self._gone.run, self._gone.fates[index])

    def rows_source(self) -> object:
        return self._gone

    def columns(self) -> Sequence[Column]:
        fates = self._gone.fates if self._gone else []
        return [
            Column(tr("piece"), lambda index: fates[index].data),
            Column(tr("step"), lambda index: fates[index].step),
            Column(tr("why"), lambda index: reason_label(fates[index].reason)),
        ]

    def sort_remark(self) -> str:
        if self.sort and self.length() >= self._wanted:
            return tr("the latest {count:,} {order}", count=self.length(), order=self.sort_label)
        return super().sort_remark()

    def _cells(self, piece: str, step: str, why: str, width: int) -> tuple[str, str]:
        figures = flush_right(step, cell_len(tr("step")) + 1) + "  " + fit(why, widest(map(reason_label, PruneReason)))
        return fit(piece, width - cell_len(figures)), figures

    def heading(self, width: int) -> list[Line]:
        return [[Segment("".join(self._cells(tr("piece"), tr("step"), tr("why"), width)), self.palette.faint)]]

    def row(self, index: int, width: int) -> Line:
        assert self._gone is not None
        fate = self._gone.fates[index]
        piece, figures = self._cells(token_label(fate.data), str(fate.step), reason_label(fate.reason), width)
        return [Segment(piece), Segment(figures, self.palette.faint)]


@dataclass(frozen=True, eq=False)
class PieceRows:
    run: UnigramSnapshot
    containing: bytes
    ranked: RankedPieces
    gone: list[DroppedPiece]
    order: Sequence[int] | None = None
    """A sorted table shows these rows. The cut line has no place among them."""

    @property
    def has_line(self) -> bool:
        return not self.run.stopped and len(self.ranked) > 0

    @property
    def has_room_for_all(self) -> bool:
        return self.run.vocabulary.size <= self.run.recipe.vocab_size

    @property
    def staying(self) -> int:
        """This many pieces would stay, so it is also the row of the cut line."""
        return len(self.ranked) - self.ranked.going

    @property
    def first_gone(self) -> int:
        return len(self.ranked) + self.has_line

    @property
    def length(self) -> int:
        return self.first_gone + len(self.gone)

    def at(self, row: int) -> PieceStats | DroppedPiece | None:
        """Return what a row holds, or None for the cut line."""
        if row >= self.first_gone:
            return self.gone[row - self.first_gone]
        if self.has_line and row == self.staying:
            return None
        return self.ranked[len(self.ranked) - 1 - row + (self.has_line and row > self.staying)]

    def sorted(self, sort: Sort, monitor: Monitor) -> "PieceRows":
        ranked, vocabulary = self.ranked, self.run.vocabulary

        def text_at(row: int) -> bytes:
            return vocabulary.data(ranked.token_at(row))

        def parts_at(row: int) -> int | None:
            monitor.check()  # Each row costs a split.
            return len(ranked.fallback_at(row)) or None

        value = (text_at, ranked.score_at, ranked.loss_at, parts_at)[sort.column]
        best_first = sort.order(len(ranked), lambda place: value(len(ranked) - 1 - place))
        rows = [place + (self.has_line and place >= self.staying) for place in best_first]
        return replace(self, order=[*rows, *range(self.first_gone, self.length)])

    def after_symbols(self) -> int:
        """Return the first row after the symbols, which head the table. A Chinese corpus has thousands."""

        def is_longer(row: int) -> bool:
            return self.ranked[len(self.ranked) - 1 - row].loss != math.inf

        return bisect_left(range(self.staying), True, key=is_longer)

    def opening_row(self) -> int:
        """Open at the piece that the filter spells, or else by the cut line. At the run's end, open at the best."""
        if self.gone and self.gone[0].data == self.containing:
            return self.first_gone
        if self.containing and (token := self.run.find(self.containing)) is not None:
            for row in range(min(self.first_gone, MOST_SEARCHED)):
                if isinstance(stats := self.at(row), PieceStats) and stats.token == token:
                    return row
        if self.containing:
            return 0
        if not self.has_line:
            return self.after_symbols()
        return self.staying if self.has_room_for_all else self.staying - 1


class RankingLookup(Lookup[tuple[PieceRows, int]]):
    """Rank the pieces, and find the row at which to open the table."""

    run: UnigramSnapshot
    containing: bytes
    sort: Sort | None

    def find(self, monitor: Monitor) -> tuple[PieceRows, int]:
        run, containing = self.run, self.containing
        ranked = run.ranked_pieces(containing, monitor)
        monitor.check()
        ranking = PieceRows(run, containing, ranked, _gone_holding(run, containing, MOST_GONE) if containing else [])
        return (ranking.sorted(self.sort, monitor), 0) if self.sort else (ranking, ranking.opening_row())


def _label_width(width: int) -> int:
    return (width - PROBABILITY - LOSS - 2) * 9 // 20


def _line_label(ranking: PieceRows) -> str:
    if not ranking.ranked.going:
        return tr("a cut now takes none of these")
    if ranking.ranked.kind == "prune":
        return tr("a prune now cuts the {count:,} below", count=ranking.ranked.going)
    return tr("the finish now cuts the {count:,} below", count=ranking.ranked.going)


def _explain_line(ranking: PieceRows) -> str:
    if ranking.has_room_for_all:
        size = ranking.run.recipe.vocab_size
        return tr("All fit in {size:,} tokens. To watch pieces being cut, lower the vocab size on tab 4.", size=size)
    if (move := ranking.run.next_move) and move.kind == "em":
        return tr("EM comes before the next cut, and will move this line.")
    if ranking.ranked.kind == "prune":
        return tr("A prune cuts the unused pieces, and those whose loss is least.")
    return tr("The finish cuts the least probable, down to the vocabulary's size.")


class PieceTable(PieceList):
    KEPT = ("cursor", "top", "sort", "containing", "_ranking")
    BINDINGS: ClassVar = [key("m", "to_line", translatable("Cut line"), translatable("Move to the cut line"))]
    _ranking: PieceRows | None = None
    _is_to_centre = False

    def scene_changed(self) -> None:
        run, old, piece = self.scene.pruning, self._ranking, self._piece
        if wanted := self.run_to_list:
            self.send(RankingLookup(wanted, self.containing, self.sort))
        new, row = self.scene.latest(RankingLookup) or (None, 0)
        self._ranking = new if new and run and new.run.seed is run.seed else None
        if (new := self._ranking) and new is not old:
            is_resorted = old is not None and old.order != new.order
            if old is None or is_resorted or old.run.step != new.run.step or old.containing or new.containing:
                self.cursor, self._is_to_centre = row, True
            elif new.order is None:
                self._follow_if_rescued(new, piece)
            self.cursor = max(0, min(self.cursor, self.length() - 1))
            self.on_cursor()
        self._show_titles()

    def _follow_if_rescued(self, ranking: PieceRows, piece: bytes | None) -> None:
        """A pin lifts a piece from under the line to just over it."""
        for row in range(max(0, ranking.staying - len(ranking.run.recipe.pins)), ranking.staying):
            if self.piece_at(row) == piece:
                self.cursor, self._is_to_centre = row, True

    def _show_titles(self) -> None:
        ranking, title = self._ranking, tr("Pieces")
        if ranking and self.scene.run and ranking.run.step != self.scene.run.step:
            title = tr("Pieces, as at step {step}", step=ranking.run.step)
        elif ranking and ranking.containing:
            count = len(ranking.ranked)
            title = tr_n("{count:,} piece holds that", "{count:,} pieces hold that", count)
        elif ranking:
            title = tr("Pieces, by loss") if ranking.ranked.kind == "prune" else tr("Pieces, by probability")
        self.set_titles(title, tr("Enter Pin  x Ban  / Filter  m Line"))

    def depends_on(self) -> Hashable:
        return self._ranking, self._ranking or self.why_unlisted(), self.cursor, self._is_to_centre, self.screen.focused

    def length(self) -> int:
        return len(self._rows())

    def _rows(self) -> Sequence[int]:
        if self._ranking is None:
            return ()
        return range(self._ranking.length) if self._ranking.order is None else self._ranking.order

    def index_at(self, position: int) -> int:
        return self._rows()[position]

    def columns(self) -> Sequence[Column]:
        figures = (Column(title, starts_descending=True) for title in (tr("prob."), tr("loss"), tr("without it")))
        return [Column(tr("piece")), *figures]

    def sort_changed(self) -> None:
        self.scene_changed()

    def when_empty(self) -> str:
        if self._ranking is None:
            return self.why_unlisted()
        return tr("No piece holds that text, and none ever did. The seed has only what repeats within a word.")

    def lines(self, width: int, height: int) -> list[Line]:
        if self._is_to_centre:
            self.top, self._is_to_centre = self.cursor - max(0, height - 5) // 2, False
        return super().lines(width, height)

    def piece_at(self, index: int) -> bytes | None:
        assert self._ranking is not None
        entry = self._ranking.at(index)
        return self._ranking.run.vocabulary.data(entry.token) if isinstance(entry, PieceStats) else entry and entry.data

    def remark(self, index: int) -> str:
        assert self._ranking is not None
        run, entry = self._ranking.run, self._ranking.at(index)
        if entry is None:
            return _explain_line(self._ranking)
        return explain_fate(run, entry) if isinstance(entry, DroppedPiece) else explain_standing(run, entry)

    def heading(self, width: int) -> list[Line]:
        figures = flush_right(tr("prob."), PROBABILITY) + flush_right(tr("loss"), LOSS)
        titles = fit(tr("piece"), _label_width(width)) + figures + "  " + tr("without it")
        return [[Segment(titles, self.palette.faint)]]

    def _piece_row(self, ranking: PieceRows, stats: PieceStats, width: int) -> Line:
        run, palette, label = ranking.run, self.palette, _label_width(width)
        if math.isfinite(stats.loss):
            loss = loss_in_bits(run, stats.loss)
        else:
            loss = tr("symbol") if stats.loss > 0 else tr("unused")
        style = palette.good if stats.pinned else None if stats.stays else palette.warning
        piece = ("*" if stats.pinned else "") + token_label(run.vocabulary.data(stats.token))
        return [
            Segment(fit(piece, label), style),
            Segment(flush_right(odds(stats.probability), PROBABILITY) + flush_right(loss, LOSS) + "  "),
            Segment(fit(fallback_label(run, stats), width - label - PROBABILITY - LOSS - 2), palette.faint),
        ]

    def row(self, index: int, width: int) -> Line:
        assert self._ranking is not None
        entry = self._ranking.at(index)
        if entry is None:
            return padded([Segment(f"── {_line_label(self._ranking)} " + "─" * width, self.palette.warning)], width)
        if isinstance(entry, PieceStats):
            return self._piece_row(self._ranking, entry, width)
        fate = tr("gone at step {step}: {reason}", step=entry.step, reason=reason_label(entry.reason))
        return [Segment(f"{fit(token_label(entry.data), _label_width(width))} {fate}", self.palette.faint)]

    def action_end(self, direction: int) -> None:
        """Home stops first at the best piece that is more than a symbol."""
        best = self._ranking.after_symbols() if self._ranking and not self.sort else 0
        if direction < 0 and self.cursor > best:
            self.action_move(best - self.cursor)
        else:
            super().action_end(direction)

    def action_to_line(self) -> None:
        if self.sort:
            self.set_sort(None)
        elif self._ranking:
            self._is_to_centre = True
            self.action_move(self._ranking.staying - self.cursor)
