"""What the filters took out of the corpus, and what that did to the vocabulary."""

from rich.cells import cell_len
from rich.segment import Segment
from rich.style import Style

from tokui.core.display import token_label, visible
from tokui.core.messages import headed, tr, tr_n
from tokui.core.options import label_of
from tokui.core.progress import Monitor
from tokui.core.wrapping import wrap_list
from tokui.tasks.unfiltered import TokenChanges, token_changes
from tokui.training.snapshot import Snapshot
from tokui.ui.state.requests.cleaning import TrainUnfiltered
from tokui.ui.state.requests.general import Lookup
from tokui.ui.widgets.line_panes import TextPane
from tokui.ui.widgets.lines import Line, fit, paragraph

LISTED = 200
TALL = 17


class CompareVocabularies(Lookup[TokenChanges]):
    unfiltered: Snapshot
    run: Snapshot

    def find(self, monitor: Monitor) -> TokenChanges:
        return token_changes(self.unfiltered, self.run)


def can_be_compared(run: Snapshot) -> bool:
    """The unfiltered run is kept at its end, from which only merges lead back."""
    return bool(run.stopped if run.recipe.algorithm == "unigram" else run.step)


class Cleaning(TextPane):
    def scene_changed(self) -> None:
        run = self.scene.run
        if run is None or not can_be_compared(run) or not self.scene.is_filtered:
            return
        if unfiltered := self.scene.unfiltered:
            self.send(CompareVocabularies(unfiltered, run))
        else:
            self.send(TrainUnfiltered(only_if_quick=True))

    def _tokens(self, title: str, tokens: tuple[bytes, ...], style: Style, width: int) -> list[Line]:
        lines: list[Line] = [[Segment(title, style + self.palette.strong)]]
        if tokens:
            labels = (token_label(data, limit=40) for data in tokens[:LISTED])
            lines += [[Segment(row, style)] for row in wrap_list(labels, width, cell_len)]
        return lines

    def _changes(self, run: Snapshot, width: int) -> list[Line]:
        if not can_be_compared(run):
            return self.hint(tr("Train (r) to see which tokens left and entered."), width)
        if self.scene.unfiltered is None:
            return self.hint(tr("c trains without the filters, to see which tokens left and entered."), width)
        changes = self.scene.latest(CompareVocabularies)
        if changes is None:
            return []
        left = tr_n("{count:,} token left the vocabulary", "{count:,} tokens left the vocabulary", len(changes.left))
        entered = tr_n("{count:,} token entered it", "{count:,} tokens entered it", len(changes.entered))
        lines = self._tokens(left, changes.left, self.palette.warning, width)
        return lines + self._tokens(entered, changes.entered, self.palette.good, width)

    def content(self, width: int) -> list[Line]:
        self.set_titles(tr("Filtered out"), tr("c Enlarge"))
        run = self.scene.run
        if run is None or run.corpus is None:
            return []
        examples = 3 if self.size.height >= TALL else 1
        lines = []
        for name, removal in run.corpus.report.removed.items():
            heading = headed(label_of(name), removal.describe())
            lines += paragraph(heading, width, self.palette.strong, indent=2)
            for kept_reason, text in removal.examples[:examples]:
                reason = self.scene.reworded(kept_reason)
                example = fit(visible(text), max(8, width - cell_len(reason) - 4))
                lines.append([Segment(f"  {example} "), Segment(visible(reason), self.palette.faint)])
        return lines + self._changes(run, width)
