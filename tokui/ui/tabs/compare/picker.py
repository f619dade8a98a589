"""Choose a tokenizer to add."""

from collections.abc import Callable
from itertools import islice
from typing import ClassVar

from rich.segment import Segment
from textual.app import ComposeResult
from textual.containers import Vertical
from textual.widgets import Static

from tokui.core.messages import translatable
from tokui.formats.fetching import HUB_EXAMPLES
from tokui.ui.widgets.dialogs import Dialog
from tokui.ui.widgets.fields import Field
from tokui.ui.widgets.keys import key
from tokui.ui.widgets.line_panes import ListPane
from tokui.ui.widgets.lines import Line

OFFERS = {
    "o200k_base": "GPT-4o, GPT-5",
    "cl100k_base": "GPT-4",
    "gpt2": "GPT-2",
    "wordpiece": "train it here",
    "unigram": "train it here",
    **dict(islice(HUB_EXAMPLES.items(), 3)),
}


class Offers(ListPane, can_focus=False):
    def __init__(self, add: Callable[[str], None]) -> None:
        super().__init__()
        self._add = add

    def length(self) -> int:
        return len(OFFERS)

    def row(self, index: int, width: int) -> Line:
        name, about = list(OFFERS.items())[index]
        return [Segment(f"{name:{max(map(len, OFFERS))}}  "), Segment(about, self.palette.faint)]

    async def action_choose(self) -> None:
        self._add(list(OFFERS)[self.cursor])


class Picker(Dialog):
    BINDINGS: ClassVar = [key("up", "move(-1)", translatable("Up")), key("down", "move(1)", translatable("Down"))]

    def __init__(self, add: Callable[[str], None]) -> None:
        super().__init__()
        self._add, self._offers = add, Offers(self._answer)

    def compose(self) -> ComposeResult:
        with Vertical():
            yield self._offers
            yield Field("", "Or a folder, a tiktoken name, or org/name", self._answer)
            yield Static("↑ ↓ Choose    Enter Add    Esc Cancel", classes="answers")

    def action_move(self, by: int) -> None:
        self._offers.action_move(by)

    def _answer(self, name: str) -> None:
        self.action_close()
        self._add(name.strip() or list(OFFERS)[self._offers.cursor])
