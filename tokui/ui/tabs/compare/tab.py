"""Arrange the Compare tab, and offer the tokenizers that can be added to it."""

from itertools import islice
from typing import ClassVar

from textual import events
from textual.app import ComposeResult
from textual.containers import Vertical
from textual.content import Content
from textual.widget import Widget
from textual.widgets import OptionList, Static

from tokui.core.i18n import tr, translatable
from tokui.formats.hub import HUB_EXAMPLES
from tokui.tasks.compare import sources_of
from tokui.tokenizer.recipe import ALGORITHMS
from tokui.ui.state.features.compare import ChatFileRequest, ChatViewRequest, NewTokenizerRequest
from tokui.ui.state.features.general import ids_copy
from tokui.ui.tabs.compare.chat import ChatPane
from tokui.ui.tabs.compare.cuts import Cuts
from tokui.ui.tabs.compare.matrix import CostTable
from tokui.ui.tabs.compare.table import MetricsTable
from tokui.ui.widgets.dialogs import Dialog, Prompt
from tokui.ui.widgets.fields import MAX_TEXT, InputField
from tokui.ui.widgets.keys import key
from tokui.ui.widgets.lines import widest
from tokui.ui.widgets.pane import RequestMessage, Tab

OFFERS = {
    "o200k_base": translatable("GPT-4o, GPT-5"),
    "cl100k_base": translatable("GPT-4"),
    "gpt2": translatable("GPT-2"),
    "wordpiece": translatable("train it here"),
    "unigram": translatable("train it here"),
    **dict(islice(HUB_EXAMPLES.items(), 3)),
}

TALL = 38
SAMPLE_CHAT = "samples/chat.jsonl"


def _row(name: str, has_cursor: bool) -> Content:
    """The mark shows the cursor where there are no colours."""
    mark = ">" if has_cursor else " "
    return Content.assemble(mark, name.ljust(widest(OFFERS) + 2), (tr(OFFERS[name]), "dim"))


class TokenizerPicker(Dialog):
    """The field keeps the focus, so that a name can be typed at once."""

    BINDINGS: ClassVar = [key("up", "move(-1)", translatable("Up")), key("down", "move(1)", translatable("Down"))]

    def __init__(self, can_train: bool) -> None:
        super().__init__()
        self._names = [name for name in OFFERS if can_train or name not in ALGORITHMS]
        self._offers = OptionList(*(_row(name, has_cursor=False) for name in self._names), compact=True)
        self._offers.can_focus = False

    def compose(self) -> ComposeResult:
        with Vertical():
            yield self._offers
            yield InputField("", tr("Or a folder, a tiktoken name, or org/name"), self._add)
            yield Static(Content(tr("↑ ↓ Choose    Enter Add    Esc Cancel")), classes="answers")

    @property
    def _cursor(self) -> int:
        return self._offers.highlighted or 0

    def action_move(self, by: int) -> None:
        self._offers.highlighted = self._cursor + by

    def on_option_list_option_highlighted(self) -> None:
        for index, name in enumerate(self._names):
            self._offers.replace_option_prompt_at_index(index, _row(name, has_cursor=index == self._cursor))

    def on_click(self, event: events.Click) -> None:
        if event.widget is self._offers and event.chain == 2:
            self._add("")

    def _add(self, typed: str) -> None:
        if self.is_active:
            self.dismiss()
            self.app.post_message(RequestMessage(NewTokenizerRequest(typed.strip() or self._names[self._cursor])))


class CompareTab(Tab):
    KEY_SECTIONS: ClassVar = {
        translatable("Compare"): (MetricsTable,),
        translatable("Compare: several texts"): (CostTable,),
    }
    KEPT = ("_view",)
    BINDINGS: ClassVar = [
        key("a", "pick", translatable("Add"), translatable("Add a tokenizer to the comparison")),
        key(
            "W",
            "add('wordpiece')",
            translatable("WordPiece"),
            translatable("Train WordPiece on this corpus, and add it"),
        ),
        key("U", "add('unigram')", translatable("Unigram"), translatable("Train Unigram on this corpus, and add it")),
        key(
            "c",
            "chat",
            translatable("Chat"),
            translatable("Show the typed text as a conversation, through the chat template"),
        ),
        key("m", "measures", translatable("Measures"), translatable("Show other measures, or the matrix of texts")),
        key("l", "load_chat", translatable("Load"), translatable("Load a conversation from a file")),
    ]
    FOOTER = ("i", "a", "v", "right", "r", "c", "w", "y")
    NEEDS_RUN = ("add('wordpiece')", "add('unigram')", "measures")

    def __init__(self) -> None:
        super().__init__()
        self._cuts = Cuts(classes="box")
        self._table = MetricsTable(classes="box")
        self._matrix = CostTable(classes="box")
        self._matrix.display = False
        self._view = "matrix"
        """It is matrix, usual or all. With only one text, the usual measures stand in for the matrix."""
        self._chat = ChatPane(classes="box")
        self._chat.display = False

    def compose(self) -> ComposeResult:
        yield from (self._cuts, self._table, self._matrix, self._chat)

    @property
    def _shows_matrix(self) -> bool:
        return self._view == "matrix" and len(sources_of(self.scene.run)) > 1

    def action_measures(self) -> None:
        self._view = "usual" if self._shows_matrix else "matrix" if self._view == "all" else "all"
        self.on_resize()
        self.screen.set_focus(self.first_focus())
        self._table.redraw()

    def first_focus(self) -> Widget:
        return self._chat if self._chat.display else self._matrix if self._shows_matrix else self._table

    def scene_changed(self) -> None:
        hidden_table = self._table if self._shows_matrix else self._matrix
        has_switched = self._chat.display != self.scene.shows_chat or self.screen.focused is hidden_table
        self._chat.display = self.scene.shows_chat
        self.on_resize()
        if has_switched:
            self.screen.set_focus(self.first_focus())

    def on_resize(self) -> None:
        has_room = not self._chat.display or self.app.size.height >= TALL
        self._table.display = has_room and not self._shows_matrix
        self._matrix.display = has_room and self._shows_matrix
        self._table.has_all_measures = self._view == "all"
        self._cuts.display = has_room and not self.scene.shows_text_alone

    def copy(self) -> bool:
        if self._chat.display:
            self.send(ids_copy(self._chat.ids()))
        return self._chat.display

    def action_chat(self) -> None:
        self.send(ChatViewRequest())

    def action_add(self, name: str) -> None:
        self.send(NewTokenizerRequest(name))

    async def action_pick(self) -> None:
        await TokenizerPicker(can_train=self.scene.run is not None).show(self.app)

    async def action_load_chat(self) -> None:
        question = tr("A file with a conversation. The first one counts.")
        await Prompt(question, lambda name: ChatFileRequest(name.strip(), MAX_TEXT), SAMPLE_CHAT).show(self.app)
