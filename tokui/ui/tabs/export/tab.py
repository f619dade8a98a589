"""The Export tab shows what an export will write or has written, what was checked, and how to load it.

Its dialog chooses a format to convert to, and says why one would be refused.
"""

import os
from pathlib import Path
from typing import ClassVar

from rich.segment import Segment
from textual import events
from textual.app import ComposeResult
from textual.containers import Horizontal, Vertical
from textual.content import Content
from textual.widgets import Label, OptionList, Static

from tokui.core.errors import TokuiError
from tokui.core.i18n import listed, retranslated, sentences, tr, tr_n, translatable
from tokui.core.shell import command_line
from tokui.core.signature import RECIPE_FILE, RUN_FILE
from tokui.formats.config import MODEL_CONFIG
from tokui.formats.export import Export, loading_code, model_loading_code, omissions, planned_files
from tokui.formats.format import Target
from tokui.formats.manifest import FILES
from tokui.formats.registry import TARGETS
from tokui.tasks.prepare.run import Prepared
from tokui.tasks.prepare.summary import notices, summary
from tokui.tasks.repeat_command import train_command
from tokui.tokenizer.tokenizer import Tokenizer
from tokui.training.trainer import Snapshot
from tokui.ui.state.features.export import ConversionRequest, DataByNameRequest, ExportRequest, ReportRequest
from tokui.ui.state.features.general import CopyRequest
from tokui.ui.state.scene import NO_RUN
from tokui.ui.tabs.export.tuning import TuningPane, table_lines
from tokui.ui.widgets.dialogs import Dialog, Prompt, Prose
from tokui.ui.widgets.fields import InputField
from tokui.ui.widgets.keys import key
from tokui.ui.widgets.line_panes import TextPane
from tokui.ui.widgets.lines import Line, fit, labelled, paragraph, widest
from tokui.ui.widgets.pane import RequestMessage, Tab

_OFFERS = tuple(TARGETS.values())
TALL = 17
LINES_PER_FACT = 3
FIRST_FOLDER, REPORT = "out", "report.html"


class FormatPicker(Dialog):
    BINDINGS: ClassVar = [
        key("up", "move(-1)", translatable("Up")),
        key("down", "move(1)", translatable("Down")),
        key("enter", "convert", translatable("Write")),
    ]

    def __init__(self, folder: Path, tokenizer: Tokenizer) -> None:
        super().__init__()
        self._folder, self._tokenizer = folder, tokenizer
        self._offers = OptionList(*(self._row(target, has_cursor=False) for target in _OFFERS), compact=True)
        self._offers.can_focus = False
        self._about = Prose(id="about-format")

    def compose(self) -> ComposeResult:
        with Vertical():
            yield self._offers
            yield self._about
            yield Static(Content(tr("↑ ↓ Choose    Enter Write    Esc Cancel")), classes="answers")

    @property
    def _chosen(self) -> Target:
        return _OFFERS[self._offers.highlighted or 0]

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
        for index, target in enumerate(_OFFERS):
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
            self.app.post_message(RequestMessage(ConversionRequest(self._folder, self._chosen.name)))


