"""Arranges the Train tab. What does not fit a small terminal is one key away."""

from typing import ClassVar

from textual.app import ComposeResult
from textual.containers import Horizontal, Vertical
from textual.widget import Widget
from textual.widgets import Input

from tokui.core.messages import tr, translatable
from tokui.ui.state.requests.browsing import Jump
from tokui.ui.state.requests.stepping import ListCandidates
from tokui.ui.tabs.train.merges import ChoiceList, MergeList
from tokui.ui.tabs.train.pairs import PairTable
from tokui.ui.tabs.train.sizes import Sizes
from tokui.ui.tabs.train.text import CorpusText
from tokui.ui.tabs.train.timeline import Timeline
from tokui.ui.widgets.contexts import Contexts
from tokui.ui.widgets.fields import Field
from tokui.ui.widgets.keys import key
from tokui.ui.widgets.pane import Tab

WIDE, TALL = 130, 38


class TrainTab(Tab):
    KEY_SECTIONS: ClassVar = {
        translatable("Train"): (PairTable,),
        translatable("Train: merges"): (MergeList,),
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

    def __init__(self) -> None:
        super().__init__()
        self._view = "text"
        self._filter = Field("", tr("Pairs that hold.."), lambda _: self.screen.set_focus(self._pairs))
        self._pairs = PairTable(classes="box")
        self._merges = MergeList(classes="box")
        self._text = CorpusText(classes="box")
        self._contexts = Contexts(classes="box")
        self._choices = ChoiceList(classes="box")
        self._sizes = Sizes(classes="box")
        self._side = Vertical(self._contexts, self._choices, id="side")
        self._upper = Horizontal(Vertical(self._filter, self._pairs, self._merges, id="tables"), self._text, self._side)
        self._filter.display = False

    def compose(self) -> ComposeResult:
        self._pairs.set_titles(tr("Next pair"), tr("Enter Merge  x Ban  / Filter"))
        self._merges.set_titles(tr("Merges, with id and count"))
        self._arrange()
        yield from (self._upper, self._sizes, Timeline())

    def _arrange(self) -> None:
        wide, tall, view = self.app.size.width >= WIDE, self.app.size.height >= TALL, self._view
        self._sizes.display = tall or view == "sizes"
        self._upper.display = tall or view != "sizes"
        self._contexts.display = wide or view == "contexts"
        self._choices.display = wide or view == "choices"
        self._side.display = self._contexts.display or self._choices.display
        self._text.display = wide or not self._side.display
        self._sizes.styles.height = 11 if tall else "1fr"
        self._sizes.can_focus = not self._upper.display
        self._offer_keys(wide, tall)

    def _offer_keys(self, wide: bool, tall: bool) -> None:
        """Those that bring up what is not in view."""
        offers = [tr("j Jump")] if wide else [tr("c Contexts"), tr("l Picks")]
        if not tall:
            offers.append(tr("s Sizes"))
        self._text.offer("  ".join(offers))
        self._contexts.set_titles(tr("Contexts"), "" if wide else tr("c Text"))
        self._choices.set_titles(tr("Picks and bans"), None if wide else tr("Enter Take back  l Text"))
        self._sizes.set_titles(tr("Vocabulary size"), "" if tall else tr("s Back"))

    def on_resize(self) -> None:
        self._arrange()

    def first_focus(self) -> Widget:
        return self._pairs if self._upper.display else self._sizes

    def action_view(self, view: str) -> None:
        self._view = "text" if view == self._view else view
        self._arrange()
        focused = self.screen.focused
        if self._view == "choices":
            self.screen.set_focus(self._choices)
        elif focused not in (self._pairs, self._merges) or not self._upper.display:
            self.screen.set_focus(self.first_focus())

    def action_jump(self) -> None:
        self.send(Jump())
        if not self._text.in_view:
            self.action_view("text")

    def action_filter(self) -> None:
        if not self._upper.display:
            self.action_view("text")
        self._filter.display = True
        self.screen.set_focus(self._filter)

    def on_input_changed(self, event: Input.Changed) -> None:
        if event.value != self.scene.candidate_filter:
            self._pairs.cursor = 0
            self.send(ListCandidates(self.scene.candidates_wanted, event.value))

    def escape(self) -> None:
        self._filter.value = ""
        self._filter.display = False
