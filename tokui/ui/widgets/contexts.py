"""The commonest surroundings of the pair or token under the cursor."""

from rich.cells import cell_len
from rich.segment import Segment
from textual.timer import Timer

from tokui.core.display import token_label
from tokui.core.progress import Monitor
from tokui.model import TrainerModel
from tokui.training.bpe.queries import Context
from tokui.ui.state.worker import Job
from tokui.ui.widgets.lines import Line, fit
from tokui.ui.widgets.panel import TextPanel

REST = 0.15  # Counting visits every occurrence, so it waits until the cursor and the steps have rested this long.


class Contexts(TextPanel):
    _asked: object = None
    _timer: Timer | None = None

    def _count(self) -> None:
        session, run, subject = self.session, self.scene.run, self.scene.known_subject

        def work(model: TrainerModel, monitor: Monitor) -> list[Context]:
            return model.contexts(subject, 40) if run and model.tokenizer is run.tokenizer else []

        if run and run.corpus and subject:
            job = Job(work, lambda found: session.change(contexts=(run, subject, found)), changes_model=False)
            session.worker.submit(job)

    def content(self, width: int) -> list[Line]:
        scene, palette = self.scene, self.palette
        run, subject = scene.run, scene.known_subject
        if run is None or run.corpus is None or not subject:
            return self.hint("Put the cursor on a pair or a token." if run and run.corpus else "", width)
        if scene.contexts is None or scene.contexts[:2] != (run, subject):
            if (run, subject) != self._asked and not scene.progress and not scene.playing:
                if self._timer:
                    self._timer.stop()
                self._asked, self._timer = (run, subject), self.set_timer(REST, self._count)
            return []
        if not (found := scene.contexts[2]):
            return self.hint("It does not occur in the corpus now.", width)

        def label(token: int | None) -> str:
            return "|" if token is None else token_label(run.vocabulary.data(token), limit=12)

        middle = [Segment(label(token), style) for token, style in zip(subject, palette.marked, strict=False)]
        digits = len(f"{found[0].count:,}")
        side = min(max(cell_len(label(context.before)) for context in found), (width - digits) // 3)
        lines = []
        for before, after, count in found:
            left = fit(label(before), min(side, cell_len(label(before))))
            lines.append(
                [
                    Segment(f"{count:>{digits},}  " + " " * (side - cell_len(left)), palette.faint),
                    Segment(f"{left} ", palette.faint if before is None else None),
                    *middle,
                    Segment(f" {label(after)}", palette.faint if after is None else None),
                ]
            )
        return lines + self.hint("| is where the split cuts.", width)
