"""Arranges the Compare tab."""

from typing import ClassVar

from textual.app import ComposeResult
from textual.widget import Widget

from tokui.core.messages import tr, translatable
from tokui.ui.state.requests.comparing import AddTokenizer, LoadChat, ToggleChat
from tokui.ui.tabs.compare.chat import Chat
from tokui.ui.tabs.compare.cuts import Cuts
from tokui.ui.tabs.compare.picker import Picker
from tokui.ui.tabs.compare.table import MetricsTable
from tokui.ui.widgets.dialogs import Prompt
from tokui.ui.widgets.fields import MAX_TEXT
from tokui.ui.widgets.keys import key
from tokui.ui.widgets.pane import Tab

TALL = 38
SAMPLE_CHAT = "samples/chat.jsonl"


class CompareTab(Tab):
    KEY_SECTIONS: ClassVar = {translatable("Compare"): (MetricsTable,)}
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
        key("l", "load_chat", translatable("Load"), translatable("Load a conversation from a file")),
    ]

    def __init__(self) -> None:
        super().__init__()
        self._cuts = Cuts(classes="box")
        self._table = MetricsTable(classes="box")
        self._chat = Chat(classes="box")
        self._chat.display = False

    def compose(self) -> ComposeResult:
        yield from (self._cuts, self._table, self._chat)

    def first_focus(self) -> Widget:
        return self._chat if self._chat.display else self._table

    def scene_changed(self) -> None:
        if self._chat.display != self.scene.shows_chat:
            self._chat.display = self.scene.shows_chat
            self.on_resize()
            self.screen.set_focus(self.first_focus())

    def on_resize(self) -> None:
        has_room = not self._chat.display or self.app.size.height >= TALL
        self._cuts.display = self._table.display = has_room

    def action_chat(self) -> None:
        self.send(ToggleChat())

    def action_add(self, name: str) -> None:
        self.send(AddTokenizer(name))

    async def action_pick(self) -> None:
        await Picker().show(self.app)

    async def action_load_chat(self) -> None:
        question = tr("A file with a conversation. The first one counts.")
        await Prompt(question, lambda name: LoadChat(name.strip(), MAX_TEXT), SAMPLE_CHAT).show(self.app)
