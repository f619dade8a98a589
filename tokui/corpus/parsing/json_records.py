"""Stream the records of JSON and JSONL, however they are laid out."""

from collections.abc import Iterable
from typing import Any

from tokui.core.messages import tr, translatable
from tokui.corpus.parsing.decoding import Decoded
from tokui.corpus.parsing.json_cursor import DECODER, LONG, Cursor
from tokui.corpus.parsing.lines import lines_of, undecoded_at
from tokui.corpus.parsing.records import Bad, Records, undecodable
from tokui.corpus.parsing.wrappers import long_object, unwrapped
from tokui.corpus.places import Inside

_ROW = translatable("{outer}, row {key}")


def _parsed(line: str, encoding: str) -> Any:
    if undecoded_at(line) is not None:
        return undecodable(encoding, line)
    try:
        if line.startswith("{"):  # The usual line is not copied.
            value, end = DECODER.raw_decode(line)
            if line[end:] == "\n":
                return value
        return DECODER.decode(line.removeprefix("\ufeff").rstrip().removesuffix(","))
    except RecursionError:
        return Bad(tr("nested too deeply"), line)
    except ValueError:
        return Bad(tr("not valid JSON"), line)


def _is_record(line: str) -> bool:
    return isinstance(_parsed(line, ""), dict | list)


def is_json_lines(first_lines: list[str], suffix: str) -> bool:
    """People save JSONL as .json, and arrays as .jsonl."""
    if len(first_lines) > 1 and _is_record(first_lines[0]):
        return True
    if first_lines and first_lines[0].startswith("["):
        return False
    return suffix != ".json" or any(line.startswith("{") and _is_record(line) for line in first_lines[1:4])


def json_lines(lines: Iterable[str], encoding: str) -> Records:
    for number, line in enumerate(lines, 1):
        if not line.isspace():
            yield number, _parsed(line, encoding)


def _json_values(cursor: Cursor, field: str | None) -> Records:
    """The items of arrays, and objects that follow each other."""
    while mark := cursor.mark():
        line = cursor.line
        if mark == "[":
            yield from cursor.items()
        elif (value := cursor.value(may_be_long=True)) is LONG:
            yield from long_object(cursor, field)
        else:
            yield line, value


def _row_names(record: Any) -> list[str]:
    first: Any = next(iter(record.values()), None) if type(record) is dict else None
    if type(first) is not dict or not all(map(str.isdecimal, first)):
        return []
    is_table = all(type(column) is dict and column.keys() == first.keys() for column in record.values())
    return list(first) if is_table else []


def _by_rows(records: Records) -> Records:
    """pandas saves a table by columns, as {"text": {"0": ..., "1": ...}}."""
    for place, record in records:
        if rows := _row_names(record):
            for row in rows:
                yield Inside(_ROW, row, place), {name: column[row] for name, column in record.items()}
        else:
            yield place, record


def taken_apart(values: Records, suffix: str, field: str | None, *, may_be_alone: bool = True) -> Records:
    return unwrapped(_by_rows(values) if suffix == ".json" else values, field, may_be_alone=may_be_alone)


def json_records(name: str, contents: Decoded, suffix: str, field: str | None) -> Records:
    if is_json_lines(contents.first_lines, suffix):
        records = json_lines(lines_of(name, contents.text), contents.encoding)
    else:
        records = _json_values(Cursor(name, contents.text, contents.encoding), field)
    return taken_apart(records, suffix, field)
