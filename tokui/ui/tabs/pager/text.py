"""Draw the page's rows: each line's number and count, and its tokens."""

from collections.abc import Sequence
from functools import lru_cache

from rich.cells import cell_len
from rich.segment import Segment
from rich.style import Style
from textual import events

from tokui.core.i18n import clauses, tr, tr_n
from tokui.core.text import short_number
from tokui.tasks.view.page import Page, PageRow
from tokui.tasks.view.rows import COUNT_WIDTH, Fragment, Shape
from tokui.tasks.view.texts import Kind, Place
from tokui.ui.state.features.pager import MoveRequest, ShapeRequest
from tokui.ui.widgets.colours import Palette
from tokui.ui.widgets.line_panes import LinePane
from tokui.ui.widgets.lines import Line, paragraph, width_of

WHEEL = 3  # A turn of the wheel scrolls this many rows.
_UNDERLINED = Style(underline=True)


def _filled(line: Line, width: int) -> Line:
    return [*line, Segment(" " * (width - width_of(line)))]


@lru_cache(256)
def _joined(style: Style, other: Style) -> Style:
    return style + other


class _Painter:
    def __init__(self, page: Page, palette: Palette) -> None:
        self._page, self._layout, self._palette = page, page.layout, palette
        self._tokenizers = [reader.tokenizer for reader in page.layout.readers]
        self._kinds = {Kind.SPECIAL: palette.special, Kind.UNKNOWN: palette.unknown}

    def _is_pointed_at(self, fragment: Fragment, side: int) -> bool:
        """On the second side, that holds for all that shares text with the cursor."""
        cursor, token = self._page.cursor, fragment.token
        if cursor is None or not side:
            return cursor is not None and token.place == cursor.place
        overlaps = token.place.offset < cursor.end and cursor.place.offset < token.end
        return overlaps and token.place.record == cursor.place.record

    def _style(self, fragment: Fragment, side: int) -> Style:
        page, palette, token = self._page, self._palette, fragment.token
        if self._is_pointed_at(fragment, side):
            return palette.marked[side]
        if not side and page.selected and page.selected.first <= token.place <= page.selected.last:
            return _joined(palette.cursor, _UNDERLINED) if fragment.shade else palette.cursor
        if not side and token.place in page.matched:
            return palette.newest
        if token.id is None:
            return palette.faint
        shade = -fragment.shade % len(palette.old)  # The first and the last differ most.
        if token.is_masked:
            return _joined(palette.old[fragment.shade % len(palette.old)], palette.faint)
        if token.kind in self._kinds:
            return self._kinds[token.kind]
        if len(self._tokenizers) > 1 and not fragment.is_unshared:
            style = palette.old[shade]
        else:
            style = palette.token_style(self._tokenizers[side], token.id, fragment.colour, shade)
        return _joined(style, _UNDERLINED) if token.kind is Kind.CHANGED else style

    def _tokens(self, fragments: Sequence[Fragment], side: int) -> Line:
        palette, line = self._palette, []
        for fragment in fragments:
            line += palette.segments(fragment.parts, self._style(fragment, side))
            if self._layout.shows_ids:
                used = cell_len("".join(part.text for part in fragment.parts))
                line.append(Segment(palette.separator.ljust(fragment.width - used), palette.faint))
            elif palette.separator:
                line.append(Segment(palette.separator, palette.faint))
        return line

    def _ids(self, fragments: Sequence[Fragment], side: int) -> Line:
        strong, faint = self._palette.strong, self._palette.faint
        numbers = (
            Segment(fragment.number.ljust(fragment.width), strong if self._is_pointed_at(fragment, side) else faint)
            for fragment in fragments
        )
        return list(Segment.simplify(numbers))

    def _count(self, opens: Place | None, tokens: int | None, side: int) -> str:
        if opens is None:
            return ""
        count = self._page.totals[side].long_lines.get(opens) if tokens is None else tokens
        return ".." if count is None else str(count) if count < 10**COUNT_WIDTH else short_number(count)

    def _heading(self, shown: PageRow, width: int) -> Line:
        facts = [tr("Record {number:,}", number=shown.record + 1)]
        if counts := [column.tokens for column in shown.row.columns if column.tokens is not None]:
            facts.append(" | ".join(tr_n("{count:,} token", "{count:,} tokens", count) for count in counts))
        if shown.record in self._page.bare_chats:
            facts.append(tr("a chat, without a template"))
        title = f" {clauses(*facts)} "
        rule = "─" * (width - cell_len(title) - 2)
        return [
            Segment("──", self._palette.faint),
            Segment(title, self._palette.accent),
            Segment(rule, self._palette.faint),
        ]

    def lines(self, shown: PageRow, is_top: bool) -> list[Line]:
        """A row takes a second line for its ids. A long line's number is repeated at the top of the screen."""
        layout, palette, (row, _, number) = self._layout, self._palette, shown
        if row.line is None:
            return [*([[]] if layout.shows_ids else []), self._heading(shown, layout.shape.width)]
        is_numbered = number is not None and (is_top or any(column.opens for column in row.columns))
        text: Line = [Segment((str(number) if is_numbered else "").rjust(layout.number_width), palette.faint)]
        ids: Line = [Segment(" " * layout.number_width)]
        for side, (fragments, opens, tokens) in enumerate(row.columns):
            edge = layout.number_width + side * layout.column_width
            rule = [Segment("│", palette.faint)] if side else [Segment(" ")]
            count = Segment(self._count(opens, tokens, side).rjust(COUNT_WIDTH) + " ", palette.accent)
            text = [*_filled(text, edge), *rule, count, *self._tokens(fragments, side)]
            if layout.shows_ids:
                ids = [*_filled(ids, edge), *rule, Segment(" " * (COUNT_WIDTH + 1)), *self._ids(fragments, side)]
        return [text, ids] if layout.shows_ids else [text]


