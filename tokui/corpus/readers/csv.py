"""Stream the rows of CSV and TSV files as records.

A file does not say where its table starts, what separates the cells, or whether there is a header. `_table_layout`
works that out from the first lines, and tells a header by how its cells compare with those below.
"""

import csv
import re
from collections import Counter, deque
from collections.abc import Iterator
from enum import Enum, auto
from itertools import chain, islice
from typing import IO, Any, NamedTuple

from tokui.core.i18n import tr
from tokui.corpus.field_paths import paths_in
from tokui.corpus.fields.shapes import SHAPES
from tokui.corpus.prose import ValueKind, is_sentence, kind_of
from tokui.corpus.readers.decoding import MAX_RECORD, lines_of, undecoded_at
from tokui.corpus.records import Bad, NoCorpus, Records, undecodable
from tokui.corpus.report import Report, Topic

_QUESTION_MARKS = ("?", "？")
_CODED_NAME = re.compile(r"#|[^\W\d]\D*\d{0,2}\D*")
_NO_NAME = re.compile(r".*(?:[.!?。！？]|://.*)|n/a|nan|null|none", re.IGNORECASE | re.DOTALL)
# A name only tips the scales, where the values cannot.
_USUAL_NAME = re.compile(
    r"id|label|title|body|review|comment|sentence|tweet|question|prompt"
    r"|.{0,2}(?:编号|序号|标题|正文|内容|文本|评论|句子|标签|类别)|问题|答案|回答",
    re.IGNORECASE,
)

HEADER_ROWS = 20  # The column names are among these.
JUDGED_ROWS = 60
HEAD_LINES = 1000  # These show how cells are quoted.
EVEN = 0.8  # With the right separator, at least this share of the rows have the same width.
_RAREST_FIRST = "\t|;,"

MAX_REREADS = 100  # Unclosed quotation marks may have each line read this many times, on average.
SHOWN = 30  # A warning quotes this many characters of a line.

Row = list[str]


class RowKind(Enum):
    HEADER = auto()
    MAYBE_HEADER = auto()
    DATA = auto()


def _column_of(rows: list[Row], number: int) -> list[str]:
    return [row[number] for row in rows if number < len(row) and row[number]]


def _may_be_name(cell: str) -> bool:
    kind = kind_of(cell)
    if kind is ValueKind.SENTENCE or _NO_NAME.fullmatch(cell):
        return False
    return kind is not ValueKind.MACHINE or bool(_CODED_NAME.fullmatch(cell))


def _pattern(cell: str) -> str:
    """Ids such as q1 and q27 have the same pattern."""
    return re.sub(r"\d+", "0", cell)


def _is_machine_made(values: list[str]) -> bool:
    return bool(values) and all(kind_of(value) is ValueKind.MACHINE for value in values)


def _is_wordy(values: list[str]) -> bool:
    return 2 * sum(kind_of(value) >= ValueKind.PHRASE for value in values) > len(values)


def _is_numbering(row: Row, below: list[Row]) -> bool:
    """pandas calls unnamed columns 0, 1 and so on, after a blank for its index."""
    names = row[1:] if not row[0] else row
    has_words = any(not _is_machine_made(_column_of(below, at)) for at in range(len(row)))
    return has_words and names == [str(number) for number in range(len(names))]


def _is_odd_one_out(cell: str, values: list[str]) -> bool:
    """A year above sentences may be a name after all, and so may a survey's question above its answers."""
    if cell.endswith(_QUESTION_MARKS):
        return bool(values) and not any(value.endswith(_QUESTION_MARKS) for value in values)
    return kind_of(cell) is ValueKind.MACHINE and _is_wordy(values)


