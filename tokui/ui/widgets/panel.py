"""The base of every pane: a widget that draws lines from the scene, and repaints only those that changed."""

from collections.abc import Hashable
from typing import TYPE_CHECKING, ClassVar, cast

from rich.segment import Segment
from rich.style import Style
from textual import events
from textual.binding import Binding
from textual.content import Content
from textual.dom import DOMNode
from textual.geometry import Region
from textual.strip import Strip
from textual.widget import Widget

from tokui.core.display import visible
from tokui.ui.state.scene import Scene
from tokui.ui.state.session import Session
from tokui.ui.widgets.lines import Line, padded, paragraph
from tokui.ui.widgets.palette import Palette

if TYPE_CHECKING:
    from tokui.ui.app import Explorer


def key(keys: str, action: str, label: str, about: str = "", *, show: bool = False) -> Binding:
    """Priority bindings run in the order in which keys arrive, however fast that is."""
    return Binding(keys, action, label, show=show, tooltip=about or label, priority=True)


def first_keys(node: DOMNode) -> list[Binding]:
    """The bindings that a node's own class declares, each with the first of its keys."""
    return [own.with_key(own.key.split(",")[0]) for own in node.BINDINGS if isinstance(own, Binding)]


class Part(Widget):
    """Any widget of the explorer that follows the scene."""

    ALLOW_SELECT = False
    leads = False
    """It may change the scene in answer, so it hears first, and the others draw once."""

    @property
    def explorer(self) -> "Explorer":
        return cast("Explorer", self.app)

    @property
    def session(self) -> Session:
        return self.explorer.session

    @property
    def scene(self) -> Scene:
        return self.session.scene

    @property
    def palette(self) -> Palette:
        return self.explorer.palette

    @property
    def in_view(self) -> bool:
        return all(node.display for node in self.ancestors_with_self)

    def on_mount(self) -> None:
        self.auto_links = False
        self.session.watchers.insert(0 if self.leads else len(self.session.watchers), self.redraw)

    def on_unmount(self) -> None:
        self.session.watchers.remove(self.redraw)

    def redraw(self) -> None:
        """Called when the scene has changed."""

    def entitle(self, title: str, subtitle: str | None = None) -> None:
        """The subtitle offers the widget's own keys by default. Setting it repaints all, so only a new one is set."""
        if subtitle is None:
            shown = (binding for binding in first_keys(self) if binding.show)
            subtitle = "  ".join(f"{self.app.get_key_display(binding)} {binding.description}" for binding in shown)
        if (title, subtitle) != getattr(self, "_titles", None):
            self._titles = title, subtitle
            self.border_title, self.border_subtitle = Content(visible(title)), Content(visible(subtitle))


class Panel(Part):
    _lines: list[Line]
    _drawn_from: Hashable = None
    _base_style: Style | None = None

    def __init__(self, *, id: str | None = None, classes: str | None = None) -> None:
        super().__init__(id=id, classes=classes)
        self._lines = []

    def lines(self, width: int, height: int) -> list[Line]:
        return []

    def depends_on(self) -> Hashable:
        """A panel that is costly to draw names what it draws from, and is left alone while that holds."""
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
        self._base_style = self.rich_style  # It walks up the widget tree, so once for all lines.
        return super().render_lines(crop)

    def render_line(self, y: int) -> Strip:
        line = padded(self._lines[y] if y < len(self._lines) else [], self.size.width)
        return Strip(Segment.apply_style(line, self._base_style), self.size.width)

    def hint(self, text: str, width: int) -> list[Line]:
        return paragraph(text, width, self.palette.faint)

    def on_resize(self) -> None:
        self.redraw()

    def on_show(self) -> None:
        self.redraw()


class Scrolling(Panel, can_focus=True):
    BINDINGS: ClassVar = [
        key("up", "move(-1)", "Up"),
        key("down", "move(1)", "Down"),
        key("pageup", "page(-1)", "A page up"),
        key("pagedown", "page(1)", "A page down"),
        key("home", "end(-1)", "To the start"),
        key("end", "end(1)", "To the end"),
    ]
    top = 0

    def action_move(self, by: int) -> None:
        self.top += by
        self.redraw()

    def action_page(self, direction: int) -> None:
        self.action_move(direction * max(1, self.size.height - 1))

    def action_end(self, direction: int) -> None:
        self.action_move(direction << 40)

    def on_mouse_scroll_down(self) -> None:
        self.action_move(2)

    def on_mouse_scroll_up(self) -> None:
        self.action_move(-2)


class TextPanel(Scrolling):
    def content(self, width: int) -> list[Line]:
        return []

    def lines(self, width: int, height: int) -> list[Line]:
        content = self.content(width)
        self.top = max(0, min(self.top, len(content) - height))
        shown, hidden = content[self.top : self.top + height], len(content) - self.top - height
        if hidden > 0 and height > 2:
            shown[-1] = [Segment(f"↓ {hidden + 1} more lines", self.palette.faint)]
        return shown


class ListPanel(Scrolling):
    """Rows under a cursor. Only those in view are drawn, so their number does not matter."""

    cursor = 0
    _heading_rows = 0

    def length(self) -> int:
        return 0

    def heading(self, width: int) -> list[Line]:
        return []

    def row(self, index: int, width: int) -> Line:
        return []

    def when_empty(self) -> str:
        return ""

    def on_cursor(self) -> None:
        """The cursor has come to a row, or the list has taken the focus."""

    async def action_choose(self) -> None:
        """Enter, or a double click."""

    def lines(self, width: int, height: int) -> list[Line]:
        length = self.length()
        if not length:
            return self.hint(self.when_empty(), width)
        lines = self.heading(width - 1) if height > 2 else []
        lines, self._heading_rows = [[Segment(" "), *line] for line in lines], len(lines)
        room = height - len(lines)
        self.cursor = max(0, min(self.cursor, length - 1))
        self.top = max(0, self.cursor - room + 1, min(self.top, self.cursor, length - room))
        style = self.palette.cursor if self.screen.focused is self else self.palette.idle_cursor
        for index in range(self.top, min(length, self.top + room)):
            line = [Segment(">" if index == self.cursor else " "), *self.row(index, width - 1)]
            if index == self.cursor:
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


class Tab(Part):
    """Mounted when it is first shown."""

    def first_focus(self) -> Widget:
        return next(widget for widget in self.query(Scrolling) if widget.in_view)

    def escape(self) -> None:
        """Esc was pressed."""

    def copy(self) -> bool:
        """Copy what the tab has to offer, if anything."""
        return False
