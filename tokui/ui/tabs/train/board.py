"""The board and the timeline are what the Train tab is for any algorithm.

A pane that does not fit a small terminal is one key away.
"""

from collections.abc import Hashable

from rich.cells import cell_len
from rich.segment import Segment
from textual import events
from textual.widget import Widget

from tokui.core.i18n import tr
from tokui.ui.state.features.contexts import JumpRequest
from tokui.ui.state.features.playback import StepRequest
from tokui.ui.tabs.train.text import CorpusText
from tokui.ui.widgets.fields import InputField
from tokui.ui.widgets.line_panes import LinePane
from tokui.ui.widgets.lines import Line, fit
from tokui.ui.widgets.pane import Tab

WIDE, TALL = 130, 38


class Board(Tab):
    KEPT = ("_view",)
    FOOTER = ("right", "left", "space", "r", "j", "i", "g", "e")
    _upper: Widget
    """This holds all but the plots and the timeline."""

    def __init__(self, table: Widget, plots: Widget, filter_hint: str) -> None:
        super().__init__()
        self._view = "text"
        self._table, self._plots = table, plots
        self._text = CorpusText(classes="box")
        self._filter = InputField("", filter_hint, lambda _: self.screen.set_focus(table))
        self._filter.display = False

    def _arrange_upper(self, wide: bool, tall: bool) -> None:
        """Show the panes that fit, and offer the keys that bring up the others."""

    def _focus_for_view(self) -> Widget | None:
        """Return the pane to focus after a change of view, or None to leave the focus where it is."""

    def _arrange(self) -> None:
        wide, tall = self.app.size.width >= WIDE, self.app.size.height >= TALL
        self._plots.display = tall or self._view == "sizes"
        self._upper.display = tall or self._view != "sizes"
        self._plots.styles.height = 11 if tall else "1fr"
        self._plots.can_focus = not self._upper.display
        self._arrange_upper(wide, tall)

    def on_resize(self) -> None:
        self._arrange()

    def first_focus(self) -> Widget:
        return self._table if self._upper.display else self._plots

    def action_view(self, view: str) -> None:
        self._view = "text" if view == self._view else view
        self._arrange()
        if pane := self._focus_for_view():
            self.screen.set_focus(pane)

    def action_jump(self) -> None:
        self.send(JumpRequest())
        if not self._text.in_view:
            self.action_view("text")

    def action_filter(self) -> None:
        if not self._upper.display:
            self.action_view("text")
        self._filter.display = True
        self.screen.set_focus(self._filter)

    def reset_view(self) -> None:
        self.escape()
        if self._view != "text":
            self.action_view("text")

    def escape(self) -> None:
        self._filter.value = ""
        self._filter.display = False


class Timeline(LinePane):
    """The last step is told in words, over a line that stands for the whole run."""

    _track = 1
    _span = 1

    def depends_on(self) -> Hashable:
        return self.scene.run, self.scene.playing, self.scene.speed

    def lines(self, width: int, height: int) -> list[Line]:
        scene, run, palette = self.scene, self.scene.run, self.palette
        if run is None:
            return []
        for sentence in run.step_wordings():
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
            self.send(StepRequest(round(share * self._span)))
