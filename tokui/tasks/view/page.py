"""A page is all that the pager shows at one moment. It never changes."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import NamedTuple

from tokui.tasks.view.rows import Layout, Row
from tokui.tasks.view.sources import Source
from tokui.tasks.view.texts import Place, PlacedToken
from tokui.tasks.view.totals import Totals
from tokui.tokenizer.labels import Label
from tokui.tokenizer.vocab import Pair


class PageRow(NamedTuple):
    row: Row
    record: int
    number: int | None
    """This is its line, from 1, once that is known. Prepared data has the place of the line's first token instead."""


class Selected(NamedTuple):
    first: Place
    last: Place
    tokens: int | None
    """A very long selection is counted only on request."""


@dataclass(frozen=True, eq=False, kw_only=True)
class Page:
    layout: Layout
    rows: Sequence[PageRow]
    totals: Sequence[Totals]
    """Each tokenizer has its own."""
    is_complete: bool
    """All of the source has been read."""
    records: int
    cursor: PlacedToken | None = None
    """Only an empty source has no token under the cursor."""
    label: Label = Label(())  # noqa: RUF009
    merges: Sequence[Pair] = ()
    """These made the token under the cursor. The longest is first."""
    line: int | None = None
    share: float = 0.0
    """This much of the source lies before the end of the page."""
    selected: Selected | None = None
    matched: frozenset[Place] = frozenset()
    bare_chats: frozenset[int] = frozenset()
    """These records are chats that the first tokenizer has no template for."""

    @property
    def source(self) -> Source:
        return self.layout.readers[0].source

    @property
    def lacks_numbers(self) -> bool:
        return any(number is None and row.line is not None for row, _, number in self.rows)
