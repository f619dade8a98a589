"""Arranges the Train tab for Unigram."""

from typing import ClassVar

from textual.app import ComposeResult
from textual.containers import Horizontal, Vertical
from textual.widget import Widget
from textual.widgets import Input

from tokui.core.display import token_data, well_formed
from tokui.core.messages import tr, translatable
from tokui.ui.tabs.train.board import Board
from tokui.ui.tabs.train.timeline import Timeline
from tokui.ui.tabs.train.unigram.gone import GoneList
from tokui.ui.tabs.train.unigram.lists import PieceList
from tokui.ui.tabs.train.unigram.phases import PhaseList, PhasePlots
from tokui.ui.tabs.train.unigram.pieces import PieceTable
from tokui.ui.tabs.train.unigram.pins import PinList
from tokui.ui.widgets.keys import key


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
