"""What the filters took out of the corpus, and what that did to the vocabulary."""

from dataclasses import replace

from rich.cells import cell_len
from rich.segment import Segment
from rich.style import Style

from tokui.core.display import counted, token_label, visible
from tokui.core.errors import TokuiError
from tokui.core.progress import Monitor
from tokui.corpus.filters import Filters
from tokui.model import TrainerModel
from tokui.training.bpe.snapshot import BpeSnapshot
from tokui.ui.widgets.line_panes import TextPane
from tokui.ui.widgets.lines import Line, fit, paragraph

LISTED = 200
QUICK_BYTES = 2_000_000  # A corpus up to this size is trained again without being asked.


def _made(run: BpeSnapshot, size: int) -> dict[bytes, None]:
    steps = range(1, min(run.step, run.step_at(size)) + 1)
    return dict.fromkeys(run.vocabulary.data(run.token_of(step)) for step in steps)


class Cleaning(TextPane):
    _asked: object = None
    _baseline: tuple[object, BpeSnapshot] | None = None

    @staticmethod
    def _course(run: BpeSnapshot) -> object:
        return (
            run.origin.selection.sources,
            replace(run.origin.selection.options, filters=Filters()),
            run.recipe,
            run.bans,
        )

    def train_uncleaned(self) -> None:
        """The same recipe and bans on the text as it was, to compare with."""
        run = self.session.run
        if "-" in run.origin.selection.sources:
            raise TokuiError("Standard input cannot be read again, so there is nothing to compare with.")
        if self._asked == (course := self._course(run)):
            return

        def work(model: TrainerModel, monitor: Monitor) -> BpeSnapshot:
            other, watch = TrainerModel(run.recipe), monitor.keywords
            other.load(
                run.origin.selection.with_options(replace(run.origin.selection.options, filters=Filters())), **watch
            )
            for data in run.bans:
                other.ban(data)
            other.run(**watch)
            return other.snapshot()

        def done(uncleaned: BpeSnapshot) -> None:
            self._baseline = course, uncleaned
            self.redraw()

        def failed(error: BaseException) -> None:
            self._asked = None if run.origin.bytes > QUICK_BYTES else course
            self.session.fail(error)

        self.session.submit(work, done, failed)
        self._asked = course

    def _tokens(self, title: str, tokens: list[bytes], style: Style, width: int) -> list[Line]:
        lines: list[Line] = [[Segment(f"{counted(len(tokens), 'token')} {title}", style + self.palette.strong)]]
        labels = (token_label(data, limit=40) for data in sorted(tokens, key=len, reverse=True)[:LISTED])
        return lines + (paragraph("  ".join(labels), width, style) if tokens else [])

    def _changes(self, run: BpeSnapshot, width: int) -> list[Line]:
        if not run.step:
            return self.hint("Train (r) to see which tokens left and entered.", width)
        if self._baseline is None or self._baseline[0] != self._course(run):
            if run.origin.bytes <= QUICK_BYTES and "-" not in run.origin.selection.sources and not self.scene.progress:
                self.train_uncleaned()
            return self.hint("c trains without the filters, to see which tokens left and entered.", width)
        # A run that has ended is compared with the other one's end; one under way, with the same size.
        size = run.recipe.vocab_size if run.stopped else run.vocabulary.size
        ours, before = _made(run, size), _made(self._baseline[1], size)
        left, entered = [data for data in before if data not in ours], [data for data in ours if data not in before]
        lines = self._tokens("left the vocabulary", left, self.palette.warning, width)
        return lines + self._tokens("entered it", entered, self.palette.good, width)

    def content(self, width: int) -> list[Line]:
        run, lines = self.scene.run, []
        if run is None or run.corpus is None:
            return []
        for name, removal in run.corpus.report.removed.items():
            lines += paragraph(f"{name}: {removal.describe()}", width, self.palette.strong, 2)
            for reason, text in removal.examples[: 3 if self.size.height > 16 else 1]:
                example = fit(visible(text), max(8, width - cell_len(reason) - 4))
                lines.append([Segment(f"  {example} "), Segment(visible(reason), self.palette.faint)])
        return lines + self._changes(run, width)
