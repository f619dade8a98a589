"""The files that an export will write or has written, what was checked, and how to load them."""

from rich.segment import Segment

from tokui.core.filenames import FILES, RECIPE_FILE, RUN_FILE
from tokui.core.messages import listed, sentences, tr, tr_n
from tokui.core.shell import command_line
from tokui.formats.export import Export, loading_code, model_loading_code, omissions, planned_files
from tokui.formats.format import Target
from tokui.formats.registry import TARGETS
from tokui.formats.settings import MODEL_CONFIG
from tokui.tasks.prepare.summary import notices, summary
from tokui.tasks.prepare.writing import Prepared
from tokui.tasks.repeating import train_command
from tokui.tokenizer.value import Tokenizer
from tokui.training.beginning import AnySnapshot
from tokui.ui.state.scene import NO_RUN
from tokui.ui.widgets.columns import labelled, widest
from tokui.ui.widgets.line_panes import TextPane
from tokui.ui.widgets.lines import Line, fit, paragraph

TALL = 17
LINES_PER_FACT = 3


class Outcome(TextPane):
    def __init__(self, folder: str) -> None:
        super().__init__(classes="box")
        self._folder = folder
        self._written: tuple[Export | None, Prepared | None] = (None, None)

    def set_folder(self, folder: str) -> None:
        self._folder = folder.strip() or "."
        self.redraw()

    def scene_changed(self) -> None:
        written = self.scene.export, self.scene.prepared
        if written != self._written:
            self._written, self.top = written, 0

    def _converted_to(self, run: AnySnapshot) -> Target | None:
        export = self.scene.export
        return export.target if export and self.scene.exported is (self.scene.fitted or run.tokenizer) else None

    def _loading_code(self, run: AnySnapshot) -> dict[str, str]:
        if target := self._converted_to(run):
            return target.loading_code(self._folder)
        code = loading_code(self._folder, self.scene.fitted or run.tokenizer)
        if self._has_model(run):
            code[tr("Load the model")] = model_loading_code(self._folder)
        return code

    def _has_model(self, run: AnySnapshot) -> bool:
        export = self.scene.export
        return export is not None and self.scene.exported is run.tokenizer and MODEL_CONFIG in export.files

    def _command(self, run: AnySnapshot) -> str:
        if target := self._converted_to(run):
            return command_line(["tokui", "convert", "-t", self._folder, "--to", target.name, "-o", self._folder])
        fitted = self.scene.fitted
        return train_command(fitted.run if fitted else run, self._folder, self._has_model(run))

    def code(self) -> str:
        """Python that loads the export, with the command that repeats it as a comment."""
        run = self.scene.require_run()
        return "\n".join([*self._loading_code(run).values(), f"# {self._command(run)}"])

    def _plan_title(self, run: AnySnapshot) -> str:
        if fitted := self.scene.fitted:
            return tr_n(
                "Files for {name}, {count:,} token",
                "Files for {name}, {count:,} tokens",
                fitted.vocab_size,
                name=fitted.name,
            )
        return tr_n(
            "Files for {count:,} token, at step {step:,}",
            "Files for {count:,} tokens, at step {step:,}",
            run.vocabulary.size,
            step=run.step,
        )

    def _reach_lines(self, tokenizer: Tokenizer, width: int) -> list[Line]:
        """Where it can go. That is known before training."""
        suited = [target.consumer for target in TARGETS.values() if target.refusal(tokenizer) is None]
        others = [target.consumer for target in TARGETS.values() if target.consumer not in suited]
        text = tr("Suits {programs}.", programs=listed(suited))
        if others:
            text = sentences(text, tr("Not for {programs}; f says why.", programs=listed(others)))
        return paragraph(text, width, self.palette.strong)

    def _plan_lines(self, run: AnySnapshot, width: int) -> list[Line]:
        fitted, column = self.scene.fitted, widest(FILES) + 2
        lines = self._reach_lines(fitted or run.tokenizer, width)
        files = {name: tr(FILES[name]) for name in planned_files(fitted or run.tokenizer)}
        if files.pop(RUN_FILE, None):  # One line, so that the command below stays in view at 80x24.
            files[listed([RUN_FILE, RECIPE_FILE])] = tr("the run and its recipe, for --resume and --recipe")
        else:
            files[RECIPE_FILE] = tr("the recipe, for --recipe")
        for name, purpose in files.items():
            lines.append([Segment(fit(name, column)), Segment(purpose, self.palette.faint)])
        notes = [tr("v returns to the run on the Train tab.")] if fitted else [*omissions(run.tokenizer), *run.notes]
        for note in notes:
            lines += self.hint(note, width)
        return lines

    def _export_lines(self, export: Export, width: int) -> list[Line]:
        lines = paragraph(tr("Wrote {files}", files=listed(export.files)), width, self.palette.strong, indent=2)
        for check in map(self.scene.reworded, export.checks):
            lines += paragraph(tr("ok {check}", check=check), width, self.palette.good, indent=3)
        for note in map(self.scene.reworded, export.notes):
            lines += self.hint(note, width)
        return lines

    def _data_lines(self, prepared: Prepared, width: int) -> list[Line]:
        palette = self.palette
        facts = [
            (label, self.scene.reworded(text), palette.good) if text in prepared.checks else (label, text, None)
            for label, text in summary(prepared)
        ]
        facts += [(tr("Note"), notice, palette.warning) for notice in notices(prepared)]
        indent = widest(label for label, _, _ in facts) + 2
        lines = []
        for label, text, style in facts:
            lines += labelled(label, indent, palette.faint, paragraph(text, width - indent, style)[:LINES_PER_FACT])
        return [*lines, []]

    def _code_lines(self, run: AnySnapshot, width: int) -> list[Line]:
        lines: list[Line] = []
        repeat = tr("Repeat it, from an export in that folder") if self._converted_to(run) else tr("Repeat it")
        for title, code in [*self._loading_code(run).items(), (repeat, self._command(run))]:
            if self.size.height >= TALL:
                lines.append([])
            lines.append([Segment(title, self.palette.accent)])
            lines += [[Segment("  "), *line] for line in paragraph(code, width - 2, indent=4)]
        return lines

    def content(self, width: int) -> list[Line]:
        scene, run = self.scene, self.scene.run
        if run is None:
            return self.hint(tr(NO_RUN), width)
        keys = tr("Enter Export  f Format  a With nanoGPT data  c Data by another  y Copy")
        if run.recipe.base:
            keys = tr("Enter Export  f Format  m With the model  a With nanoGPT data  y Copy")
        lines = self._data_lines(scene.prepared, width) if scene.prepared else []
        if scene.export and scene.exported is (scene.fitted or run.tokenizer):
            self.set_titles(tr("Exported to {folder}", folder=scene.export.folder), keys)
            lines += self._export_lines(scene.export, width)
        else:
            self.set_titles(self._plan_title(run), keys)
            lines += self._plan_lines(run, width)
        return lines + self._code_lines(run, width)
