"""Preview the file under the cursor, or else the loaded corpus, as the chosen options would read it."""

from dataclasses import replace
from typing import NamedTuple

from tokui.core.errors import TokuiError, explain
from tokui.core.i18n import headed, listed, tr
from tokui.core.progress import Monitor
from tokui.corpus.peek import peek
from tokui.corpus.report import Report
from tokui.corpus.selection import Selection
from tokui.corpus.spool import Spool
from tokui.ui.state.requests import Lookup
from tokui.ui.state.scene import Scene
from tokui.ui.widgets.line_panes import TextPane
from tokui.ui.widgets.lines import Line, paragraph

DOCUMENTS, CHARACTERS = 40, 400
LOADED_BYTES = 3000


class Glimpse(NamedTuple):
    name: str
    documents: tuple[str, ...] = ()
    report: Report | None = None
    """The loaded corpus has a report of its own, so for that this is None."""
    warning: str | None = None


class FilePreviewLookup(Lookup[Glimpse]):
    selection: Selection

    def find(self, monitor: Monitor) -> Glimpse:
        name, report = self.selection.name, Report()
        try:
            examples = peek(self.selection, report, monitor, DOCUMENTS).examples
        except (TokuiError, OSError) as error:
            return Glimpse(name, (), report, explain(error))
        return Glimpse(
            name, tuple(text[:CHARACTERS] for text in examples), report, next(iter(report.file_warnings), None)
        )


class LoadedPreviewLookup(Lookup[Glimpse]):
    name: str
    spool: Spool

    def find(self, monitor: Monitor) -> Glimpse:
        excerpts = self.spool.excerpts(1, LOADED_BYTES)[:DOCUMENTS]
        return Glimpse(self.name, tuple(text[:CHARACTERS] for text in excerpts))


def glimpse_of(source: str, scene: Scene) -> Lookup[Glimpse] | None:
    """An empty `source` stands for the loaded corpus."""
    if source:
        return FilePreviewLookup(Selection((source,), scene.options))
    run = scene.run
    if run is None or run.corpus is None:
        return None
    selection = run.origin.selection
    if selection.is_piped or replace(scene.options, filters=selection.options.filters) == selection.options:
        return LoadedPreviewLookup(run.origin.name, run.corpus.spool)
    return FilePreviewLookup(selection.with_options(scene.options))


class Preview(TextPane):
    _glimpse: Glimpse | None = None

    def show(self, glimpse: Glimpse) -> None:
        self._glimpse, self.top = glimpse, 0
        self.redraw()

    def content(self, width: int) -> list[Line]:
        glimpse, palette = self._glimpse, self.palette
        if glimpse is None:
            self.set_titles(tr("Preview"))
            return []
        encodings = glimpse.report.encodings if glimpse.report else ()
        self.set_titles(tr("Preview of {name}", name=glimpse.name), listed(encodings))
        lines = paragraph(glimpse.warning, width, palette.warning) if glimpse.warning else []
        for choice in glimpse.report.datasets.values() if glimpse.report else ():
            lines += paragraph(headed(tr("splits"), choice.describe()), width, palette.faint)
        for number, document in enumerate(glimpse.documents):
            style = palette.accent if number % 2 else None  # Documents take turns, so that their edges show.
            lines += paragraph(document.removesuffix("\n"), width, style)
        return lines
