"""The first documents of the file under the cursor, or else of the loaded corpus."""

from tokui.core.messages import headed, listed, tr
from tokui.ui.tabs.corpus.glimpses import Glimpse
from tokui.ui.widgets.line_panes import TextPane
from tokui.ui.widgets.lines import Line, paragraph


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
