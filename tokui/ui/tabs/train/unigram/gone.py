"""The pieces that Unigram has dropped, and why."""

from collections.abc import Hashable
from typing import NamedTuple

from rich.cells import cell_len
from rich.segment import Segment

from tokui.analysis.standing import explain_fate, reason_label
from tokui.core.display import token_label
from tokui.core.messages import tr
from tokui.core.progress import Monitor
from tokui.training.unigram.phases import Reason
from tokui.training.unigram.snapshot import Fate, UnigramSnapshot
from tokui.ui.state.requests.general import Lookup
from tokui.ui.tabs.train.unigram.lists import PieceList
from tokui.ui.widgets.columns import flush_right, widest
from tokui.ui.widgets.lines import Line, fit

FIRST_WANTED = 200


def gone_holding(run: UnigramSnapshot, containing: bytes, limit: int) -> list[Fate]:
    """The piece that is this very text comes first, however long ago it went."""
    exact = run.fate_of(containing) if containing else None
    others = [fate for fate in run.gone(limit, containing) if fate != exact]
    return [exact, *others] if exact else others


class Gone(NamedTuple):
    run: UnigramSnapshot
    containing: bytes
    fates: list[Fate]


class ListGone(Lookup[Gone]):
    run: UnigramSnapshot
    containing: bytes
    wanted: int

    def find(self, monitor: Monitor) -> Gone:
        return Gone(self.run, self.containing, gone_holding(self.run, self.containing, self.wanted))


class GoneList(PieceList):
    _gone: Gone | None = None
    _wanted = FIRST_WANTED

    def _ask(self) -> None:
        if run := self.run_to_list:
            self.send(ListGone(run, self.containing, self._wanted))

    def scene_changed(self) -> None:
        old, self._gone = self._gone, self.scene.latest(ListGone) if self.scene.pruning else None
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
        if self._wanted <= min(self.length(), self.cursor + self.size.height):
            self._wanted *= 2
            self._ask()

    def piece_at(self, index: int) -> bytes:
        assert self._gone is not None
        return self._gone.fates[index].data

    def remark(self, index: int) -> str:
        assert self._gone is not None
        return explain_fate(self._gone.run, self._gone.fates[index])

    def _cells(self, piece: str, step: str, why: str, width: int) -> tuple[str, str]:
        figures = flush_right(step, cell_len(tr("step")) + 1) + "  " + fit(why, widest(map(reason_label, Reason)))
        return fit(piece, width - cell_len(figures)), figures

    def heading(self, width: int) -> list[Line]:
        return [[Segment("".join(self._cells(tr("piece"), tr("step"), tr("why"), width)), self.palette.faint)]]

    def row(self, index: int, width: int) -> Line:
        assert self._gone is not None
        fate = self._gone.fates[index]
        piece, figures = self._cells(token_label(fate.data), str(fate.step), reason_label(fate.reason), width)
        return [Segment(piece), Segment(figures, self.palette.faint)]
