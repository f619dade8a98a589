"""The Export tab: where the files go, what was checked, and how to load them."""

from collections.abc import Callable, Sequence
from functools import partial
from pathlib import Path
from typing import ClassVar

from rich.segment import Segment
from textual.app import ComposeResult
from textual.containers import Horizontal
from textual.widgets import Label

from tokui.core.errors import TokuiError
from tokui.core.filenames import DATA_FILES, FILES, outdated_by_export
from tokui.core.messages import translatable
from tokui.core.progress import Monitor
from tokui.core.staging import AlreadyThere, check_destination
from tokui.formats.export import Export, export_fitted, loading_code, omissions, planned_files
from tokui.formats.opening import open_tokenizer
from tokui.model import TrainerModel
from tokui.tasks.prepare.summary import notices, summary
from tokui.tasks.prepare.writing import Prepared, prepare, replaced_names
from tokui.tasks.repeating import train_command
from tokui.tokenizer.fitted import Fitted
from tokui.tokenizer.value import Tokenizer
from tokui.training.snapshot import Snapshot
from tokui.ui.state.scene import NO_RUN
from tokui.ui.widgets.dialogs import Confirm, Prompt
from tokui.ui.widgets.fields import Field
from tokui.ui.widgets.keys import key
from tokui.ui.widgets.line_panes import TextPane
from tokui.ui.widgets.lines import Line, paragraph
from tokui.ui.widgets.pane import Tab

KEYS = "Enter Export  a With nanoGPT data  c Data by another  y Copy"


