"""Arranges the Corpus tab, and shows what is loaded or about to be."""

import shlex
from functools import partial

from rich.segment import Segment
from textual.app import ComposeResult
from textual.containers import Horizontal, Vertical
from textual.widgets import Input

from tokui.corpus.loading import preview
from tokui.display import size_text, visible
from tokui.errors import TokuiError, explain
from tokui.paths import locate
from tokui.progress import Monitor
from tokui.ui.corpus.files import FileList, PathSuggester
from tokui.ui.corpus.settings import Settings
from tokui.ui.fields import Field
from tokui.ui.lines import Line, fit, paragraph
from tokui.ui.panel import Panel, Tab, TextPanel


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


class Preview(TextPanel):
    source = ""
    _asked: object = None
    _documents: list[str] | str = ""

    def _arrive(self, documents: list[str] | str) -> None:
        self._documents, self.top = documents, 0
        self.redraw()

    def _read(self, source: str, monitor: Monitor) -> list[str] | str:
        try:
            return preview(source, self.scene.options, monitor)
        except (TokuiError, OSError) as error:
            return explain(error)

    def content(self, width: int) -> list[Line]:
        run = self.scene.run
        if not self.source and run and run.corpus:
            self.entitle(f"Preview of {run.origin.name}")
            self._documents, self._asked = run.corpus.spool.excerpts(1, 3000), None
        elif self.source and (self.source, self.scene.options) != self._asked:
            self.entitle(f"Preview of {locate(self.source).name}")
            self._asked = self.source, self.scene.options
            self.session.errands.start("preview", partial(self._read, self.source), self._arrive)
        if isinstance(self._documents, str):
            return paragraph(self._documents, width, self.palette.warning)
        styles = None, self.palette.accent  # Documents take turns, so that their edges show.
        texts = enumerate(document.removesuffix("\n")[:400] for document in self._documents[:40])
        return [line for index, text in texts for line in paragraph(text, width, styles[index % 2])]


class Statistics(TextPanel):
    def redraw(self) -> None:
        self.display = self.scene.run is not None
        super().redraw()

    def content(self, width: int) -> list[Line]:
        run, palette = self.session.run, self.palette
        origin = run.origin
        self.entitle(f"Loaded: {origin.name}")
        facts = {
            "documents": f"{origin.documents:,}",
            "characters": f"{origin.characters:,}",
            "size": size_text(origin.bytes),
        }
        if run.recipe.level == "char":
            facts["alphabet"] = f"{len(run.vocabulary.alphabet):,} of {run.census.ranked_characters:,}"
        facts["skipped"] = f"{origin.skipped:,}"
        lines = [[Segment(f"{name:11}", palette.faint), Segment(visible(value))] for name, value in facts.items()]
        warnings = run.corpus.report.warnings if run.corpus else []
        return lines + [line for warning in warnings for line in paragraph(warning, width, palette.warning)]


class About(Panel):
    def __init__(self, settings: Settings) -> None:
        super().__init__()
        self._settings = settings

    def lines(self, width: int, height: int) -> list[Line]:
        elsewhere = "Tab moves between the path, the files and the recipe."
        text = self._settings.about if self.screen.focused is self._settings else elsewhere
        return [[Segment(" " + fit(text, width - 1), self.palette.faint if text is elsewhere else None)]]


class CorpusTab(Tab):
    def __init__(self) -> None:
        super().__init__()
        self.field = Field("", "A path to open; → completes it", self._open, PathSuggester())
        self._preview = Preview(classes="box")

    def compose(self) -> ComposeResult:
        files, settings, statistics = FileList(), Settings(classes="box"), Statistics(classes="box")
        files.entitle("Files")
        self._preview.entitle("Preview")
        yield self.field
        yield Horizontal(files, settings, Vertical(self._preview, statistics))
        yield About(settings)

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
