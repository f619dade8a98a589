"""These panes draw lines from the scene, and repaint only those that changed."""

from typing import ClassVar

from rich.segment import Segment
from rich.style import Style
from textual import events
from textual.geometry import Region
from textual.strip import Strip

from tokui.core.i18n import tr_n, translatable
from tokui.ui.widgets.keys import key
from tokui.ui.widgets.lines import Line, padded, paragraph
from tokui.ui.widgets.pane import Pane

FAR = 1 << 40  # No pane has this many rows.


class LinePane(Pane):
    _lines: list[Line]
    _drawn_from: object = None
    _base_style: Style | None = None

    def __init__(self, *, id: str | None = None, classes: str | None = None) -> None:
        super().__init__(id=id, classes=classes)
        self._lines = []

    def lines(self, width: int, height: int) -> list[Line]:
        return []

    def depends_on(self) -> object:
        """A pane that is costly to draw names what it draws from, and is left alone while that holds."""
        return object()

    def redraw(self) -> None:
        width, height = self.size if self.in_view else (0, 0)
        if not (width and height):
            return
        if (source := (self.depends_on(), width, height, id(self.palette))) != self._drawn_from:
            old, self._lines, self._drawn_from = self._lines, self.lines(width, height)[:height], source
            changed = [y for y in range(height) if old[y : y + 1] != self._lines[y : y + 1]]
            if changed:
                self.refresh(*(Region(0, y, width, 1) for y in changed))

    def render_lines(self, crop: Region) -> list[Strip]:
        if self._drawn_from is None:  # Textual paints a new widget before it tells it its size.
            self.redraw()
        if self._base_style is None:  # Finding it walks up the widget tree, so it is kept until a style changes.
            self._base_style = self.rich_style
        return super().render_lines(crop)

    def notify_style_update(self) -> None:
        self._base_style = None
        super().notify_style_update()

    def render_line(self, y: int) -> Strip:
        line = padded(self._lines[y] if y < len(self._lines) else [], self.size.width)
        return Strip(Segment.apply_style(line, self._base_style), self.size.width)

    def hint(self, text: str, width: int) -> list[Line]:
        return paragraph(text, width, self.palette.faint)

    def on_resize(self) -> None:
        self.redraw()


class ScrollingPane(LinePane, can_focus=True):
    BINDINGS: ClassVar = [
        key("up", "move(-1)", translatable("Up")),
        key("down", "move(1)", translatable("Down")),
        key("pageup", "page(-1)", translatable("A page up")),
        key("pagedown", "page(1)", translatable("A page down")),
        key("home", "end(-1)", translatable("To the start")),
        key("end", "end(1)", translatable("To the end")),
    ]
    top = 0

    def action_move(self, by: int) -> None:
        self.top += by
        self.redraw()

    def action_page(self, direction: int) -> None:
        self.action_move(direction * max(1, self.size.height - 1))

    def action_end(self, direction: int) -> None:
        self.action_move(direction * FAR)

    def on_mouse_scroll_down(self) -> None:
        self.action_move(2)

    def on_mouse_scroll_up(self) -> None:
        self.action_move(-2)


class TextPane(ScrollingPane):
    def content(self, width: int) -> list[Line]:
        return []

    def lines(self, width: int, height: int) -> list[Line]:
        content = self.content(width)
        self.top = max(0, min(self.top, len(content) - height))
        shown, hidden = content[self.top : self.top + height], len(content) - self.top - height
        if hidden > 0 and height > 2:
            shown[-1] = [Segment(tr_n("↓ {count} more line", "↓ {count} more lines", hidden + 1), self.palette.faint)]
        return shown


class ListPane(ScrollingPane):
    """A list has rows under a cursor. Only those in view are drawn, so their number does not matter.

    Textual's OptionList takes 1.8 s of CPU to open 50,000 rows, and repaints every row in view (2.3 kB) for each key.
    """

    cursor = 0
    _heading_rows = 0

    def length(self) -> int:
        return 0

    def heading(self, width: int) -> list[Line]:
        return []

    def drawn_heading(self, width: int) -> list[Line]:
        return self.heading(width)

    def index_at(self, position: int) -> int:
        """Give the index of the row that is drawn at a position."""
        return position

    def row(self, index: int, width: int) -> Line:
        return []

    def when_empty(self) -> str:
        return ""

    def on_cursor(self) -> None:
        """The cursor has come to a row, or the list has taken the focus."""

    async def action_choose(self) -> None:
        """Act on the row under the cursor, after Enter or a double click."""

    def lines(self, width: int, height: int) -> list[Line]:
        length = self.length()
        if not length:
            return self.hint(self.when_empty(), width)
        lines = self.drawn_heading(width - 1) if height > 1 else []
        lines, self._heading_rows = [[Segment(" "), *line] for line in lines], len(lines)
        room = height - len(lines)
        self.cursor = max(0, min(self.cursor, length - 1))
        self.top = max(0, self.cursor - room + 1, min(self.top, self.cursor, length - room))
        style = self.palette.cursor if self.screen.focused is self else self.palette.idle_cursor
        for position in range(self.top, min(length, self.top + room)):
            line = [Segment(">" if position == self.cursor else " "), *self.row(self.index_at(position), width - 1)]
            if position == self.cursor:
                # Faint text would be lost on the cursor's colour.
                line = [Segment(part.text) if part.style == self.palette.faint else part for part in line]
                line = list(Segment.apply_style(padded(line, width), style))
            lines.append(line)
        return lines

    def action_move(self, by: int) -> None:
        self.cursor = max(0, min(self.cursor + by, self.length() - 1))
        self.on_cursor()
        self.redraw()

    def on_focus(self) -> None:
        self.action_move(0)

    async def on_click(self, event: events.Click) -> None:
        offset = event.get_content_offset(self)
        if offset and offset.y >= self._heading_rows and self.top + offset.y - self._heading_rows < self.length():
            self.action_move(self.top + offset.y - self._heading_rows - self.cursor)
            if event.chain == 2:
                await self.run_action("choose")
