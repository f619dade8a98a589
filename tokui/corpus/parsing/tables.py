"""Stream the rows of CSV and TSV files as records."""

import csv
from collections import deque
from collections.abc import Iterator
from itertools import chain, islice
from typing import IO, Any

from tokui.core.messages import tr
from tokui.corpus.parsing.headers import Role
from tokui.corpus.parsing.layouts import HEAD_LINES, Layout, are_numbers, are_separate_rows, layout_of, quoting_of
from tokui.corpus.parsing.lines import MAX_RECORD, lines_of, undecoded_at
from tokui.corpus.parsing.records import Bad, NoCorpus, Records, undecodable
from tokui.corpus.paths import paths_in
from tokui.corpus.prose import is_sentence
from tokui.corpus.report import Report, Topic

MAX_REREADS = 100  # For each line of the file.
SHOWN = 30  # Characters of a line that a warning quotes.


def _has_stray_marks(lines: list[str], cells: list[str], width: int) -> bool:
    """Whether two quotation marks in a TSV have run rows together, or the cells of one row."""
    if len(lines) > 1:
        return are_separate_rows(lines)
    return len(cells) < width == lines[0].count("\t") + 1


def _rows(name: str, lines: Iterator[str], width: int, **dialect: Any) -> Iterator[tuple[int, list[str] | str]]:
    """Each row's first line number, and its cells. A quotation mark that is never closed costs only its own line.

    That line comes in place of its cells.
    """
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
                if dialect["delimiter"] == "\t" and _has_stray_marks(taken, cells, width):
                    yield from enumerate((line.rstrip("\n").split("\t") for line in taken), number)
                else:
                    yield number, cells
                number += len(taken)
                taken.clear()
            return
        except csv.Error:
            yield number, taken[0]
            again.extendleft(reversed(taken[1:]))
            number, reread = number + 1, reread + len(taken)
            taken.clear()
    raise NoCorpus(tr("The quotation marks of {name} do not match, in line after line. Try --format text.", name=name))


def _column_names(cells: list[str]) -> list[str]:
    """A name that comes again gets its column's number."""
    firsts: dict[str, int] = {}
    names = enumerate((cell.strip() for cell in cells), 1)
    return [name if firsts.setdefault(name, at) == at or not name else f"{name}_{at}" for at, name in names]


def _numbers(width: int) -> list[str]:
    return [str(number) for number in range(width)]


def _header_names(cells: list[str], field: str | None) -> list[str]:
    """`--field 0` is the first column, unless one has that name."""
    names = _column_names(cells)
    places = set(paths_in(field)) if field and are_numbers(field) else set()
    return [str(at) if str(at) in places - set(names) else name for at, name in enumerate(names)]


def _record(names: list[str], cells: list[str]) -> dict[str, str]:
    """A column that the header leaves blank is mostly an index. It counts only where it holds a sentence."""
    record = dict(zip(names, cells, strict=False))
    if record.pop("", None) is None:
        return record
    columns = enumerate(zip(names, cells, strict=False))
    return {name or str(at): cell for at, (name, cell) in columns if name or is_sentence(cell)}


def _warn_of_guesses(name: str, head: list[str], layout: Layout, report: Report) -> None:
    if layout.has_doubtful_title:
        message = tr(
            "{name}: what stands above line {line} is taken for a title. If it is text, use --format text.",
            name=name,
            line=layout.above + 1,
        )
        report.warn(message, Topic.HEADER)
    if layout.first_row is Role.MAYBE_HEADER:
        message = tr(
            "{name}: {header!r} is taken for a header. If it is text, choose a column by number, as in --field 0.",
            name=name,
            header=head[layout.above].strip()[:SHOWN],
        )
        report.warn(message, Topic.HEADER)


def _warn_of_joined_lines(name: str, line: int, report: Report) -> None:
    """With one column, nothing tells a spreadsheet's cell of several lines from rows with stray marks."""
    message = tr(
        "{name}: the quotation mark on line {line} joins several lines into one cell. If they are rows, use "
        "--format text.",
        name=name,
        line=line,
    )
    report.warn(message, Topic.HEADER)


def table_rows(name: str, text: IO[str], encoding: str, kind: str, field: str | None, report: Report) -> Records:
    """Without a header, the columns are named 0, 1 and so on."""
    csv.field_size_limit(MAX_RECORD)
    lines = lines_of(name, text)
    head = list(islice(lines, HEAD_LINES))
    layout = layout_of(head, kind, field)
    if layout.first_row is Role.MAYBE_HEADER and are_numbers(field):
        layout = layout._replace(first_row=Role.DATA)
    _warn_of_guesses(name, head, layout, report)
    above, separator, has_header = layout.above, layout.separator, layout.first_row is not Role.DATA
    is_spaced = layout.width > 1 and all(line.partition(separator)[2].startswith(" ") for line in head[above:][:2])
    dialect = {"delimiter": separator, "quoting": quoting_of(head[above:], kind), "skipinitialspace": is_spaced}
    names = [] if has_header else _numbers(layout.width)
    for number, cells in _rows(name, chain(head[above:], lines), layout.width, **dialect):
        place = above + number
        if isinstance(cells, str):
            yield place, Bad(tr("its quotation marks do not match"), cells)
        elif not names:
            names = _header_names(cells, field)
        elif undecoded_at("".join(cells)) is not None:
            yield place, undecodable(encoding, separator.join(cells))
        elif len(names) == 1 and any(cells):
            if kind == "tsv" and "\n" in cells[0] and '"' not in cells[0]:
                _warn_of_joined_lines(name, place, report)
            yield place, {names[0]: separator.join(cells)}
        elif any(cells[len(names) :]):
            reason = tr("it has {cells} cells under {columns} columns", cells=len(cells), columns=len(names))
            yield place, Bad(reason, separator.join(cells))
        elif any(cell.strip() for cell in cells):
            yield place, _record(names, cells)
