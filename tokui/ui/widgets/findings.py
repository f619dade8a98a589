"""These panes show what `check` finds in the tokenizer in use, and the gap that sets under-trained tokens apart."""

import math

from rich.segment import Segment

from tokui.analysis.check.finding import Finding, Severity
from tokui.core.i18n import headed, tr
from tokui.tokenizer.tokenizer import Tokenizer
from tokui.ui.state.features.vocab import CheckRequest
from tokui.ui.widgets.line_panes import LinePane, TextPane
from tokui.ui.widgets.lines import Line, bar, flush_right, paragraph, widest

MOST_BINS = 24
LEAST_BINS = 4


class Findings(TextPane):
    FOOTER = ("c", "v", "y", "i")
    _asked: Tokenizer | None = None

    def ask(self) -> None:
        self._asked, self.top = self.scene.tokenizer, 0
        self.send(CheckRequest())

    def scene_changed(self) -> None:
        if self.scene.tokenizer is not self._asked:
            self.ask()

    def _finding(self, finding: Finding, width: int) -> list[Line]:
        palette = self.palette
        inks = {Severity.ERROR: palette.error, Severity.WARNING: palette.warning, Severity.NOTE: palette.accent}
        lines = [
            [Segment(finding.severity.label, inks[finding.severity]), Segment(f" {finding.code}", palette.faint)],
            *paragraph(finding.message, width, palette.strong),
            *paragraph(finding.evidence, width),
            *paragraph(headed(tr("Cure"), finding.cure), width),
        ]
        command = finding.command_line
        return [*lines, *(paragraph(command, width, palette.good, indent=2) if command else []), []]

    def content(self, width: int) -> list[Line]:
        checkup = self.scene.checkup
        self.set_titles(headed(tr("Findings"), checkup.tally) if checkup else tr("Findings"), tr("c Tokens"))
        if not self.scene.can_check:
            return self.hint(tr("Only a tokenizer that has been opened by name can be checked. v chooses one."), width)
        if checkup is None:
            return self.hint(
                tr("Checking. A model on the Hub has its embeddings fetched first. Esc stops that."), width
            )
        findings = [line for finding in checkup.findings for line in self._finding(finding, width)]
        return [*findings, *self.hint(checkup.weights, width)]


class ScoreHistogram(LinePane):
    """The bars are logarithmic, since a few dozen tokens stand against tens of thousands."""

    def depends_on(self) -> object:
        return self.scene.row_scores

    def lines(self, width: int, height: int) -> list[Line]:
        self.set_titles(tr("Training scores"), "")
        if (scores := self.scene.row_scores) is None:
            return []
        counts, step = scores.histogram(max(LEAST_BINS, min(MOST_BINS, height - 1)))
        decimals, below = max(0, 1 - math.floor(math.log10(step * 2))), round(scores.threshold / step)
        edges = [f"{place * step:.{decimals}f}" for place in range(len(counts))]
        edges[-1] = f"≥{edges[-1]}"
        figures = [f"{count:,}" for count in counts]
        room, lines = width - widest(edges) - widest(figures) - 2, []
        for place, count in enumerate(counts):
            drawn = bar(math.log1p(count) / math.log1p(max(counts)), room) if count else ""
            label = Segment(flush_right(edges[place], widest(edges)) + " ", self.palette.faint)
            ink = self.palette.warning if place < below else None
            lines.append([label, Segment(drawn, ink), Segment(" " + figures[place] if count else "")])
        caption = tr("under-trained")
        lines.insert(below, [Segment(f"↑ {caption} ".ljust(width, "─"), self.palette.warning)])
        return lines
