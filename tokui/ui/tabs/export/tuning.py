"""Watch the new rows learn: a curve falls towards the original model's line, with a continuation from each."""

from rich.segment import Segment

from tokui.core.i18n import tr
from tokui.core.text import visible
from tokui.tuning.record import Samples, Tuning
from tokui.ui.widgets.line_panes import LinePane
from tokui.ui.widgets.lines import Line, fit, flush_right, labelled, paragraph, widest
from tokui.ui.widgets.plot import Curve, Plot

SMALLEST_PLOT, TALLEST_PLOT = 4, 20
ROOM_FOR_TWO_LINES = 20  # From this height on, a continuation may wrap.


def table_lines(tuning: Tuning, width: int) -> list[Line]:
    rows = [list(map(visible, row)) for row in tuning.shown_table()]
    name_width, *widths = (widest(column) + 2 for column in zip(*rows, strict=True))
    name_width = min(name_width, width - sum(widths))
    return [[Segment(fit(name, name_width)), *map(Segment, map(flush_right, cells, widths))] for name, *cells in rows]


class TuningPane(LinePane, can_focus=True):
    def __init__(self) -> None:
        super().__init__(classes="box")
        self.display = False

    def depends_on(self) -> object:
        return self.scene.tuning, self.scene.locale

    def _sample_lines(self, samples: Samples, width: int, rows_for_each: int) -> list[Line]:
        palette = self.palette
        styles = {tr("prompt"): palette.faint, tr("original"): palette.warning, tr("tuned"): palette.accent}
        indent, lines = widest(styles) + 2, []
        for (label, style), text in zip(styles.items(), samples, strict=True):
            shown = paragraph(" ".join(text.split()), width - indent)[:rows_for_each]
            lines += labelled(label, indent, style, shown)
        return lines

    def _plot(self, tuning: Tuning, width: int, height: int) -> list[Line]:
        palette, original = self.palette, tuning.corpus.original
        last = max(tuning.expected_tokens, tuning.tokens)
        curves = [Curve(tuning.curve, palette.accent), Curve([(0, original), (last, original)], palette.warning)]
        return Plot(curves, "{:.2f}".format, 0, last, tuning.tokens).lines(width, height, palette)

    def lines(self, width: int, height: int) -> list[Line]:
        if (tuning := self.scene.tuning) is None:
            return []
        keys = tr("Esc Keep the best rows so far") if tuning.is_training else tr("Esc Stop, and write nothing")
        self.set_titles(tr("Tuning: bits a byte on held-out text, by tokens"), keys)
        forecast = self.hint(tuning.forecast, width)
        if not tuning.curve:
            return [*forecast, *paragraph(tr("The original model is measured first."), width)]
        said = tr("The best rows are being measured and written.") if tuning.ending else tuning.standing
        above = [*forecast, *paragraph(said, width, self.palette.strong)]
        below = self._sample_lines(tuning.samples, width, 1 + (height >= ROOM_FOR_TWO_LINES)) if tuning.samples else []
        room = min(TALLEST_PLOT, max(SMALLEST_PLOT, height - len(above) - len(below)))
        return [*above, *self._plot(tuning, width, room), *below]
