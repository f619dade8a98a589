"""A page is all that the pager shows at one moment. It never changes."""

from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass
from itertools import islice
from typing import NamedTuple

from tokui.core.errors import TokuiError
from tokui.core.progress import Monitor
from tokui.tasks.view.rows import Layout, Row, Spot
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
    last: Spot | None = None
    share: float = 0.0
    """This much of the source lies before the end of the page."""
    selected: Selected | None = None
    matched: frozenset[Place] = frozenset()
    bare_chats: frozenset[int] = frozenset()
    """These records are chats that the first tokenizer has no template for."""

    @property
    def source(self) -> Source:
        return self.layout.readers[0].source

    def lay_out_next(self, monitor: Monitor) -> None:
        """Have the next page ready. If it cannot be made, turning to it says so."""
        if self.last:
            with suppress(TokuiError, OSError):
                list(islice(self.layout.rows_from(self.last, 1, monitor), self.layout.height + 1))

    @property
    def lacks_numbers(self) -> bool:
        return any(number is None and row.line is not None for row, _, number in self.rows)
