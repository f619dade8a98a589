"""Choose a tokenizer to add."""

from itertools import islice
from typing import ClassVar

from textual import events
from textual.app import ComposeResult
from textual.containers import Vertical
from textual.content import Content
from textual.widgets import OptionList, Static

from tokui.core.messages import tr, translatable
from tokui.formats.fetching import HUB_EXAMPLES
from tokui.ui.state.requests.comparing import AddTokenizer
from tokui.ui.widgets.columns import widest
from tokui.ui.widgets.dialogs import Dialog
from tokui.ui.widgets.fields import Field
from tokui.ui.widgets.keys import key
from tokui.ui.widgets.pane import Requested

OFFERS = {
    "o200k_base": translatable("GPT-4o, GPT-5"),
    "cl100k_base": translatable("GPT-4"),
    "gpt2": translatable("GPT-2"),
    "wordpiece": translatable("train it here"),
    "unigram": translatable("train it here"),
    **dict(islice(HUB_EXAMPLES.items(), 3)),
}


def _row(name: str, has_cursor: bool) -> Content:
    """The mark shows the cursor where there are no colours."""
    mark = ">" if has_cursor else " "
    return Content.assemble(mark, name.ljust(widest(OFFERS) + 2), (tr(OFFERS[name]), "dim"))


class Picker(Dialog):
    """The field keeps the focus, so that a name can be typed at once."""

    BINDINGS: ClassVar = [key("up", "move(-1)", translatable("Up")), key("down", "move(1)", translatable("Down"))]

    def __init__(self) -> None:
        super().__init__()
        self._offers = OptionList(*(_row(name, has_cursor=False) for name in OFFERS), compact=True)
        self._offers.can_focus = False

    def compose(self) -> ComposeResult:
        with Vertical():
            yield self._offers
            yield Field("", tr("Or a folder, a tiktoken name, or org/name"), self._add)
            yield Static(Content(tr("↑ ↓ Choose    Enter Add    Esc Cancel")), classes="answers")

    @property
    def _cursor(self) -> int:
        return self._offers.highlighted or 0

    def action_move(self, by: int) -> None:
        self._offers.highlighted = self._cursor + by

    def on_option_list_option_highlighted(self) -> None:
        for index, name in enumerate(OFFERS):
            self._offers.replace_option_prompt_at_index(index, _row(name, has_cursor=index == self._cursor))

    def on_click(self, event: events.Click) -> None:
        if event.widget is self._offers and event.chain == 2:
            self._add("")

    def _add(self, typed: str) -> None:
        if self.is_active:
            self.dismiss()
            self.app.post_message(Requested(AddTokenizer(typed.strip() or list(OFFERS)[self._cursor])))
