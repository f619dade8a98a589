"""Stream the records of JSON and JSONL, however they are laid out."""

import json
import re
from typing import IO, Any

from tokui.core.messages import tr, translatable
from tokui.corpus.parsing import lines
from tokui.corpus.parsing.lines import lines_of, undecoded_at
from tokui.corpus.parsing.records import Bad, Inside, NoCorpus, Records, undecodable
from tokui.corpus.parsing.shapes import has_shape

_BETWEEN_VALUES = re.compile(r"[\s,\ufeff]*")
_LONGEST_WORD = 16  # A literal or an escape that the end of a buffer cuts starts within this many characters of it.
_ROW, _ITEM = translatable("{outer}, row {key}"), translatable("{outer}, item {key}")
_json = json.JSONDecoder(strict=False)


def _parsed(line: str, encoding: str) -> Any:
    if undecoded_at(line) is not None:
        return undecodable(encoding)
    try:
        return _json.decode(line.removeprefix("\ufeff").rstrip().removesuffix(","))
    except RecursionError:
        return Bad(tr("nested too deeply"))
    except ValueError:
        return Bad(tr("not valid JSON"))


def _is_record(line: str) -> bool:
    return isinstance(_parsed(line, ""), dict | list)


def looks_like_json(first_lines: list[str]) -> bool:
    return "".join(first_lines[:2]).replace(" ", "").startswith(('{"', "[{"))


def is_json_lines(first_lines: list[str], suffix: str) -> bool:
    """People save JSONL as .json, and arrays as .jsonl."""
    if len(first_lines) > 1 and _is_record(first_lines[0]):
        return True
    if first_lines and first_lines[0].startswith("["):
        return False
    return suffix != ".json" or any(line.startswith("{") and _is_record(line) for line in first_lines[1:4])


def json_lines(name: str, text: IO[str], encoding: str) -> Records:
    for number, line in enumerate(lines_of(name, text), 1):
        if not line.isspace():
            yield number, _parsed(line, encoding)


def _is_cut(buffer: str, fault: int) -> bool:
    """Only a fault near the end of the buffer, or a string that stays open, can be cured by reading on."""
    if len(buffer) - fault < _LONGEST_WORD:
        return True
    if buffer[fault] != '"':
        return False
    try:
        _json.raw_decode(buffer, fault)
    except json.JSONDecodeError as error:
        return error.pos == fault
    return False


def _invalid(name: str, line: int, is_cut: bool) -> NoCorpus:
    if is_cut:
        return NoCorpus(
            tr("{name}, line {line} is not valid JSON: the file is cut short. Mend it there.", name=name, line=line)
        )
    return NoCorpus(tr("{name}, line {line} is not valid JSON. Mend it there.", name=name, line=line))


def json_values(name: str, text: IO[str], encoding: str) -> Records:
    """The items of arrays, and objects that follow each other."""
    buffer, place, line, in_array = "", 0, 1, False
    while True:
        start = _BETWEEN_VALUES.match(buffer, place).end()  # type: ignore[union-attr]
        line += buffer.count("\n", place, start)
        place, fault = start, None
        if buffer.startswith("]" if in_array else "[", place):
            place, in_array = place + 1, not in_array
            continue
        try:
            value, end = _json.raw_decode(buffer, place)
        except RecursionError:
            raise NoCorpus(tr("{name}, line {line} is nested too deeply.", name=name, line=line)) from None
        except ValueError as error:  # A number with too many digits has no `pos`.
            fault, end = getattr(error, "pos", len(buffer)), len(buffer)
        if end < len(buffer):
            source = buffer[place:end]
            yield line, value if undecoded_at(source) is None else undecodable(encoding)
            line, place = line + source.count("\n"), end
            continue
        if end - place > lines.MAX_RECORD:
            raise lines.too_large(name)
        is_cut = fault is None or _is_cut(buffer, fault)
        if is_cut and (more := text.read(max(lines.BLOCK, end - place))):
            buffer, place = buffer[place:] + more, 0
        elif fault is None:
            buffer += "\n"  # The last value is whole, and now something follows it.
        elif place == end and not in_array:
            return
        else:
            raise _invalid(name, line + buffer.count("\n", place, fault), is_cut)


def _row_names(record: Any) -> list[str]:
    first: Any = next(iter(record.values()), None) if type(record) is dict else None
    if type(first) is not dict or not all(map(str.isdecimal, first)):
        return []
    is_table = all(type(column) is dict and column.keys() == first.keys() for column in record.values())
    return list(first) if is_table else []


def by_rows(records: Records) -> Records:
    """pandas saves a table by columns, as {"text": {"0": ..., "1": ...}}."""
    for place, record in records:
        if rows := _row_names(record):
            for row in rows:
                yield Inside(_ROW, row, place), {name: column[row] for name, column in record.items()}
        else:
            yield place, record


def _wrapped_in(record: dict[str, Any]) -> list[Any]:
    if has_shape(record):
        return []
    lists = [value for value in record.values() if isinstance(value, list) and value and isinstance(value[0], dict)]
    holds_records = len(lists) == 1 and has_shape(lists[0][0]) and "role" not in lists[0][0]
    return lists[0] if holds_records else []


def unwrapped(records: Records) -> Records:
    """An object such as {"data": [...]} stands for the records in its one list."""
    for place, record in records:
        if type(record) is dict and "text" not in record and (items := _wrapped_in(record)):
            for number, item in enumerate(items, 1):
                yield Inside(_ITEM, number, place), item
        else:
            yield place, record
