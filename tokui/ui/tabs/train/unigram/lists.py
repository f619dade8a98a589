"""What the table of pieces and the list of the gone have in common."""

from typing import ClassVar

from tokui.analysis.standing import id_of_piece
from tokui.core.display import token_data
from tokui.core.errors import TokuiError
from tokui.core.messages import tr, translatable
from tokui.tokenizer.spelling import spelling_of
from tokui.training.trainer import NO_CORPUS
from tokui.training.unigram.snapshot import UnigramSnapshot
from tokui.ui.state.requests.browsing import PointAt
from tokui.ui.state.requests.steering import Ban, Pin, Unpin
from tokui.ui.state.scene import NO_RUN
from tokui.ui.widgets.keys import key
from tokui.ui.widgets.line_panes import ListPane
from tokui.ui.widgets.lines import Line, paragraph

NARROW = 40


class PieceList(ListPane):
    """Its rows come from another thread and may be a step behind, so a piece is known by its text, never its id."""

    BINDINGS: ClassVar = [
        key("enter", "choose", translatable("Pin"), translatable("Pin this piece, even a gone one, or unpin it")),
        key("x", "ban", translatable("Ban"), translatable("Ban this piece, and train again without it")),
    ]
    containing = b""

    def piece_at(self, index: int) -> bytes | None:
        return None

    def remark(self, index: int) -> str:
        """What stands under the rows while the cursor is on this one."""
        return ""

    @property
    def run_to_list(self) -> UnigramSnapshot | None:
        """None during long work, which the listing would slow down."""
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
        return [*rows, *gap, *paragraph(self.remark(self.cursor), width, self.palette.accent)]

    @property
    def _piece(self) -> bytes | None:
        return self.piece_at(min(self.cursor, self.length() - 1)) if self.length() else None

    def on_cursor(self) -> None:
        run, data = self.scene.pruning, self._piece
        token = id_of_piece(run, data) if run and data else None
        self.send(PointAt(() if token is None else (token,)))

    def _require_piece(self) -> bytes:
        if (data := self._piece) is None:
            raise TokuiError(tr("Put the cursor on a piece first."))
        return data

    async def action_choose(self) -> None:
        run, data = self.scene.require_run(), self._require_piece()
        if data in map(token_data, run.recipe.pins):
            self.send(Unpin(data))
        elif len(spelling_of(data, run.vocabulary.listed.spelling)) == 1:
            raise TokuiError(tr("A single symbol needs no pin: it always stays."))
        else:
            self.send(Pin(data))

    def action_ban(self) -> None:
        self.send(Ban(self._require_piece()))