def _row_kind(row: Row, below: list[Row]) -> RowKind:
    below = [other for other in below if other != row]  # Files that were joined repeat their header.
    if _is_numbering(row, below):
        return RowKind.HEADER
    columns = [(cell, _column_of(below, at)) for at, cell in enumerate(row) if cell]
    like_values = like_names = 0
    for cell, values in columns:
        is_unlike_a_name = not _may_be_name(cell) and not _is_odd_one_out(cell, values)
        if is_unlike_a_name or _pattern(cell) in map(_pattern, values):
            like_values += 1
        elif _USUAL_NAME.fullmatch(cell) or (_is_machine_made(values) and not any(map(_may_be_name, values))):
            like_names += 1
    has_statement = any(is_sentence(cell) and not cell.endswith(_QUESTION_MARKS) for cell in row)
    if like_values:
        return RowKind.DATA if like_values + has_statement > like_names else RowKind.MAYBE_HEADER
    are_identifiers = all(cell.isascii() and cell.isidentifier() and cell.islower() for cell in row if cell)
    is_above_prose = are_identifiers and any(_is_wordy(values) for _, values in columns)
    if (like_names or is_above_prose) and not any(map(is_sentence, row)):
        return RowKind.HEADER
    return RowKind.MAYBE_HEADER


class TableLayout(NamedTuple):
    above: int
    """This many lines stand before the table."""
    separator: str
    first_row: RowKind
    width: int
    has_doubtful_title: bool = False
    """What stands above the table may be rows of it."""


def _are_separate_rows(lines: list[str]) -> bool:
    """Tell whether lines of a TSV that read as one row are several, between quotation marks that are only text.

    Each then has the same number of tabs, also within the marks. A spreadsheet doubles the marks in a cell.
    """
    filled = [line for line in lines if line.strip()]
    if len(filled) < 2 or any(line.startswith("\t") for line in filled[1:]):
        return False
    cells = next(csv.reader(lines, delimiter="\t"))
    spanning = [cell for cell in cells if "\n" in cell]
    is_even = len({line.rstrip("\t\n").count("\t") for line in filled}) == 1 or all(
        line.count("\t") == len(cells) - 1 for line in filled
    )
    return is_even and any("\t" in cell and '"' not in cell for cell in spanning)


def _quoting_of(head: list[str], kind: str) -> Any:
    """Spreadsheets quote a TSV's cells; most programs write quotation marks as they are."""
    if kind == "csv":
        return csv.QUOTE_MINIMAL
    rows, start = csv.reader(head, delimiter="\t", strict=True), 0
    try:
        for _ in rows:
            if _are_separate_rows(head[start : rows.line_num]):
                return csv.QUOTE_NONE
            start = rows.line_num
    except csv.Error:
        return csv.QUOTE_MINIMAL if rows.line_num == len(head) == HEAD_LINES else csv.QUOTE_NONE
    return csv.QUOTE_MINIMAL


def _cells(line: str, separator: str) -> Row:
    return [cell.strip() for cell in next(csv.reader([line], delimiter=separator))]


def _filled(row: Row) -> int:
    return sum(map(bool, row))


def _filled_rows(head: list[str], separator: str, quoting: Any) -> dict[int, Row]:
    """Give the first few rows that are not blank, by the number of lines above each."""
    reader = csv.reader(head, delimiter=separator, quoting=quoting, skipinitialspace=True)
    rows, above = {}, 0
    for cells in islice(reader, JUDGED_ROWS):
        row = [cell.strip() for cell in cells]
        is_excel_hint = not above and head[0].lower().startswith("sep=")
        if any(row) and not is_excel_hint:
            rows[above] = row
        above = reader.line_num
    return rows


def _is_label_of_a_row(head: list[str], above: int, separator: str, at: int) -> bool:
    """A row's label may be a word such as "answer"."""
    row = _cells(head[above], separator)
    if not any(map(is_sentence, row)):
        return False
    others = [cells for line in head[:JUDGED_ROWS] if (cells := _cells(line, separator)) != row]
    follows_a_row = above > 0 and _filled(_cells(head[above - 1], separator)) == _filled(row)
    return row[at] in _column_of(others, at) or (follows_a_row and _row_kind(row, others) is RowKind.DATA)


