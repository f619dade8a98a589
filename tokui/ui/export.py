"""The Export tab: where the files go, what was checked, and how to load them."""

from functools import partial
from pathlib import Path
from typing import ClassVar

from rich.segment import Segment
from textual.app import ComposeResult
from textual.containers import Horizontal
from textual.widgets import Label

from tokui.analysis.repeating import train_command
from tokui.display import visible
from tokui.errors import TokuiError
from tokui.formats.export import FILES, FITTED_FILES, OUTDATED, Export, export_fitted, loading_code, planned_files
from tokui.formats.staging import AlreadyThere, check_destination
from tokui.model import TrainerModel
from tokui.progress import Monitor
from tokui.snapshot import Snapshot
from tokui.ui.dialogs import Confirm
from tokui.ui.fields import Field
from tokui.ui.lines import Line, paragraph
from tokui.ui.panel import Tab, TextPanel, key
from tokui.ui.session import NO_RUN, watched


class Report(TextPanel):
    def __init__(self, folder: Field) -> None:
        super().__init__(classes="box")
        self._folder = folder

    def code(self) -> tuple[str, str]:
        """Python that loads the export, and the command that makes it again."""
        run, folder = self.session.run, self._folder.value.strip() or "."
        return loading_code(folder, run.recipe), train_command(run, folder, self.scene.fitted)

    def _files(self, run: Snapshot, width: int) -> list[Line]:
        done, palette, keys = self.scene.export, self.palette, "Enter Export  y Copy the code"
        fitted = self.scene.fitted
        if fitted and (done is None or self.scene.exported is not fitted):
            self.entitle(f"Files for {fitted.name}, {fitted.vocab_size:,} tokens (v returns to BPE)", keys)
            return [[Segment(f"{name:23}"), Segment(FILES[name], palette.faint)] for name in FITTED_FILES]
        if done is None or self.scene.exported is not (fitted or run.encoder):
            self.entitle(f"Files for {run.vocabulary.size:,} tokens, at step {run.step:,}", keys)
            lines = [[Segment(f"{name:23}"), Segment(FILES[name], palette.faint)] for name in planned_files(run.recipe)]
            return lines + (self.hint(run.alphabet_note, width) if run.alphabet_note else [])
        self.entitle(f"Exported to {done.folder}", keys)
        lines = paragraph(f"Wrote {', '.join(done.files)}", width, palette.strong, 2)
        lines += [line for check in done.checks for line in paragraph(f"ok {check}", width, palette.good, 3)]
        return lines + [line for note in done.notes for line in self.hint(note, width)]

    def content(self, width: int) -> list[Line]:
        if (run := self.scene.run) is None:
            return self.hint(NO_RUN, width)
        lines = self._files(run, width)
        for title, code in zip(("Load it in Python", "Repeat it"), self.code(), strict=True):
            lines += [[]] * (self.size.height > 16) + [[Segment(title, self.palette.accent)]]
            lines += [[Segment("  "), *line] for line in paragraph(code, width - 2, indent=4)]
        return lines


class ExportTab(Tab):
    BINDINGS: ClassVar = [key("enter", "export", "Export", "Write the tokenizer as it is at this step")]

    def __init__(self) -> None:
        super().__init__()
        self.field = Field("out", "The folder to write in", lambda _: self.action_export())
        self._report = Report(self.field)

    def compose(self) -> ComposeResult:
        yield Horizontal(Label(" Folder "), self.field, classes="labelled")
        yield self._report

    def check_action(self, action: str, parameters: tuple[object, ...]) -> bool:
        return self.screen.focused is not self.field  # The field first takes the keys that are on their way to it.

    def on_input_changed(self) -> None:
        self._report.redraw()

    def _write(self, folder: Path, force: bool) -> None:
        session, fitted = self.session, self.scene.fitted

        def work(model: TrainerModel, monitor: Monitor) -> Export:
            if fitted:
                return export_fitted(folder, fitted, force, monitor)
            done = model.export(folder, force=force, **watched(monitor))
            session.stored = model.saved_run()
            return done

        session.submit(work, lambda done: session.change(export=done, exported=fitted or session.run.encoder))

    async def action_export(self) -> None:
        _ = self.session.run
        if not self.field.value.strip():
            raise TokuiError("Name a folder to write in.")
        folder = Path(self.field.value.strip()).expanduser()
        self.explorer.steering.pause()
        try:
            check_destination(folder, OUTDATED, force=False)
        except AlreadyThere as conflict:
            question = f"{visible(str(folder))} already holds {', '.join(conflict.names)}."
            await Confirm(question, "Replace", partial(self._write, folder, True)).show(self.app)
        else:
            self._write(folder, force=False)
        self.screen.set_focus(self.first_focus())

    def copy(self) -> bool:
        self.session.copy("\n# ".join(self._report.code()), "the code")
        return True
