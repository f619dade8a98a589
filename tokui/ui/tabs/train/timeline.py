"""The last step in words, over a line that stands for the whole run."""

from collections.abc import Hashable

from rich.cells import cell_len
from rich.segment import Segment
from textual import events

from tokui.analysis.steps import step_wordings
from tokui.core.messages import tr
from tokui.ui.state.requests.stepping import GoTo
from tokui.ui.widgets.line_panes import LinePane
from tokui.ui.widgets.lines import Line, fit


class Timeline(LinePane):
    _track = 1
    _span = 1

    def depends_on(self) -> Hashable:
        return self.scene.run, self.scene.playing, self.scene.speed

    def lines(self, width: int, height: int) -> list[Line]:
        scene, run, palette = self.scene, self.scene.run, self.palette
        if run is None:
            return []
        for sentence in step_wordings(run):
            if cell_len(sentence) < width:
                break
        self._span = span = max(1, run.known_steps, run.end.step)
        last = f"{span:,}" if run.end.is_known or span == run.known_steps else f"≤{span:,}"
        pace = tr("playing {speed}/s", speed=scene.speed) if scene.playing else tr("speed {speed}/s", speed=scene.speed)
        tail = f" {last}  {pace} +- "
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
