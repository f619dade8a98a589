"""Arranges the Compare tab."""

from typing import ClassVar

from textual.app import ComposeResult
from textual.widget import Widget

from tokui.core.errors import TokuiError
from tokui.core.messages import translatable
from tokui.tokenizer.chat import chat_text, read_chat
from tokui.ui.tabs.compare.chat import Chat
from tokui.ui.tabs.compare.cuts import Cuts
from tokui.ui.tabs.compare.picker import Picker
from tokui.ui.tabs.compare.table import MetricsTable
from tokui.ui.widgets.dialogs import Prompt
from tokui.ui.widgets.fields import MAX_TEXT
from tokui.ui.widgets.keys import key
from tokui.ui.widgets.pane import Tab

TALL = 38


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
        self._cuts, self._table, self._chat = Cuts(classes="box"), MetricsTable(), Chat(classes="box")
        self._chat.display = False

    def compose(self) -> ComposeResult:
        self._cuts.set_titles("Cuts")
        yield from (self._cuts, self._table, self._chat)

    def first_focus(self) -> Widget:
        return self._chat if self._chat.display else self._table

    def on_resize(self) -> None:
        self._cuts.display = self._table.display = not self._chat.display or self.app.size.height >= TALL

    def action_chat(self) -> None:
        self._chat.display = not self._chat.display
        self.on_resize()
        self.screen.set_focus(self.first_focus())

    def action_add(self, name: str) -> None:
        self.explorer.comparing.add(name)

    async def action_pick(self) -> None:
        await Picker(self.action_add).show(self.app)

    def _load_chat(self, name: str) -> None:
        text = chat_text(read_chat(name.strip()))
        if len(text) > MAX_TEXT:
            raise TokuiError(f"That conversation is over {MAX_TEXT:,} characters. `tokui encode --chat` takes it.")
        self.explorer.tokenize.fill(text)
        if not self._chat.display:
            self.action_chat()

    async def action_load_chat(self) -> None:
        await Prompt("A file with a conversation. The first one counts.", self._load_chat, "samples/chat.jsonl").show(
            self.app
        )
