"""Arranges the Corpus tab, and shows what is loaded or about to be."""

import shlex
from collections.abc import Sequence
from functools import partial
from typing import ClassVar

from rich.segment import Segment
from textual.app import ComposeResult
from textual.containers import Horizontal, Vertical
from textual.widgets import Input

from tokui.core.display import size_text
from tokui.core.errors import TokuiError, explain
from tokui.core.messages import translatable
from tokui.core.paths import locate
from tokui.core.progress import Monitor
from tokui.corpus.options import ReadOptions
from tokui.corpus.reading import preview
from tokui.corpus.report import Report
from tokui.corpus.scripts import Characters, count_characters
from tokui.corpus.selection import Selection
from tokui.ui.tabs.corpus.cleaning import Cleaning
from tokui.ui.tabs.corpus.files import FileList, PathSuggester
from tokui.ui.tabs.corpus.settings import Settings
from tokui.ui.widgets.fields import Field
from tokui.ui.widgets.keys import key
from tokui.ui.widgets.line_panes import LinePane, TextPane
from tokui.ui.widgets.lines import Line, fit, paragraph
from tokui.ui.widgets.pane import Tab


def sources_in(typed: str) -> tuple[str, ...]:
    """One path, spaces and all, or else several as a shell would read them."""
    typed = typed.strip()
    try:
        sources = (typed,) if locate(typed).exists() else tuple(shlex.split(typed))
    except (ValueError, OSError):
        sources = (typed,)
    if not typed or not sources or "-" in sources:
        raise TokuiError("Type a path, or choose a file from the list.")
    return sources


class Preview(TextPane):
    """The file under the cursor, read with the options as they stand."""

    source = ""
    _asked: object = None
    _documents: Sequence[str] = ()
    _remarks: Sequence[str] = ()

    def _read(self, source: str, options: ReadOptions, monitor: Monitor) -> tuple[list[str], str, list[str]]:
        try:
            documents, report = preview(Selection((source,), options), monitor)
        except (TokuiError, OSError) as error:
            return [], "", [explain(error)]
        return documents, ", ".join(report.encodings), report.warnings[:1]

    def _arrive(self, found: tuple[list[str], str, list[str]]) -> None:
        self._documents, encoding, self._remarks = found
        self.set_titles(f"Preview of {locate(self.source).name}", encoding)
        self.top = 0
        self.redraw()

    def content(self, width: int) -> list[Line]:
        run, options = self.scene.run, self.scene.options
        if not self.source and run and run.corpus:
            self.session.errands.stop("preview")
            self.set_titles(f"Preview of {run.origin.name}")
            self._documents, self._remarks, self._asked = run.corpus.spool.excerpts(1, 3000), (), None
        elif self.source and (self.source, options) != self._asked:
            self._asked = self.source, options
            self.session.errands.start("preview", partial(self._read, self.source, options), self._arrive)
        lines = [line for remark in self._remarks for line in paragraph(remark, width, self.palette.warning)]
        styles = None, self.palette.accent  # Documents take turns, so that their edges show.
        texts = enumerate(document.removesuffix("\n")[:400] for document in self._documents[:40])
        return lines + [line for index, text in texts for line in paragraph(text, width, styles[index % 2])]


class Statistics(TextPane):
    _counted: str | None = None
    _characters: Characters | None = None

    def _arrive(self, characters: Characters) -> None:
        self._characters = characters
        self.redraw()

    def content(self, width: int) -> list[Line]:
        run, palette = self.scene.run, self.palette
        if run is None:
            return []
        origin, report = run.origin, run.corpus.report if run.corpus else Report()
        if origin.sha256 != self._counted:
            self._counted, self._characters = origin.sha256, None
            if run.corpus:
                self.session.errands.start("scripts", partial(count_characters, run.corpus.spool), self._arrive)
        self.set_titles(f"Loaded: {origin.name}", size_text(origin.bytes))
        found = self._characters
        scripts = [f"{name} {share:.0%}" for name, share in found.scripts if share >= 0.005] if found else []
        facts = {
            "documents": f"{origin.documents:,}",
            "characters": f"{origin.characters:,}",
            "distinct": f"{found.distinct:,}" if found else "..",
            "skipped": f"{origin.skipped:,}",
            "scripts": ", ".join(scripts) or "..",
            "alphabet": f"{len(run.alphabet):,}" if run.recipe.level == "char" else "",
            "encoding": ", ".join(report.encodings),
            "fields": ", ".join(report.fields),
        }
        lines = [
            [Segment(f"{'' if row else name:11}", palette.faint), *line]
            for name, value in facts.items()
            for row, line in enumerate(paragraph(value, width - 11) if value else ())
        ]
        shares = [
            share.describe(origin.bytes) for share in report.shares if share.bytes != origin.bytes or share.bytes_seen
        ]
        lines += [line for share in shares for line in paragraph(share, width, indent=5)]
        return lines + [line for warning in report.warnings for line in paragraph(warning, width, palette.warning)]


class About(LinePane):
    def __init__(self, settings: Settings) -> None:
        super().__init__()
        self._settings = settings

    def lines(self, width: int, height: int) -> list[Line]:
        elsewhere = "Tab moves between the path, the files and the recipe."
        text = self._settings.about if self.screen.focused is self._settings else elsewhere
        return [[Segment(" " + fit(text, width - 1), self.palette.faint if text is elsewhere else None)]]


class CorpusTab(Tab):
    KEY_SECTIONS: ClassVar = {translatable("Corpus"): (FileList, Settings)}
    BINDINGS: ClassVar = [
        key(
            "c",
            "cleaning",
            translatable("Cleaning"),
            translatable("Enlarge what the filters dropped, and which tokens changed"),
        )
    ]

    def __init__(self) -> None:
        super().__init__()
        self.field = Field("", "Paths, a glob or a URL to open; → completes a path", self._open, PathSuggester())
        self._preview, self._cleaning = Preview(classes="box"), Cleaning(classes="box")
        self._files, self._enlarged = FileList(), False

    def compose(self) -> ComposeResult:
        settings, statistics = Settings(classes="box"), Statistics(classes="box")
        self._cleaning.set_titles("Filtered out", "c Enlarge")
        self._files.set_titles("Files")
        self._preview.set_titles("Preview")
        yield self.field
        yield Horizontal(self._files, settings, Vertical(self._preview, self._cleaning, statistics))
        yield About(settings)

    def redraw(self) -> None:
        run = self.scene.run
        self._cleaning.display = cleaned = bool(run and run.corpus and run.corpus.report.removed)
        enlarged = cleaned and self._enlarged
        self._files.display = not enlarged
        self._preview.display = not cleaned or (self.screen.focused in (self._files, self.field) and not enlarged)
        for statistics in self.query(Statistics):
            statistics.display = run is not None and not enlarged

    def action_cleaning(self) -> None:
        if not self._cleaning.display:
            raise TokuiError("No filter is on. They are at the end of the list of options.")
        self._enlarged = not self._enlarged
        self.redraw()
        self.screen.set_focus(self._cleaning)
        if self._enlarged and self.session.run.step:
            self._cleaning.train_uncleaned()

    async def _open(self, typed: str) -> None:
        await self.explorer.opening.open(sources_in(typed))

    def _point_at(self, source: str) -> None:
        self._preview.source = source
        self._preview.redraw()

    def on_file_list_pointed(self, event: FileList.Pointed) -> None:
        self._point_at(event.source)

    def on_input_changed(self, event: Input.Changed) -> None:
        try:
            typed = event.value.strip()
            self._point_at(typed if locate(typed).is_file() else "")
        except (OSError, ValueError):
            self._point_at("")
