"""Arranges the Export tab: where the files go, and what came of writing them."""

import os
from pathlib import Path
from typing import ClassVar

from textual.app import ComposeResult
from textual.containers import Horizontal
from textual.content import Content
from textual.widgets import Label

from tokui.core.errors import TokuiError
from tokui.core.messages import tr, translatable
from tokui.ui.state.requests.exporting import ExportTokenizer, WriteDataBy
from tokui.ui.state.requests.general import Copy
from tokui.ui.tabs.export.formats import FormatPicker
from tokui.ui.tabs.export.outcome import Outcome
from tokui.ui.widgets.dialogs import Prompt
from tokui.ui.widgets.fields import Field
from tokui.ui.widgets.keys import key
from tokui.ui.widgets.pane import Tab

FIRST_FOLDER = "out"


class ExportTab(Tab):
    BINDINGS: ClassVar = [
        key("enter", "export", translatable("Export"), translatable("Write the tokenizer as it is at this step")),
        key(
            "a",
            "export(True)",
            translatable("With data"),
            translatable("Write the tokenizer, and the corpus as train.bin and val.bin"),
        ),
        key(
            "m",
            "export_with_model",
            translatable("With model"),
            translatable("Write the tokenizer, and its base's model with the new rows"),
        ),
        key(
            "f",
            "ask_format",
            translatable("Format"),
            translatable("Write one format alone, such as GGUF for llama.cpp"),
        ),
        key(
            "c",
            "ask_tokenizer",
            translatable("Data"),
            translatable("Write train.bin and val.bin by characters, or with another tokenizer"),
        ),
    ]

    def __init__(self) -> None:
        super().__init__()
        self._field = Field(FIRST_FOLDER, tr("The folder to write in"), lambda _: self.action_export())
        self._outcome = Outcome(FIRST_FOLDER)

    def compose(self) -> ComposeResult:
        label = Content(tr("Folder")).pad(1, 1)
        yield Horizontal(Label(label), self._field, classes="labelled")
        yield self._outcome

    def check_action(self, action: str, parameters: tuple[object, ...]) -> bool:
        return self.screen.focused is not self._field  # The field first takes the keys that are on their way to it.

    def on_input_changed(self) -> None:
        self._outcome.set_folder(self._field.value)

    def _folder(self) -> Path:
        typed = self._field.value.strip()
        if not typed:
            raise TokuiError(tr("Name a folder to write in."))
        return Path(os.path.expanduser(typed))

    def action_export(self, with_data: bool = False, with_model: bool = False) -> None:
        self.scene.require_run()
        self.send(ExportTokenizer(self._folder(), with_data, with_model))
        self.screen.set_focus(self._outcome)

    def action_export_with_model(self) -> None:
        self.action_export(with_model=True)

    async def action_ask_format(self) -> None:
        tokenizer = self.scene.fitted or self.scene.require_run().tokenizer
        await FormatPicker(self._folder(), tokenizer).show(self.app)

    async def action_ask_tokenizer(self) -> None:
        self.scene.require_corpus_files()
        folder = self._folder()
        question = tr("Write train.bin and val.bin with: char, gpt2, a folder, or any other tokenizer.")
        await Prompt(question, lambda name: WriteDataBy(folder, name.strip()), "char").show(self.app)

    def copy(self) -> bool:
        self.send(Copy(self._outcome.code(), tr("Sent the code to the terminal's clipboard.")))
        return True
