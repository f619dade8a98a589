"""The table of Unigram's pieces, with the line at which the next cut would fall."""

import math
from collections.abc import Hashable
from typing import ClassVar

from rich.segment import Segment

from tokui.analysis.standing import explain_fate, explain_standing, fallback_label, loss_in_bits, odds, reason_label
from tokui.core.display import token_label
from tokui.core.messages import tr, tr_n, translatable
from tokui.training.unigram.snapshot import Fate
from tokui.training.unigram.standings import Standing
from tokui.ui.tabs.train.unigram.lists import PieceList
from tokui.ui.tabs.train.unigram.ranking import Ranking, RankPieces
from tokui.ui.widgets.columns import flush_right
from tokui.ui.widgets.keys import key
from tokui.ui.widgets.lines import Line, fit, padded

PROBABILITY, LOSS = 9, 7  # The widths of these columns.


def _label_width(width: int) -> int:
    return (width - PROBABILITY - LOSS - 2) * 9 // 20


def _line_label(ranking: Ranking) -> str:
    if not ranking.standings.going:
        return tr("a cut now takes none of these")
    if ranking.standings.kind == "prune":
        return tr("a prune now cuts the {count:,} below", count=ranking.standings.going)
    return tr("the finish now cuts the {count:,} below", count=ranking.standings.going)


def _explain_line(ranking: Ranking) -> str:
    if ranking.has_room_for_all:
        size = ranking.run.recipe.vocab_size
        return tr("All fit in {size:,} tokens. To watch pieces being cut, lower the vocab size on tab 4.", size=size)
    if (move := ranking.run.next_move) and move.kind == "em":
        return tr("EM comes before the next cut, and will move this line.")
    if ranking.standings.kind == "prune":
        return tr("A prune cuts the unused pieces, and those whose loss is least.")
    return tr("The finish cuts the least probable, down to the vocabulary's size.")


class PieceTable(PieceList):
    KEPT = ("cursor", "top", "containing", "_ranking")
    BINDINGS: ClassVar = [key("m", "to_line", translatable("Cut line"), translatable("Move to the cut line"))]
    _ranking: Ranking | None = None
    _is_to_centre = False

    def scene_changed(self) -> None:
        run, old, piece = self.scene.pruning, self._ranking, self._piece
        if wanted := self.run_to_list:
            self.send(RankPieces(wanted, self.containing))
        new, row = self.scene.latest(RankPieces) or (None, 0)
        self._ranking = new if new and run and new.run.seed is run.seed else None
        if (new := self._ranking) and new is not old:
            if old is None or (old.run.step, old.containing) != (new.run.step, new.containing) or new.containing:
                self.cursor, self._is_to_centre = row, True
            else:
                self._follow_if_rescued(new, piece)
            self.cursor = max(0, min(self.cursor, new.length - 1))
            self.on_cursor()
        self._show_titles()

    def _follow_if_rescued(self, ranking: Ranking, piece: bytes | None) -> None:
        """A pin lifts a piece from under the line to just over it."""
        for row in range(max(0, ranking.staying - len(ranking.run.recipe.pins)), ranking.staying):
            if self.piece_at(row) == piece:
                self.cursor, self._is_to_centre = row, True

    def _show_titles(self) -> None:
        ranking, title = self._ranking, tr("Pieces")
        if ranking and self.scene.run and ranking.run.step != self.scene.run.step:
            title = tr("Pieces, as at step {step}", step=ranking.run.step)
        elif ranking and ranking.containing:
            count = len(ranking.standings)
            title = tr_n("{count:,} piece holds that", "{count:,} pieces hold that", count)
        elif ranking:
            title = tr("Pieces, by loss") if ranking.standings.kind == "prune" else tr("Pieces, by probability")
        self.set_titles(title, tr("Enter Pin  x Ban  / Filter  m Line"))

    def depends_on(self) -> Hashable:
        return self._ranking, self._ranking or self.why_unlisted(), self.cursor, self._is_to_centre, self.screen.focused

    def length(self) -> int:
        return self._ranking.length if self._ranking else 0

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
        return self._ranking.run.vocabulary.data(entry.token) if isinstance(entry, Standing) else entry and entry.data

    def remark(self, index: int) -> str:
        assert self._ranking is not None
        run, entry = self._ranking.run, self._ranking.at(index)
        if entry is None:
            return _explain_line(self._ranking)
        return explain_fate(run, entry) if isinstance(entry, Fate) else explain_standing(run, entry)

    def heading(self, width: int) -> list[Line]:
        figures = flush_right(tr("prob."), PROBABILITY) + flush_right(tr("loss"), LOSS)
        titles = fit(tr("piece"), _label_width(width)) + figures + "  " + tr("without it")
        return [[Segment(titles, self.palette.faint)]]

    def _standing_row(self, ranking: Ranking, standing: Standing, width: int) -> Line:
        run, palette, label = ranking.run, self.palette, _label_width(width)
        if math.isfinite(standing.loss):
            loss = loss_in_bits(run, standing.loss)
        else:
            loss = tr("symbol") if standing.loss > 0 else tr("unused")
        style = palette.good if standing.pinned else None if standing.stays else palette.warning
        piece = ("*" if standing.pinned else "") + token_label(run.vocabulary.data(standing.token))
        return [
            Segment(fit(piece, label), style),
            Segment(flush_right(odds(standing.probability), PROBABILITY) + flush_right(loss, LOSS) + "  "),
            Segment(fit(fallback_label(run, standing), width - label - PROBABILITY - LOSS - 2), palette.faint),
        ]

    def row(self, index: int, width: int) -> Line:
        assert self._ranking is not None
        entry = self._ranking.at(index)
        if entry is None:
            return padded([Segment(f"── {_line_label(self._ranking)} " + "─" * width, self.palette.warning)], width)
        if isinstance(entry, Standing):
            return self._standing_row(self._ranking, entry, width)
        fate = tr("gone at step {step}: {reason}", step=entry.step, reason=reason_label(entry.reason))
        return [Segment(f"{fit(token_label(entry.data), _label_width(width))} {fate}", self.palette.faint)]

    def action_end(self, direction: int) -> None:
        """Home stops first at the best piece that is more than a symbol."""
        best = self._ranking.after_symbols() if self._ranking else 0
        if direction < 0 and self.cursor > best:
            self.action_move(best - self.cursor)
        else:
            super().action_end(direction)

    def action_to_line(self) -> None:
        if self._ranking:
            self._is_to_centre = True
            self.action_move(self._ranking.staying - self.cursor)
