"""Arrange the Train tab for Unigram, and list the pins and bans that steered it."""

from typing import ClassVar

from rich.segment import Segment
from textual.app import ComposeResult
from textual.containers import Horizontal, Vertical
from textual.widget import Widget
from textual.widgets import Input

from tokui.core.errors import TokuiError
from tokui.core.i18n import tr, translatable
from tokui.core.text import token_data, token_label, visible, well_formed
from tokui.ui.state.features.picks_and_bans import UnpinRequest, WithdrawalRequest
from tokui.ui.tabs.train.board import Board, Timeline
from tokui.ui.tabs.train.unigram.phases import PhaseList, PhasePlots
from tokui.ui.tabs.train.unigram.pieces import GoneList, PieceList, PieceTable
from tokui.ui.widgets.keys import key
from tokui.ui.widgets.line_panes import ListPane
from tokui.ui.widgets.lines import Line, fit, widest


class PinList(ListPane):
    BINDINGS: ClassVar = [
        key("enter,x,delete", "choose", translatable("Take back"), translatable("Take this pin or ban back"), show=True)
    ]

    @property
    def _choices(self) -> list[tuple[str, UnpinRequest | WithdrawalRequest]]:
        """Each pin and banned pattern has a label, and the request that takes it back."""
        run = self.scene.pruning
        if run is None:
            return []
        return [
            *((token_label(data), UnpinRequest(data)) for data in map(token_data, run.recipe.pins)),
            *((visible(f"re:{pattern}"), WithdrawalRequest(pattern)) for pattern in run.recipe.ban_regex),
        ]

    def _choice(self, index: int) -> tuple[str, UnpinRequest | WithdrawalRequest]:
        """Banned tokens come last and may be thousands, so each is made only when it is asked for."""
        if index < len(choices := self._choices):
            return choices[index]
        data = self.scene.require_run().bans[index - len(choices)]
        return token_label(data), WithdrawalRequest(data)

    def length(self) -> int:
        return len(self._choices) + (len(self.scene.pruning.bans) if self.scene.pruning else 0)

    def when_empty(self) -> str:
        return tr("None yet. Enter on a piece pins it, so that no cut takes it; x bans it.")

    def row(self, index: int, width: int) -> Line:
        (label, request), palette = self._choice(index), self.palette
        kind, style = (tr("pin"), palette.good) if isinstance(request, UnpinRequest) else (tr("ban"), palette.warning)
        indent = widest((tr("pin"), tr("ban"))) + 1
        return [Segment(fit(kind, indent), style), Segment(fit(label, width - indent))]

    async def action_choose(self) -> None:
        if not self.length():
            raise TokuiError(tr("There is no pin or ban to take back."))
        self.send(self._choice(min(self.cursor, self.length() - 1))[1])


class UnigramTab(Board):
    KEY_SECTIONS: ClassVar = {
        translatable("Train: Unigram"): (PieceList, PieceTable),
        translatable("Train: Unigram's phases"): (PhaseList,),
        translatable("Train: pins and bans"): (PinList,),
    }
    BINDINGS: ClassVar = [
        key("slash", "filter", translatable("Filter"), translatable("Find pieces by their text, gone ones too")),
        key("j", "jump", translatable("Jump"), translatable("Scroll the text to where the piece next stands")),
        key("c", "view('gone')", translatable("Gone"), translatable("List the pieces that were cut, and why")),
        key("s", "view('sizes')", translatable("Plots"), translatable("Plot the size and the likelihood by step")),
        key("l", "view('pins')", translatable("Pins and bans"), translatable("List the pins and bans")),
    ]

    def __init__(self) -> None:
        self._pieces, self._curves = PieceTable(classes="box"), PhasePlots(classes="box")
        super().__init__(self._pieces, self._curves, tr("Pieces that hold.."))
        self._phases = PhaseList(classes="box")
        self._gone = GoneList(classes="box")
        self._pins = PinList(classes="box")
        self._middle = Vertical(self._phases, self._text)
        self._side = Vertical(self._gone, self._pins, id="aside")
        self._upper = Horizontal(Vertical(self._filter, self._pieces, id="pieces"), self._middle, self._side)

    def compose(self) -> ComposeResult:
        self._arrange()
        yield from (self._upper, self._curves, Timeline())

    def _arrange_upper(self, wide: bool, tall: bool) -> None:
        self._gone.display = wide or self._view == "gone"
        self._pins.display = wide or self._view == "pins"
        self._side.display = self._gone.display or self._pins.display
        self._middle.display = wide or not self._side.display
        self._text.offer(tr("j Jump") if wide else tr("j Jump  c Gone  l Pins"))
        self._phases.set_titles(tr("Phases"), None if tall else tr("Enter Go there  s Plots"))
        self._gone.set_titles(tr("Gone, the latest first"), tr("Enter Pin") if wide else tr("Enter Pin  c Text"))
        self._pins.set_titles(tr("Pins and bans"), None if wide else tr("Enter Take back  l Text"))
        self._curves.set_titles(tr("By step"), "" if tall else tr("s Back"))

    def _focus_for_view(self) -> Widget:
        return {"gone": self._gone, "pins": self._pins}.get(self._view) or self.first_focus()

    def on_input_changed(self, event: Input.Changed) -> None:
        for pane in (self._pieces, self._gone):
            pane.filter_by(token_data(well_formed(event.value)))
