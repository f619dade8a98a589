"""Arrange the Train tab for BPE and WordPiece."""

from typing import ClassVar

from textual.app import ComposeResult
from textual.containers import Horizontal, Vertical
from textual.widget import Widget
from textual.widgets import Input

from tokui.core.i18n import tr, translatable
from tokui.ui.state.features.playback import CandidatesRequest
from tokui.ui.tabs.train.board import Board, Timeline
from tokui.ui.tabs.train.curves import Sizes
from tokui.ui.tabs.train.languages import CostBars
from tokui.ui.tabs.train.merges import ChoiceList, MergesPane
from tokui.ui.tabs.train.pairs import PairsPane
from tokui.ui.widgets.contexts import Contexts
from tokui.ui.widgets.keys import key


class TrainTab(Board):
    KEY_SECTIONS: ClassVar = {
        translatable("Train"): (PairsPane,),
        translatable("Train: merges"): (MergesPane,),
        translatable("Train: picks and bans"): (ChoiceList,),
    }
    BINDINGS: ClassVar = [
        key("slash", "filter", translatable("Filter"), translatable("Find pairs by their text"), show=True),
        key(
            "j",
            "jump",
            translatable("Jump"),
            translatable("Scroll the text to where the pair or token next stands"),
            show=True,
        ),
        key("c", "view('contexts')", translatable("Contexts"), translatable("Show its commonest surroundings")),
        key("s", "view('sizes')", translatable("Sizes"), translatable("Show compression against vocabulary size")),
        key("l", "view('choices')", translatable("Picks and bans"), translatable("List the picks and bans")),
    ]

    _arranged_for: object = None

    def __init__(self) -> None:
        self._pairs, self._sizes = PairsPane(classes="box"), Sizes(classes="box")
        super().__init__(self._pairs, self._sizes, tr("Pairs that hold.."))
        self._merges = MergesPane(classes="box")
        self._contexts = Contexts(classes="box")
        self._choices = ChoiceList(classes="box")
        self._side = Vertical(self._contexts, self._choices, id="side")
        self._bars = CostBars(classes="box")
        self._middle = Vertical(self._bars, self._text)
        tables = Vertical(self._filter, self._pairs, self._merges, id="tables")
        self._upper = Horizontal(tables, self._middle, self._side)

    def compose(self) -> ComposeResult:
        self._pairs.set_titles(tr("Next pair"), tr("Enter Merge  x Ban  / Filter"))
        self._merges.set_titles(tr("Merges, with id and count"))
        self._arrange()
        yield from (self._upper, self._sizes, Timeline())

    def scene_changed(self) -> None:
        languages = self.scene.run and self.scene.run.languages
        if (arranged_for := (bool(languages), self.scene.bookmark is None)) != self._arranged_for:
            self._arranged_for = arranged_for
            self._arrange()
        if languages and languages.turn is not None:
            title = tr("Next pair, in {language}", language=languages.names[languages.turn])
        else:
            title = tr("Next pair")
        self._pairs.set_titles(title, tr("Enter Merge  x Ban  / Filter"))

    def _arrange_upper(self, wide: bool, tall: bool) -> None:
        self._contexts.display = wide or self._view == "contexts"
        self._choices.display = wide or self._view == "choices"
        self._side.display = self._contexts.display or self._choices.display
        self._middle.display = wide or not self._side.display
        self._bars.display = bool(self.scene.run and self.scene.run.languages)
        is_crowded = self._bars.display and self.scene.bookmark is not None and not tall
        self._text.display = self._middle.display and not is_crowded
        offers = [tr("j Jump")] if wide else [tr("c Contexts"), tr("l Picks")]
        if not tall:
            offers.append(tr("s Sizes"))
        self._text.offer("  ".join(offers))
        self._contexts.set_titles(tr("Contexts"), "" if wide else tr("c Text"))
        self._choices.set_titles(tr("Picks and bans"), None if wide else tr("Enter Take back  l Text"))
        self._sizes.set_titles(tr("Vocabulary size"), "" if tall else tr("s Back"))

    def _focus_for_view(self) -> Widget | None:
        if self._view == "choices":
            return self._choices
        return (
            None if self.screen.focused in (self._pairs, self._merges) and self._upper.display else self.first_focus()
        )

    def on_input_changed(self, event: Input.Changed) -> None:
        if event.value != self.scene.candidate_filter:
            self._pairs.cursor = 0
            self.send(CandidatesRequest(self.scene.candidates_wanted, event.value))
