"""Arranges the Vocabulary tab: every token, and the story of the one under the cursor."""

from typing import ClassVar

from textual.app import ComposeResult
from textual.containers import Horizontal, Vertical

from tokui.core.display import token_text
from tokui.core.messages import tr, translatable
from tokui.ui.state.requests.general import Copy
from tokui.ui.tabs.vocabulary.contexts import TokenContexts
from tokui.ui.tabs.vocabulary.tokens import TokenList
from tokui.ui.tabs.vocabulary.tree import MergeTree
from tokui.ui.widgets.fields import Field
from tokui.ui.widgets.keys import key
from tokui.ui.widgets.pane import Tab


class VocabularyTab(Tab):
    KEY_SECTIONS: ClassVar = {translatable("Vocabulary"): (TokenList,)}
    BINDINGS: ClassVar = [
        key(
            "slash",
            "filter",
            translatable("Filter"),
            translatable("Find tokens by text, id, re:PATTERN or script:NAME"),
            show=True,
        )
    ]

    def __init__(self) -> None:
        super().__init__()
        self._list = TokenList(classes="box")
        self._filter = Field("", tr("/ text, id, re:PATTERN or script:han"), self._leave_filter)

    def compose(self) -> ComposeResult:
        with Horizontal():
            yield Vertical(self._filter, self._list, id="tokens")
            yield Vertical(MergeTree(classes="box"), TokenContexts(classes="box"), id="story")

    def action_filter(self) -> None:
        self.screen.set_focus(self._filter)

    def on_input_changed(self) -> None:
        self._list.filter_by(self._filter.value)

    def _leave_filter(self, text: str) -> None:
        self._list.filter_by(text)  # The field's own message may come after the next key.
        self.screen.set_focus(self._list)

    def escape(self) -> None:
        self._filter.value = ""
        self._list.filter_by("")

    def copy(self) -> bool:
        entry = self._list.chosen()
        if entry is None:
            return False
        text = token_text(entry.catalogue.data(entry.token))
        self.send(Copy(text, tr("Sent the token to the terminal's clipboard.")))
        return True