class ExportPane(TextPane):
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

    def _converted_to(self, run: Snapshot) -> Target | None:
        export = self.scene.export
        return export.target if export and self.scene.exported is (self.scene.fitted or run.tokenizer) else None

    def _loading_code(self, run: Snapshot) -> dict[str, str]:
        if target := self._converted_to(run):
            return target.loading_code(self._folder)
        code = loading_code(self._folder, self.scene.fitted or run.tokenizer)
        if self._has_model(run):
            code[tr("Load the model")] = model_loading_code(self._folder)
        return code

    def _has_model(self, run: Snapshot) -> bool:
        export = self.scene.export
        return export is not None and self.scene.exported is run.tokenizer and MODEL_CONFIG in export.files

    def _command(self, run: Snapshot) -> str:
        if target := self._converted_to(run):
            return command_line(["tokui", "convert", "-t", self._folder, "--to", target.name, "-o", self._folder])
        fitted, has_model = self.scene.fitted, self._has_model(run)
        tuning = self.scene.export.tuning if self.scene.export and has_model else None
        return train_command(fitted.run if fitted else run, self._folder, has_model, tuning)

    def code(self) -> str:
        """Return Python that loads the export, with the command that repeats it as a comment."""
        run = self.scene.require_run()
        return "\n".join([*self._loading_code(run).values(), f"# {self._command(run)}"])

    def _plan_title(self, run: Snapshot) -> str:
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
        """Say which programs the tokenizer suits, which is known before training."""
        suited = [target.consumer for target in TARGETS.values() if target.refusal(tokenizer) is None]
        others = [target.consumer for target in TARGETS.values() if target.consumer not in suited]
        text = tr("Suits {programs}.", programs=listed(suited))
        if others:
            text = sentences(text, tr("Not for {programs}; f says why.", programs=listed(others)))
        return paragraph(text, width, self.palette.strong)

    def _plan_lines(self, run: Snapshot, width: int) -> list[Line]:
        fitted, column = self.scene.fitted, widest(FILES) + 2
        lines = self._reach_lines(fitted or run.tokenizer, width)
        files = {name: tr(FILES[name]) for name in planned_files(fitted or run.tokenizer)}
        if files.pop(RUN_FILE, None):  # The two share a line, so that the command below stays in view at 80x24.
            files[listed([RUN_FILE, RECIPE_FILE])] = tr("the run and its recipe, for --resume and --recipe")
        else:
            files[RECIPE_FILE] = tr("the recipe, for --recipe")
        for name, purpose in files.items():
            lines.append([Segment(fit(name, column)), Segment(purpose, self.palette.faint)])
        notes = [tr("v returns to the run on the Train tab.")] if fitted else [*omissions(run.tokenizer), *run.notes]
        for note in notes:
            lines += self.hint(retranslated(note), width)
        return lines

    def _export_lines(self, export: Export, width: int) -> list[Line]:
        lines: list[Line] = []
        if tuning := export.tuning:
            lines += [*paragraph(tuning.outcome, width, self.palette.strong), *table_lines(tuning, width), []]
        lines += paragraph(tr("Wrote {files}", files=listed(export.files)), width, self.palette.strong, indent=2)
        for check in map(retranslated, export.checks):
            lines += paragraph(tr("ok {check}", check=check), width, self.palette.good, indent=3)
        for note in map(retranslated, export.notes):
            lines += self.hint(note, width)
        return lines

    def _data_lines(self, prepared: Prepared, width: int) -> list[Line]:
        palette = self.palette
        facts = [
            (label, retranslated(text), palette.good if any(text is check for check in prepared.checks) else None)
            for label, text in summary(prepared)
        ]
        facts += [(tr("Note"), retranslated(notice), palette.warning) for notice in notices(prepared)]
        indent = widest(label for label, _, _ in facts) + 2
        lines = []
        for label, text, style in facts:
            lines += labelled(label, indent, palette.faint, paragraph(text, width - indent, style)[:LINES_PER_FACT])
        return [*lines, []]

    def _code_lines(self, run: Snapshot, width: int) -> list[Line]:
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
        keys = tr("Enter Export  f Format  h Report  a With data  c Data by another  y Copy")
        if run.recipe.base:
            keys = tr("Enter Export  f Format  h Report  m With the model  M Tune it  a With data")
        lines = self._data_lines(scene.prepared, width) if scene.prepared else []
        if scene.export and scene.exported is (scene.fitted or run.tokenizer):
            self.set_titles(tr("Exported to {folder}", folder=scene.export.folder), keys)
            lines += self._export_lines(scene.export, width)
        else:
            self.set_titles(self._plan_title(run), keys)
            lines += self._plan_lines(run, width)
        return lines + self._code_lines(run, width)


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
            "M",
            "tune",
            translatable("Tune"),
            translatable("Write the tokenizer and the model, and train its new rows first"),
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
        key("h", "ask_report", translatable("Report"), translatable("Write a report as HTML, Markdown or CSV")),
    ]
    FOOTER = ("enter", "f", "a", "c", "y", "ctrl+s", "r", "o")
    NEEDS_RUN = ("export", "export(True)", "export_with_model", "tune", "ask_format", "ask_tokenizer")

    def __init__(self) -> None:
        super().__init__()
        self._field = InputField(FIRST_FOLDER, tr("The folder to write in"), lambda _: self.action_export())
        self._outcome, self._tuning = ExportPane(FIRST_FOLDER), TuningPane()

    def compose(self) -> ComposeResult:
        label = Content(tr("Folder")).pad(1, 1)
        yield Horizontal(Label(label), self._field, classes="labelled")
        yield self._outcome
        yield self._tuning

    def scene_changed(self) -> None:
        is_tuning = self.scene.tuning is not None
        shown, hidden = (self._tuning, self._outcome) if is_tuning else (self._outcome, self._tuning)
        had_focus = self.screen.focused is hidden
        shown.display, hidden.display = True, False
        if had_focus:
            self.screen.set_focus(shown)

    def check_action(self, action: str, parameters: tuple[object, ...]) -> bool:
        return self.screen.focused is not self._field  # The field first takes the keys that are on their way to it.

    def on_input_changed(self) -> None:
        self._outcome.set_folder(self._field.value)

    def _folder(self) -> Path:
        typed = self._field.value.strip()
        if not typed:
            raise TokuiError(tr("Name a folder to write in."))
        return Path(os.path.expanduser(typed))

    def action_export(self, with_data: bool = False, with_model: bool = False, tunes: bool = False) -> None:
        self.scene.require_run()
        self.send(ExportRequest(self._folder(), with_data, with_model, tunes))
        self.screen.set_focus(self.first_focus())

    def action_export_with_model(self) -> None:
        self.action_export(with_model=True)

    def action_tune(self) -> None:
        self.action_export(with_model=True, tunes=True)

    async def action_ask_format(self) -> None:
        tokenizer = self.scene.fitted or self.scene.require_run().tokenizer
        await FormatPicker(self._folder(), tokenizer).show(self.app)

    async def action_ask_tokenizer(self) -> None:
        self.scene.require_corpus_files()
        folder = self._folder()
        question = tr("Write train.bin and val.bin with: char, gpt2, a folder, or any other tokenizer.")
        await Prompt(question, lambda name: DataByNameRequest(folder, name.strip()), "char").show(self.app)

    async def action_ask_report(self) -> None:
        self.scene.require_run()
        folder = self._folder()
        question = tr("Write a report: a page (.html), a model card (.md) or a table (.csv).")
        await Prompt(question, lambda name: ReportRequest(name.strip(), folder), str(folder / REPORT)).show(self.app)

    def copy(self) -> bool:
        self.send(CopyRequest(self._outcome.code(), tr("Sent the code to the terminal's clipboard.")))
        return True
