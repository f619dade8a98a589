"""A page says what a report holds, and nothing of its format. Its text is plain, and each renderer escapes it."""

from collections.abc import Mapping, Sequence
from typing import NamedTuple

Cell = str | int | float | None


class Column(NamedTuple):
    title: str
    figures: str = ""
    """A column of numbers has their format, such as `.1%`. CSV has the numbers themselves."""
    is_literal: bool = False
    """It holds tokens, patterns or names, in which every character counts."""

    def shown(self, cell: Cell) -> str:
        if cell is None:
            return ""
        return cell if isinstance(cell, str) else format(cell, self.figures)


class Table(NamedTuple):
    columns: Sequence[Column]
    rows: Sequence[Sequence[Cell]]

    def shown_rows(self) -> list[list[str]]:
        return [list(map(Column.shown, self.columns, row)) for row in self.rows]


class Curve(NamedTuple):
    name: str
    values: Sequence[float]


class Chart(NamedTuple):
    """Each curve has a value at each of the `places`, which rise."""

    title: str
    axis: str
    places: Sequence[int]
    curves: Sequence[Curve]
    figures: str = ".2f"
    is_logarithmic: bool = False


class Patch(NamedTuple):
    """A patch is one token of a coloured text."""

    label: str
    id: int
    is_text: bool = True
    """A special token and an unknown one are not."""
    ends_line: bool = False


class ColouredText(NamedTuple):
    caption: str
    patches: Sequence[Patch]


class Code(NamedTuple):
    language: str
    text: str


Block = str | Table | Chart | ColouredText | Code
"""A string is a paragraph."""


class Section(NamedTuple):
    title: str
    blocks: Sequence[Block]


class Page(NamedTuple):
    title: str
    lead: str
    sections: Sequence[Section]
    data: Table
    """This is the table that CSV holds. It has all its rows, where a section may show only the first."""
    card: Mapping[str, str] = {}
    """This is the metadata of a model card, for the Hub."""