def _is_name(head: list[str], above: int, separator: str, at: int, is_asked_for: bool) -> bool:
    """Tell whether a cell that holds a name that is looked for stands in a header."""
    row = _cells(head[above], separator)
    if row[at] not in map(str, range(len(row))):  # Otherwise it may be a label, and the number of a column.
        return is_asked_for or not _is_label_of_a_row(head, above, separator, at)
    below = _column_of([_cells(line, separator) for line in head[above + 1 : above + JUDGED_ROWS]], at)
    is_first = not any(_filled(_cells(line, separator)) > 1 for line in head[:above])
    return is_first and bool(below) and not _is_machine_made(below)


def _by_known_name(head: list[str], kind: str, field: str | None) -> TableLayout | None:
    """The header is the first line with a name that `--field` gives, or else with that of a known shape."""
    asked = set(paths_in(field.lower())) | {field.lower()} if field else set()
    known = asked if field and not _are_numbers(field) else asked | SHAPES.keys()
    for above, line in enumerate(head[:HEADER_ROWS]):
        for separator in "\t,;|" if kind == "tsv" else ",;\t|":
            row = [cell.lower() for cell in _cells(line, separator)]
            places = (at for at, cell in enumerate(row) if cell in known)
            if any(_is_name(head, above, separator, at, row[at] in asked) for at in places):
                before = [_filled(_cells(line, separator)) for line in head[max(above - 2, 0) : above]]
                return TableLayout(above, separator, RowKind.HEADER, len(row), before == [_filled(row)] * 2)
    return None


def _are_numbers(field: str | None) -> bool:
    """Tell whether `--field` names columns by their places."""
    return field is not None and all(path.isdecimal() for path in paths_in(field))


def _is_title(row: Row, width: int) -> bool:
    return len(row) != width or (_filled(row) == 1 and bool(row[0]))


def _usual_width(rows: dict[int, Row]) -> int:
    widths = Counter(len(row) for row in reversed(rows.values()))
    return max(widths, key=widths.__getitem__, default=1)


def _even_rows(rows: dict[int, Row]) -> int:
    """Count the rows of the usual width, or give 0 if that makes no table. A short title does not count against it."""
    widths, width = [len(row) for row in rows.values()], _usual_width(rows)
    if width == 1:
        return 0
    count, title = widths.count(width), widths.index(width)
    judged = len(widths) - title if title <= count else len(widths)
    return count if count >= EVEN * judged else 0


def _of_columns(rows: dict[int, Row], separator: str) -> TableLayout | None:
    """Give None if the table is rather one column, whose text has separators in it."""
    places, cells, width = list(rows), list(rows.values()), _usual_width(rows)
    for at, above in enumerate(places[:HEADER_ROWS]):
        is_set_apart = at > 0 and above > places[at - 1] + 1 and at < len(places) - 1
        may_start = is_set_apart or all(_is_title(row, width) for row in cells[:at])
        if may_start and not _is_title(cells[at], width) and _row_kind(cells[at], cells[at + 1 :]) is RowKind.HEADER:
            rows_above = sum(not _is_title(row, width) for row in cells[:at])
            return TableLayout(above, separator, RowKind.HEADER, width, has_doubtful_title=rows_above > 1)
    start = next((at for at, row in enumerate(cells) if not _is_title(row, width)), 0)
    has_labels = separator == "\t" or any(_is_machine_made(_column_of(cells[start + 1 :], at)) for at in range(width))
    if len(cells[0]) == 1 and not has_labels:
        return None
    role = _row_kind(cells[start], cells[start + 1 :])
    if role is RowKind.DATA and len(cells[0]) == width and _row_kind(cells[0], cells[1:]) is RowKind.HEADER:
        return TableLayout(places[0], separator, RowKind.HEADER, width)  # Only its first column has a name.
    is_set_apart = start > 0 and places[start] > places[start - 1] + 1
    has_comment = cells[0][0].startswith(("#", "```"))
    if start and (role is not RowKind.DATA or is_set_apart or has_comment):
        return TableLayout(places[start], separator, role, width, has_doubtful_title=True)
    return TableLayout(places[0], separator, role, width)