class Outcome(TextPane):
    prepared: Prepared | None = None

    def __init__(self, folder: Field) -> None:
        super().__init__(classes="box")
        self._folder = folder

    def code(self) -> dict[str, str]:
        run, folder, fitted = self.session.run, self._folder.value.strip() or ".", self.scene.fitted
        return {**loading_code(folder, fitted or run.tokenizer), "Repeat it": train_command(run, folder, fitted)}

    def _plan(self, run: Snapshot, width: int) -> list[Line]:
        fitted = self.scene.fitted
        what = (
            f"{fitted.name}, {fitted.vocab_size:,} tokens"
            if fitted
            else f"{run.vocabulary.size:,} tokens, at step {run.step:,}"
        )
        self.set_titles(f"Files for {what}", KEYS)
        names = planned_files(fitted or run.tokenizer)
        lines = [[Segment(f"{name:25}"), Segment(FILES[name], self.palette.faint)] for name in names]
        notes = ["v returns to BPE."] if fitted else [*omissions(run.tokenizer), *run.notes]
        return lines + [line for note in notes if note for line in self.hint(note, width)]

    def _written(self, done: Export, width: int) -> list[Line]:
        self.set_titles(f"Exported to {done.folder}", KEYS)
        lines = paragraph(f"Wrote {', '.join(done.files)}", width, self.palette.strong, 2)
        lines += [line for check in done.checks for line in paragraph(f"ok {check}", width, self.palette.good, 3)]
        return lines + [line for note in done.notes for line in self.hint(note, width)]

    def _data(self, done: Prepared, width: int) -> list[Line]:
        palette, lines = self.palette, []
        for label, text in [*summary(done), *(("Note", notice) for notice in notices(done))]:
            style = {"Checked": palette.good, "Note": palette.warning}.get(label)
            rows = enumerate(paragraph(text, width - 9, style)[:3])
            lines += [[Segment(f"{'' if row else label:9}", palette.faint), *line] for row, line in rows]
        return [*lines, []]

    def content(self, width: int) -> list[Line]:
        scene = self.scene
        if (run := scene.run) is None:
            return self.hint(NO_RUN, width)
        lines = self._data(self.prepared, width) if self.prepared else []
        is_written = scene.export and scene.exported is (scene.fitted or run.tokenizer)
        lines += self._written(scene.export, width) if scene.export and is_written else self._plan(run, width)
        for title, code in self.code().items():
            lines += [[]] * (self.size.height > 16) + [[Segment(title, self.palette.accent)]]
            lines += [[Segment("  "), *line] for line in paragraph(code, width - 2, indent=4)]
        return lines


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
            "c",
            "ask_tokenizer",
            translatable("Data"),
            translatable("Write train.bin and val.bin by characters, or with another tokenizer"),
        ),
    ]

    def __init__(self) -> None:
        super().__init__()
        self.field = Field("out", "The folder to write in", lambda _: self.action_export())
        self._outcome = Outcome(self.field)

    def compose(self) -> ComposeResult:
        yield Horizontal(Label(" Folder "), self.field, classes="labelled")
        yield self._outcome

    def check_action(self, action: str, parameters: tuple[object, ...]) -> bool:
        return self.screen.focused is not self.field  # The field first takes the keys that are on their way to it.

    def on_input_changed(self) -> None:
        self._outcome.redraw()

    def _folder(self) -> Path:
        if not self.field.value.strip():
            raise TokuiError("Name a folder to write in.")
        return Path(self.field.value.strip()).expanduser()

    def _rereadable(self) -> Snapshot:
        run = self.session.run
        if "-" in run.origin.selection.sources or run.corpus is None:
            raise TokuiError("Data files need the corpus's own files, to read its records again. Use `tokui prepare`.")
        return run

    async def _if_free(self, folder: Path, names: Sequence[str], write: Callable[[bool], None]) -> None:
        self.explorer.steering.pause()
        self.screen.set_focus(self.first_focus())
        try:
            check_destination(folder, names, force=False)
        except AlreadyThere as conflict:
            question = f"{folder} already holds {', '.join(conflict.names)}."
            await Confirm(question, "Replace", partial(write, True)).show(self.app)
        else:
            write(False)

    def _show_data(self, prepared: Prepared | None) -> None:
        self._outcome.prepared, self._outcome.top = prepared, 0
        self.session.redraw()

    def _prepare(self, folder: Path, tokenizer: Callable[[], Tokenizer | None], force: bool) -> None:
        run = self._rereadable()

        def work(model: TrainerModel, monitor: Monitor) -> Prepared:
            return prepare(run.origin.selection, tokenizer(), folder, monitor, force=force)

        self.session.submit(work, self._show_data)

    def _export(self, folder: Path, fitted: Fitted | None, with_data: bool, force: bool) -> None:
        session = self.session

        def work(model: TrainerModel, monitor: Monitor) -> Export:
            if fitted:
                return export_fitted(folder, fitted, force, monitor)
            done = model.export(folder, force=force, **monitor.keywords)
            session.stored = model.saved_run()
            return done

        def exported(done: Export) -> None:
            self._show_data(None)
            session.change(export=done, exported=fitted or session.run.tokenizer)
            if with_data:
                self._prepare(folder, partial(open_tokenizer, str(folder)), force)

        session.submit(work, exported)

    async def action_export(self, with_data: bool = False) -> None:
        _ = self._rereadable() if with_data else self.session.run
        folder = self._folder()
        names = list(dict.fromkeys([*outdated_by_export(folder), *(DATA_FILES if with_data else ())]))
        await self._if_free(folder, names, partial(self._export, folder, self.scene.fitted, with_data))

    def _prepare_with(self, name: str) -> None:
        async def opened(tokenizer: Tokenizer | None) -> None:
            try:
                folder = self._folder()
                await self._if_free(
                    folder, replaced_names(folder, tokenizer), partial(self._prepare, folder, lambda: tokenizer)
                )
            except (TokuiError, OSError) as error:
                self.session.fail(error)

        def tokenizer(monitor: Monitor) -> Tokenizer | None:
            return None if name.strip() == "char" else open_tokenizer(name.strip())

        self.session.errands.start("data tokenizer", tokenizer, partial(self.call_later, opened))

    async def action_ask_tokenizer(self) -> None:
        self._rereadable()
        question = "Write train.bin and val.bin with: char, gpt2, a folder, or any other tokenizer."
        await Prompt(question, self._prepare_with, "char").show(self.app)

    def copy(self) -> bool:
        *python, command = self._outcome.code().values()
        self.session.copy("\n".join([*python, f"# {command}"]), "the code")
        return True
