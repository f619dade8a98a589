"""Stream the rows of CSV, TSV and Parquet files as records."""

import csv
from collections import deque
from collections.abc import Iterator
from itertools import chain, islice
from typing import IO, Any

from tokui.core.errors import TokuiError
from tokui.corpus import parsers
from tokui.corpus.parsers import Bad, NoCorpus, Records, lines_of, undecoded_at
from tokui.corpus.records import SHAPES, paths_in

HEADER_ROWS = 20
MAX_REREADS = 100  # For each line of the file.


def _header(head: list[str], separators: str, field: str | None) -> tuple[int, str]:
    """The line with the column names, below any title, and its separator."""
    known = set(paths_in(field.lower())) if field else SHAPES.keys()
    rows = [
        (number, mark, next(csv.reader([line], delimiter=mark)))
        for number, line in enumerate(head)
        for mark in separators
    ]
    rows = [row for row in rows if any(cell.strip() for cell in row[2])]
    named = [row for row in rows if any(cell.strip().lower() in known for cell in row[2])]
    number, mark, _ = (named or rows or [(0, separators[0], [])])[0]
    return number, max(
        separators, key=lambda other: (head[number].count(other) * (not named), other == mark)
    ) if head else mark


def _quotes_cells(head: list[str]) -> bool:
    """Spreadsheets quote a TSV's cells; most programs write quotation marks as they are."""
    rows = csv.reader(head, delimiter="\t", strict=True)
    try:
        for _ in rows:
            pass
    except csv.Error:
        return rows.line_num == len(head) == 50 * HEADER_ROWS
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
    raise NoCorpus(f"The quotation marks of {name} do not match, in line after line. Try --format text.")


def _column_names(cells: list[str]) -> list[str]:
    """A name that comes again gets its column's number."""
    firsts: dict[str, int] = {}
    names = enumerate((cell.strip() for cell in cells), 1)
    return [name if firsts.setdefault(name, at) == at or not name else f"{name}_{at}" for at, name in names]


def table_rows(name: str, text: IO[str], encoding: str, kind: str, field: str | None) -> Records:
    csv.field_size_limit(parsers.MAX_RECORD)
    lines = lines_of(name, text)
    head = list(islice(lines, 50 * HEADER_ROWS))
    above, separator = _header(head[:HEADER_ROWS], "\t,;|" if kind == "tsv" else ",;\t|", field)
    quoting: Any = csv.QUOTE_MINIMAL if kind == "csv" or _quotes_cells(head[above:]) else csv.QUOTE_NONE
    is_spaced = all(line.partition(separator)[2].startswith(" ") for line in head[above : above + 2])
    dialect = {"delimiter": separator, "quoting": quoting, "skipinitialspace": is_spaced}
    names: list[str] = []
    for number, cells in _rows(name, chain(head[above:], lines), **dialect):
        place = f"line {above + number}"
        if cells is None:
            yield place, Bad("its quotation marks do not match")
        elif not names:
            names = _column_names(cells)
        elif undecoded_at("".join(cells)) is not None:
            yield place, Bad(f"not {encoding} text")
        elif len(names) == 1 and any(cells):
            yield place, {names[0]: separator.join(cells)}
        elif any(cells[len(names) :]):
            yield place, Bad(f"it has {len(cells)} cells under {len(names)} columns")
        elif any(cell.strip() for cell in cells):
            yield place, {column: cell for column, cell in zip(names, cells, strict=False) if column}


def parquet_rows(name: str, data: IO[bytes]) -> Records:
    try:
        from pyarrow import ArrowException, parquet
    except ImportError:
        raise TokuiError(f"{name} is Parquet, which needs: pip install pyarrow") from None
    try:
        batches = parquet.ParquetFile(data, buffer_size=1 << 20, pre_buffer=False).iter_batches(256)
        for number, row in enumerate(chain.from_iterable(batch.to_pylist() for batch in batches), 1):
            yield f"row {number}", row
    except (ArrowException, OSError, UnicodeError) as error:
        raise NoCorpus(f"{name} cannot be read as Parquet: {str(error).splitlines()[0]}") from None