def _of_uneven_rows(tables: dict[str, dict[int, Row]], kind: str) -> TableLayout:
    """The first row decides. Unless it is a header or has tabs, each line is one cell."""
    usual = "\t" if kind == "tsv" else ","
    firsts = {separator: next(iter(rows.values()), []) for separator, rows in tables.items()}
    separator = max(firsts, key=lambda mark: (mark == "\t" and len(firsts[mark]) > 1, len(firsts[mark]), mark == usual))
    if not firsts[separator]:
        return TableLayout(0, usual, RowKind.DATA, 1)
    first, *below = tables[separator].values()
    above, role = min(tables[separator]), _row_kind(first, below)
    if len(first) == 1 or role is RowKind.HEADER or separator == "\t":
        return TableLayout(above, separator, role, len(first))
    return TableLayout(above, usual, RowKind.DATA, 1)


def _table_layout(head: list[str], kind: str, field: str | None) -> TableLayout:
    if layout := _by_known_name(head, kind, field):
        return layout
    quoting = _quoting_of(head, kind)
    tables = {separator: _filled_rows(head, separator, quoting) for separator in _RAREST_FIRST}
    separator = max(tables, key=lambda mark: _even_rows(tables[mark]))
    if _even_rows(tables[separator]) and (layout := _of_columns(tables[separator], separator)):
        return layout
    return _of_uneven_rows(tables, kind)


def _has_stray_marks(lines: list[str], cells: list[str], width: int) -> bool:
    """Tell whether two quotation marks in a TSV have run rows together, or the cells of one row."""
    if len(lines) > 1:
        return _are_separate_rows(lines)
    return len(cells) < width == lines[0].count("\t") + 1


def _rows(name: str, lines: Iterator[str], width: int, **dialect: Any) -> Iterator[tuple[int, list[str] | str]]:
    """Yield each row's first line number, and its cells.

    A quotation mark that is never closed costs only its own line, which comes in place of the cells.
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
    places = set(paths_in(field)) if field and _are_numbers(field) else set()
    return [str(at) if str(at) in places - set(names) else name for at, name in enumerate(names)]


def _record(names: list[str], cells: list[str]) -> dict[str, str]:
    """A column that the header leaves blank is mostly an index. It counts only where it holds a sentence."""
    record = dict(zip(names, cells, strict=False))
    if record.pop("", None) is None:
        return record
    columns = enumerate(zip(names, cells, strict=False))
    return {name or str(at): cell for at, (name, cell) in columns if name or is_sentence(cell)}


def _warn_of_guesses(name: str, head: list[str], layout: TableLayout, report: Report) -> None:
    if layout.has_doubtful_title:
        message = tr(
            "{name}: what stands above line {line} is taken for a title. If it is text, use --format text.",
            name=name,
            line=layout.above + 1,
        )
        report.warn(message, Topic.HEADER)
    if layout.first_row is RowKind.MAYBE_HEADER:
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
    layout = _table_layout(head, kind, field)
    if layout.first_row is RowKind.MAYBE_HEADER and _are_numbers(field):
        layout = layout._replace(first_row=RowKind.DATA)
    _warn_of_guesses(name, head, layout, report)
    above, separator, has_header = layout.above, layout.separator, layout.first_row is not RowKind.DATA
    is_spaced = layout.width > 1 and all(line.partition(separator)[2].startswith(" ") for line in head[above:][:2])
    dialect = {"delimiter": separator, "quoting": _quoting_of(head[above:], kind), "skipinitialspace": is_spaced}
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
