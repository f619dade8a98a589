"""The last step in words, over a line that stands for the whole run."""

from collections.abc import Hashable

from rich.cells import cell_len
from rich.segment import Segment
from textual import events

from tokui.analysis.explanation import explain_step
from tokui.core.messages import tr
from tokui.ui.state.requests.stepping import GoTo
from tokui.ui.widgets.line_panes import LinePane
from tokui.ui.widgets.lines import Line, fit


class Timeline(LinePane):
    _track = 1
    _span = 1
    _ended: object = None
    """A course that ran out of pairs. Going back along it keeps the scale."""

    def depends_on(self) -> Hashable:
        return self.scene.run, self.scene.playing, self.scene.speed

    def lines(self, width: int, height: int) -> list[Line]:
        scene, run, palette = self.scene, self.scene.run, self.palette
        if run is None:
            return []
        sentences = (explain_step(run, limit) for limit in (40, 8, 3))
        sentence = next((text for text in sentences if cell_len(text) < width), explain_step(run, 2))
        course = run.recipe, len(run.history), run.history[-1:]
        if run.stopped in ("min_frequency", "no_pairs"):
            self._ended = course
        ended = self._ended == course
        self._span = span = max(1, run.known_steps, 0 if ended else run.target)
        pace = tr("playing {speed}/s", speed=scene.speed) if scene.playing else tr("speed {speed}/s", speed=scene.speed)
        tail = f" {span:,}  {pace} +- "
        self._track = track = max(2, width - cell_len(tail) - 3)
        here, known = (step * (track - 1) // span for step in (run.step, run.known_steps))
        return [
            [Segment(" " + fit(sentence, width - 1))],
            [
                Segment(" 0 ", palette.faint),
                Segment("━" * here + "●", palette.accent),
                Segment("━" * (known - here) + "─" * (track - known - 1) + tail, palette.faint),
            ],
        ]

    def on_click(self, event: events.Click) -> None:
        if self.scene.run and event.y == 1 and event.x <= self._track + 3:
            share = max(0, min(1, (event.x - 3) / (self._track - 1)))
            self.send(GoTo(round(share * self._span)))
