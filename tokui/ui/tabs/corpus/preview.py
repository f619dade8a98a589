"""The first documents of the file under the cursor, or else of the loaded corpus."""

from typing import NamedTuple

from tokui.core.errors import TokuiError, explain
from tokui.core.messages import tr
from tokui.core.paths import locate
from tokui.core.progress import Monitor
from tokui.corpus.options import ReadOptions
from tokui.corpus.reading import PREVIEW_CHARACTERS, PREVIEW_DOCUMENTS, preview
from tokui.corpus.selection import Selection
from tokui.corpus.spool import Spool
from tokui.ui.state.requests.general import Lookup
from tokui.ui.widgets.line_panes import TextPane
from tokui.ui.widgets.lines import Line, paragraph

LOADED_BYTES = 3000


class Glimpse(NamedTuple):
    name: str
    documents: tuple[str, ...] = ()
    encodings: tuple[str, ...] = ()
    warning: str | None = None


class PreviewFile(Lookup[Glimpse]):
    source: str
    options: ReadOptions

    def find(self, monitor: Monitor) -> Glimpse:
        name = locate(self.source).name
        try:
            documents, report = preview(Selection((self.source,), self.options), monitor)
        except (TokuiError, OSError) as error:
            return Glimpse(name, warning=explain(error))
        return Glimpse(name, tuple(documents), tuple(report.encodings), next(iter(report.warnings), None))


class PreviewLoaded(Lookup[Glimpse]):
    name: str
    spool: Spool

    def find(self, monitor: Monitor) -> Glimpse:
        return Glimpse(self.name, tuple(self.spool.excerpts(1, LOADED_BYTES)))


class Preview(TextPane):
    _source = ""
    _glimpse: Glimpse | None = None
    """It stays until the next one has been read."""

    def point_at(self, source: str) -> None:
        """An empty name stands for the loaded corpus."""
        self._source = source
        self.scene_changed()
        self.redraw()

    def _lookup(self) -> Lookup[Glimpse] | None:
        run = self.scene.run
        if self._source:
            return PreviewFile(self._source, self.scene.options)
        return PreviewLoaded(run.origin.name, run.corpus.spool) if run and run.corpus else None

    def scene_changed(self) -> None:
        lookup = self._lookup()
        if lookup is None:
            return
        self.send(lookup)
        found = self.scene.result_of(lookup)
        if found and found is not self._glimpse:
            self._glimpse, self.top = found, 0

    def content(self, width: int) -> list[Line]:
        glimpse, palette = self._glimpse, self.palette
        if glimpse is None:
            self.set_titles(tr("Preview"))
            return []
        self.set_titles(tr("Preview of {name}", name=glimpse.name), ", ".join(glimpse.encodings))
        lines = paragraph(glimpse.warning, width, palette.warning) if glimpse.warning else []
        for number, document in enumerate(glimpse.documents[:PREVIEW_DOCUMENTS]):
            style = palette.accent if number % 2 else None  # Documents take turns, so that their edges show.
            lines += paragraph(document.removesuffix("\n")[:PREVIEW_CHARACTERS], width, style)
        return lines
