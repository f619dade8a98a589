"""Choose a format to convert to, and see why one would be refused."""

from pathlib import Path
from typing import ClassVar

from textual import events
from textual.app import ComposeResult
from textual.containers import Vertical
from textual.content import Content
from textual.widgets import OptionList, Static

from tokui.core.messages import listed, sentences, tr, translatable
from tokui.formats.format import Target
from tokui.formats.registry import TARGETS
from tokui.tokenizer.value import Tokenizer
from tokui.ui.state.requests.exporting import ConvertTokenizer
from tokui.ui.widgets.columns import widest
from tokui.ui.widgets.dialogs import Dialog
from tokui.ui.widgets.keys import key
from tokui.ui.widgets.pane import Requested
from tokui.ui.widgets.prose import Prose

OFFERS = tuple(TARGETS.values())


class FormatPicker(Dialog):
    BINDINGS: ClassVar = [
        key("up", "move(-1)", translatable("Up")),
        key("down", "move(1)", translatable("Down")),
        key("enter", "convert", translatable("Write")),
    ]

    def __init__(self, folder: Path, tokenizer: Tokenizer) -> None:
        super().__init__()
        self._folder, self._tokenizer = folder, tokenizer
        self._offers = OptionList(*(self._row(target, has_cursor=False) for target in OFFERS), compact=True)
        self._offers.can_focus = False
        self._about = Prose(id="about-format")

    def compose(self) -> ComposeResult:
        with Vertical():
            yield self._offers
            yield self._about
            yield Static(Content(tr("↑ ↓ Choose    Enter Write    Esc Cancel")), classes="answers")

    @property
    def _chosen(self) -> Target:
        return OFFERS[self._offers.highlighted or 0]

    def _row(self, target: Target, has_cursor: bool) -> Content:
        """The mark shows the cursor where there are no colours."""
        if target.refusal(self._tokenizer):
            verdict = tr("does not suit {program}", program=target.consumer)
        else:
            verdict = tr("for {program}", program=target.consumer)
        return Content.assemble(">" if has_cursor else " ", target.name.ljust(widest(TARGETS) + 2), (verdict, "dim"))

    def action_move(self, by: int) -> None:
        self._offers.highlighted = (self._offers.highlighted or 0) + by

    def on_option_list_option_highlighted(self) -> None:
        chosen = self._chosen
        for index, target in enumerate(OFFERS):
            self._offers.replace_option_prompt_at_index(index, self._row(target, has_cursor=target is chosen))
        if reason := chosen.refusal(self._tokenizer):
            self._about.say(sentences(reason, tr(chosen.remedy)), "$warning")
        else:
            self._about.say(tr("Writes {files}.", files=listed(chosen.files)))

    def on_click(self, event: events.Click) -> None:
        if event.widget is self._offers and event.chain == 2:
            self.action_convert()

    def action_convert(self) -> None:
        if self.is_active and self._chosen.refusal(self._tokenizer) is None:
            self.dismiss()
            self.app.post_message(Requested(ConvertTokenizer(self._folder, self._chosen.name)))