class PagedText(LinePane, can_focus=True):
    takes_arrows = True

    @property
    def _page(self) -> Page | None:
        return self.scene.paging.page if self.scene.paging else None

    def on_resize(self) -> None:
        (width, height), palette = self.size, self.palette
        if width and height:
            self.send(ShapeRequest(Shape(width, height, cell_len, len(palette.tokens), len(palette.separator))))

    def depends_on(self) -> object:
        return self._page, self.scene.paging and self.scene.paging.problem, self.scene.locale

    def lines(self, width: int, height: int) -> list[Line]:
        page, paging = self._page, self.scene.paging
        if paging and paging.problem:
            return paragraph(paging.problem, width, self.palette.warning)
        if page is None or not page.rows:
            return self.hint(tr("There is no text here.") if page and page.is_complete else tr("Reading.."), width)
        painter = _Painter(page, self.palette)
        return [line for y, shown in enumerate(page.rows) for line in painter.lines(shown, is_top=not y)]

    def _place_at(self, x: int, y: int) -> Place | None:
        if (page := self._page) is None:
            return None
        layout = page.layout
        y = y // 2 if layout.shows_ids else y
        side = min(len(layout.readers) - 1, max(0, x - layout.number_width) // layout.column_width)
        x -= layout.number_width + side * layout.column_width + COUNT_WIDTH + 2
        fragments = page.rows[y].row.columns[side].fragments if 0 <= y < len(page.rows) else ()
        for fragment in fragments:
            if (x := x - fragment.width) < 0:
                return fragment.token.place
        return fragments[-1].token.place if fragments else None

    def on_mouse_down(self, event: events.MouseDown) -> None:
        if place := self._place_at(event.x, event.y):
            self.send(MoveRequest(lambda pager: pager.point_at(place)))

    def on_mouse_move(self, event: events.MouseMove) -> None:
        page = self._page
        place = self._place_at(event.x, event.y) if event.button else None
        if place and page and page.cursor and place != page.cursor.place:
            self.send(MoveRequest(lambda pager: pager.point_at(place, selects=True)))

    def on_mouse_scroll_down(self) -> None:
        self.send(MoveRequest(lambda pager: pager.scroll(WHEEL)))

    def on_mouse_scroll_up(self) -> None:
        self.send(MoveRequest(lambda pager: pager.scroll(-WHEEL)))
