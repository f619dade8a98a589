"""Stream the rows of CSV and TSV files as records."""

import csv
from collections import deque
from collections.abc import Iterator
from itertools import chain, islice
from typing import IO, Any

from tokui.core.messages import tr
from tokui.corpus.parsing.lines import MAX_RECORD, lines_of, undecoded_at
from tokui.corpus.parsing.records import Bad, NoCorpus, Records, undecodable
from tokui.corpus.parsing.shapes import SHAPES
from tokui.corpus.paths import paths_in

HEADER_ROWS = 20  # The column names are among these.
HEAD_LINES = 1000  # These show how cells are quoted.
MAX_REREADS = 100  # For each line of the file.


def _header(head: list[str], separators: str, field: str | None) -> tuple[int, str]:
    """The line with the column names, below any title, and its separator."""
    known = set(paths_in(field.lower())) if field else SHAPES.keys()
    first_filled = None
    for number, line in enumerate(head):
        for separator in separators:
            cells = [cell.strip().lower() for cell in next(csv.reader([line], delimiter=separator))]
            if any(cell in known for cell in cells):
                return number, separator
            if first_filled is None and any(cells):
                first_filled = number, separator
    number, likely = first_filled or (0, separators[0])
    line = head[number] if head else ""
    return number, max(separators, key=lambda separator: (line.count(separator), separator == likely))


def _quotes_cells(head: list[str]) -> bool:
    """Spreadsheets quote a TSV's cells; most programs write quotation marks as they are."""
    rows = csv.reader(head, delimiter="\t", strict=True)
    try:
        for _ in rows:
            pass
    except csv.Error:
        return rows.line_num == len(head) == HEAD_LINES
    return True


def _rows(name: str, lines: Iterator[str], **dialect: Any) -> Iterator[tuple[int, list[str] | None]]:
    """Each row's first line number, and its cells. A quotation mark that is never closed costs only its own line."""
    again: deque[str] = deque()
    taken: list[str] = []
    number, reread = 1, 0

    def feed() -> Iterator[str]:
        while line := again.popleft() if again else next(lines, ""):
            taken.append(line)
            yield line

    while reread <= MAX_REREADS * (number + len(again)):
        try:
            for cells in csv.reader(feed(), strict=True, **dialect):
                yield number, cells
                number += len(taken)
                taken.clear()
            return
        except csv.Error:
            yield number, None
            again.extendleft(reversed(taken[1:]))
            number, reread = number + 1, reread + len(taken)
            taken.clear()
    raise NoCorpus(tr("The quotation marks of {name} do not match, in line after line. Try --format text.", name=name))


def _column_names(cells: list[str]) -> list[str]:
    """A name that comes again gets its column's number."""
    firsts: dict[str, int] = {}
    names = enumerate((cell.strip() for cell in cells), 1)
    return [name if firsts.setdefault(name, at) == at or not name else f"{name}_{at}" for at, name in names]


def table_rows(name: str, text: IO[str], encoding: str, kind: str, field: str | None) -> Records:
    csv.field_size_limit(MAX_RECORD)
    lines = lines_of(name, text)
    head = list(islice(lines, HEAD_LINES))
    above, separator = _header(head[:HEADER_ROWS], "\t,;|" if kind == "tsv" else ",;\t|", field)
    quoting: Any = csv.QUOTE_MINIMAL if kind == "csv" or _quotes_cells(head[above:]) else csv.QUOTE_NONE
    is_spaced = all(line.partition(separator)[2].startswith(" ") for line in head[above : above + 2])
    dialect = {"delimiter": separator, "quoting": quoting, "skipinitialspace": is_spaced}
    names: list[str] = []
    for number, cells in _rows(name, chain(head[above:], lines), **dialect):
        place = above + number
        if cells is None:
            yield place, Bad(tr("its quotation marks do not match"))
        elif not names:
            names = _column_names(cells)
        elif undecoded_at("".join(cells)) is not None:
            yield place, undecodable(encoding)
        elif len(names) == 1 and any(cells):
            yield place, {names[0]: separator.join(cells)}
        elif any(cells[len(names) :]):
            yield place, Bad(tr("it has {cells} cells under {columns} columns", cells=len(cells), columns=len(names)))
        elif any(cell.strip() for cell in cells):
            yield place, {column: cell for column, cell in zip(names, cells, strict=False) if column}
