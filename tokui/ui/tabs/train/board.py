"""What the Train tab is for any algorithm. What does not fit a small terminal is one key away."""

from textual.widget import Widget

from tokui.ui.state.requests.browsing import Jump
from tokui.ui.tabs.train.text import CorpusText
from tokui.ui.widgets.fields import Field
from tokui.ui.widgets.pane import Tab

WIDE, TALL = 130, 38


class Board(Tab):
    KEPT = ("_view",)
    _upper: Widget
    """All but the plots and the timeline."""

    def __init__(self, table: Widget, plots: Widget, filter_hint: str) -> None:
        super().__init__()
        self._view = "text"
        self._table, self._plots = table, plots
        self._text = CorpusText(classes="box")
        self._filter = Field("", filter_hint, lambda _: self.screen.set_focus(table))
        self._filter.display = False

    def _arrange_upper(self, wide: bool, tall: bool) -> None:
        """Show the panes that fit, and offer the keys that bring up the others."""

    def _focus_for_view(self) -> Widget | None:
        """None leaves the focus where it is."""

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
        self.send(Jump())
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
