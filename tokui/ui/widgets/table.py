"""A table is a list that sorts by any of its columns, on a key or a click on the heading."""

from collections.abc import Callable, Sequence
from typing import Any, ClassVar, NamedTuple

from rich.cells import cell_len
from rich.segment import Segment
from rich.style import Style
from textual import events

from tokui.core.i18n import tr, translatable
from tokui.ui.widgets.keys import key
from tokui.ui.widgets.line_panes import ListPane
from tokui.ui.widgets.lines import Line

_UNDERLINED = Style(underline=True)


class Column(NamedTuple):
    title: str
    value: Callable[[int], Any] = int
    """It gives what the row of an index sorts by. Rows with None come last."""
    starts_descending: bool = False


class Sort(NamedTuple):
    column: int
    is_descending: bool

    def order(self, length: int, value: Callable[[int], Any]) -> list[int]:
        """List the indices of the rows. Equal ones keep the table's own order."""
        values = list(map(value, range(length)))
        known = [index for index in range(length) if values[index] is not None]
        known.sort(key=values.__getitem__, reverse=self.is_descending)
        return known + [index for index in range(length) if values[index] is None]


class Table(ListPane):
    """A row keeps its index however the table is sorted, and the cursor is a position on the screen.

    A table with too many rows to sort between two keys has that done elsewhere, and overrides `index_at`.
    """

    KEPT: ClassVar[tuple[str, ...]] = ("cursor", "top", "sort")
    BINDINGS: ClassVar = [
        key("greater_than_sign", "sort_by(1)", translatable("Sort"), translatable("Sort by the next column")),
        key("less_than_sign", "sort_by(-1)", translatable("Sort"), translatable("Sort by the previous column")),
        key("R", "reverse", translatable("Reverse"), translatable("Reverse the sort")),
    ]
    sort: Sort | None = None
    """With None the rows are in the table's own order."""
    _order: tuple[object, Sequence[int]] = (None, ())
    _given_titles: tuple[str, str | None] = ("", None)
    _title_spans: Sequence[tuple[int, range]] = ()
    """Each column whose title is in the heading has its number here, with the cells of the title."""

    def columns(self) -> Sequence[Column]:
        return ()

    def rows_source(self) -> object:
        """The order is kept until this changes."""
        return self.scene.run

    def _sorted(self) -> Sequence[int]:
        columns = self.columns() if self.sort else ()
        if self.sort is None or self.sort.column >= len(columns):
            return range(self.length())
        if self._order[0] != (source := (self.rows_source(), self.sort, self.length())):
            self._order = source, self.sort.order(self.length(), columns[self.sort.column].value)
        return self._order[1]

    def index_at(self, position: int) -> int:
        return self._sorted()[position]

    def position_of(self, index: int) -> int:
        return self._sorted().index(index) if index < self.length() else index

    @property
    def chosen_index(self) -> int:
        """This is the index of the row under the cursor. The table must have a row."""
        return self.index_at(min(self.cursor, self.length() - 1))

    def sort_changed(self) -> None:
        self.cursor = 0
        self.on_cursor()

    def set_sort(self, sort: Sort | None) -> None:
        self.sort, self._drawn_from = sort, None
        self.sort_changed()
        self.set_titles(*self._given_titles)
        self.redraw()

    def _sort_by(self, column: int | None) -> None:
        self.set_sort(None if column is None else Sort(column, self.columns()[column].starts_descending))

    def action_sort_by(self, by: int) -> None:
        """The table's own order comes after the last column."""
        choices = [None, *range(len(self.columns()))]
        current = self.sort.column + 1 if self.sort else 0
        self._sort_by(choices[(current + by) % len(choices)])

    def action_reverse(self) -> None:
        if self.sort:
            self.set_sort(self.sort._replace(is_descending=not self.sort.is_descending))
        else:
            self.action_sort_by(1)

    @property
    def sort_label(self) -> str:
        columns = self.columns() if self.sort else ()
        if self.sort is None or self.sort.column >= len(columns):
            return ""
        return tr("by {column}", column=columns[self.sort.column].title) + (" ↓" if self.sort.is_descending else " ↑")

    def sort_remark(self) -> str:
        """This takes the place of the keys on the lower border."""
        return tr("{order}  R Reverse", order=self.sort_label) if self.sort_label else ""

    def set_titles(self, title: str, subtitle: str | None = None) -> None:
        self._given_titles = title, subtitle
        super().set_titles(title, self.sort_remark() or subtitle)

    def drawn_heading(self, width: int) -> list[Line]:
        """Find the columns' titles in the heading, to underline the sorted one and to know where a click falls."""
        lines = self.heading(width)
        if not lines:
            return lines
        text, end, spans = "".join(segment.text for segment in lines[0]), 0, []
        for number, column in enumerate(self.columns()):
            if (start := f" {text} ".find(f" {column.title} ", end)) >= 0:
                end = start + len(column.title)
                spans.append((number, range(cell_len(text[:start]), cell_len(text[:end]))))
                if self.sort and self.sort.column == number:
                    faint, marked = self.palette.faint, self.palette.accent + _UNDERLINED
                    lines[0] = [Segment(text[:start], faint), Segment(column.title, marked), Segment(text[end:], faint)]
        self._title_spans = spans
        return lines

    def on_click(self, event: events.Click) -> None:  # type: ignore[override]
        offset = event.get_content_offset(self)
        if offset and offset.y < self._heading_rows:
            for number, cells in self._title_spans:
                if offset.x - 1 in cells and self.sort and self.sort.column == number:
                    self.action_reverse()
                elif offset.x - 1 in cells:
                    self._sort_by(number)
