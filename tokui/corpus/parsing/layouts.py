"""Where a table starts, what separates its cells, and whether it has a header."""

import csv
from collections import Counter
from itertools import islice
from typing import Any, NamedTuple

from tokui.corpus.parsing.headers import Role, Row, column_of, is_machine_made, role_of
from tokui.corpus.parsing.shapes import SHAPES
from tokui.corpus.paths import paths_in
from tokui.corpus.prose import is_sentence

HEADER_ROWS = 20  # The column names are among these.
JUDGED_ROWS = 60
HEAD_LINES = 1000  # These show how cells are quoted.
EVEN = 0.8  # With the right separator, at least this share of the rows have the same width.
_RAREST_FIRST = "\t|;,"


class Layout(NamedTuple):
    above: int
    """The number of lines before the table."""
    separator: str
    first_row: Role
    width: int
    has_doubtful_title: bool = False
    """What stands above the table may be rows of it."""


def are_separate_rows(lines: list[str]) -> bool:
    """Whether lines of a TSV that read as one row are several, between two quotation marks that are only text.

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


def quoting_of(head: list[str], kind: str) -> Any:
    """Spreadsheets quote a TSV's cells; most programs write quotation marks as they are."""
    if kind == "csv":
        return csv.QUOTE_MINIMAL
    rows, start = csv.reader(head, delimiter="\t", strict=True), 0
    try:
        for _ in rows:
            if are_separate_rows(head[start : rows.line_num]):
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
    """The first few, by the number of lines above each."""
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
    return row[at] in column_of(others, at) or (follows_a_row and role_of(row, others) is Role.DATA)


def _is_name(head: list[str], above: int, separator: str, at: int, is_asked_for: bool) -> bool:
    """Whether a cell that holds a name that is looked for stands in a header."""
    row = _cells(head[above], separator)
    if row[at] not in map(str, range(len(row))):  # Otherwise it may be a label, and the number of a column.
        return is_asked_for or not _is_label_of_a_row(head, above, separator, at)
    below = column_of([_cells(line, separator) for line in head[above + 1 : above + JUDGED_ROWS]], at)
    is_first = not any(_filled(_cells(line, separator)) > 1 for line in head[:above])
    return is_first and bool(below) and not is_machine_made(below)


def _by_known_name(head: list[str], kind: str, field: str | None) -> Layout | None:
    """The header is the first line with a name that `--field` gives, or else with that of a known shape."""
    asked = set(paths_in(field.lower())) | {field.lower()} if field else set()
    known = asked if field and not are_numbers(field) else asked | SHAPES.keys()
    for above, line in enumerate(head[:HEADER_ROWS]):
        for separator in "\t,;|" if kind == "tsv" else ",;\t|":
            row = [cell.lower() for cell in _cells(line, separator)]
            places = (at for at, cell in enumerate(row) if cell in known)
            if any(_is_name(head, above, separator, at, row[at] in asked) for at in places):
                before = [_filled(_cells(line, separator)) for line in head[max(above - 2, 0) : above]]
                return Layout(above, separator, Role.HEADER, len(row), before == [_filled(row)] * 2)
    return None


def are_numbers(field: str | None) -> bool:
    """Whether `--field` names columns by their places."""
    return field is not None and all(path.isdecimal() for path in paths_in(field))


def _is_title(row: Row, width: int) -> bool:
    return len(row) != width or (_filled(row) == 1 and bool(row[0]))


def _usual_width(rows: dict[int, Row]) -> int:
    widths = Counter(len(row) for row in reversed(rows.values()))
    return max(widths, key=widths.__getitem__, default=1)


def _even_rows(rows: dict[int, Row]) -> int:
    """How many have the usual width, or 0 where that makes no table. A short title does not count against it."""
    widths, width = [len(row) for row in rows.values()], _usual_width(rows)
    if width == 1:
        return 0
    count, title = widths.count(width), widths.index(width)
    judged = len(widths) - title if title <= count else len(widths)
    return count if count >= EVEN * judged else 0


def _of_columns(rows: dict[int, Row], separator: str) -> Layout | None:
    """None where it is rather one column, whose text has separators in it."""
    places, cells, width = list(rows), list(rows.values()), _usual_width(rows)
    for at, above in enumerate(places[:HEADER_ROWS]):
        is_set_apart = at > 0 and above > places[at - 1] + 1 and at < len(places) - 1
        may_start = is_set_apart or all(_is_title(row, width) for row in cells[:at])
        if may_start and not _is_title(cells[at], width) and role_of(cells[at], cells[at + 1 :]) is Role.HEADER:
            rows_above = sum(not _is_title(row, width) for row in cells[:at])
            return Layout(above, separator, Role.HEADER, width, has_doubtful_title=rows_above > 1)
    start = next((at for at, row in enumerate(cells) if not _is_title(row, width)), 0)
    has_labels = separator == "\t" or any(is_machine_made(column_of(cells[start + 1 :], at)) for at in range(width))
    if len(cells[0]) == 1 and not has_labels:
        return None
    role = role_of(cells[start], cells[start + 1 :])
    if role is Role.DATA and len(cells[0]) == width and role_of(cells[0], cells[1:]) is Role.HEADER:
        return Layout(places[0], separator, Role.HEADER, width)  # Only its first column has a name.
    is_set_apart = start > 0 and places[start] > places[start - 1] + 1
    has_comment = cells[0][0].startswith(("#", "```"))
    if start and (role is not Role.DATA or is_set_apart or has_comment):
        return Layout(places[start], separator, role, width, has_doubtful_title=True)
    return Layout(places[0], separator, role, width)


def _of_uneven_rows(tables: dict[str, dict[int, Row]], kind: str) -> Layout:
    """The first row decides. Unless it is a header or has tabs, each line is one cell."""
    usual = "\t" if kind == "tsv" else ","
    firsts = {separator: next(iter(rows.values()), []) for separator, rows in tables.items()}
    separator = max(firsts, key=lambda mark: (mark == "\t" and len(firsts[mark]) > 1, len(firsts[mark]), mark == usual))
    if not firsts[separator]:
        return Layout(0, usual, Role.DATA, 1)
    first, *below = tables[separator].values()
    above, role = min(tables[separator]), role_of(first, below)
    if len(first) == 1 or role is Role.HEADER or separator == "\t":
        return Layout(above, separator, role, len(first))
    return Layout(above, usual, Role.DATA, 1)


def layout_of(head: list[str], kind: str, field: str | None) -> Layout:
    if layout := _by_known_name(head, kind, field):
        return layout
    quoting = quoting_of(head, kind)
    tables = {separator: _filled_rows(head, separator, quoting) for separator in _RAREST_FIRST}
    separator = max(tables, key=lambda mark: _even_rows(tables[mark]))
    if _even_rows(tables[separator]) and (layout := _of_columns(tables[separator], separator)):
        return layout
    return _of_uneven_rows(tables, kind)
