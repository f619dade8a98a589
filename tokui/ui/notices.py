"""The last notice. The tab gives up lines for it, so it covers nothing."""

from rich.segment import Segment

from tokui.ui.state.effects import Notice
from tokui.ui.widgets.line_panes import TextPane
from tokui.ui.widgets.lines import Line, padded, paragraph

KEPT_LINES = 12  # Of the screen, for the other panes. A notice that is longer than the rest scrolls.


class NoticeLines(TextPane, can_focus=False):
    notice: Notice | None = None

    def on_mount(self) -> None:
        self.display = self.notice is not None

    def show(self, notice: Notice | None) -> None:
        self.notice, self.top = notice, 0
        self.display = notice is not None
        self._fit()

    @property
    def overflows(self) -> bool:
        return self.can_focus

    def _fit(self) -> None:
        width, height = self.app.size
        needed, room = len(self.content(width)), max(3, height - KEPT_LINES)
        self.can_focus = needed > room
        if needed:
            self.styles.height = min(needed, room)
        self.redraw()

    def on_resize(self) -> None:
        self._fit()

    def depends_on(self) -> object:
        return self.notice, self.top

    def content(self, width: int) -> list[Line]:
        if self.notice is None:
            return []
        style = self.palette.error if self.notice.is_error else self.palette.notice
        rows = paragraph(self.notice.text, width - 2)
        return [list(Segment.apply_style(padded([Segment(" "), *row], width), style)) for row in rows]
