"""Stream the records of JSON and JSONL, however they are laid out.

Python's parser takes one value at a time, and a cursor finds where each starts, so a file may have any size. A wrapper,
such as {"version": 1, "data": [...]}, stands for the records in it.
"""

import codecs
import json
import re
from collections.abc import Iterator
from io import TextIOWrapper
from itertools import chain, islice
from typing import IO, Any

from tokui.core.i18n import tr, translatable
from tokui.corpus.chat.turns import TREE, is_turn
from tokui.corpus.field_paths import field_parts, leaves, paths_in
from tokui.corpus.fields.shapes import SHAPES, has_shape, shape_parts
from tokui.corpus.prose import is_prose
from tokui.corpus.readers import decoding
from tokui.corpus.readers.decoding import Decoded, lines_of, undecoded_at, utf8_lines_of
from tokui.corpus.records import Bad, Beside, Inside, NoCorpus, Place, Records, undecodable
from tokui.corpus.report import Report

DECODER = json.JSONDecoder(strict=False)
LONG = object()
"""This stands in for a list or an object that is better taken apart than held whole."""
LONG_CHARACTERS = 1 << 20
_BETWEEN_VALUES = re.compile(r"[\s,\ufeff]*")
_LONGEST_WORD = 16  # A literal or an escape that the end of a buffer cuts starts within this many characters of it.

MANY = 16  # So many records make a wrapper of a file's only object, even if it has prose of its own.
MAX_NESTING = 4
HEAD = 4  # Among this many lines, a title or a fence may stand around the only object.
_ITEM = translatable("{outer}, item {key}")
_ROW = translatable("{outer}, row {key}")


def _is_cut(buffer: str, fault: int) -> bool:
    """Only a fault near the end of the buffer, or a string that stays open, can be cured by reading on."""
    if len(buffer) - fault < _LONGEST_WORD:
        return True
    if buffer[fault] != '"':
        return False
    try:
        DECODER.raw_decode(buffer, fault)
    except json.JSONDecodeError as error:
        return error.pos == fault
    return False


class Cursor:
    def __init__(self, name: str, text: IO[str], encoding: str) -> None:
        self.name, self._text, self._encoding = name, text, encoding
        self._buffer, self._place, self._dropped = "", 0, 0
        self.line = 1

    @property
    def offset(self) -> int:
        return self._dropped + self._place

    def _read_on(self) -> bool:
        if more := self._text.read(max(decoding.BLOCK, len(self._buffer) - self._place)):
            self._dropped += self._place
            self._buffer, self._place = self._buffer[self._place :] + more, 0
        return bool(more)

    def _move_to(self, place: int) -> None:
        self.line += self._buffer.count("\n", self._place, place)
        self._place = place

    def _invalid(self, fault: int, is_cut: bool) -> NoCorpus:
        where = {"name": self.name, "line": self.line + self._buffer.count("\n", self._place, fault)}
        rest = self._buffer[fault:].rstrip()
        if is_cut and (rest.startswith('"') or not rest.endswith(("}", "]"))):
            return NoCorpus(tr("{name}, line {line} is not valid JSON: the file is cut short. Mend it there.", **where))
        return NoCorpus(tr("{name}, line {line} is not valid JSON. Mend it there.", **where))

    def mark(self) -> str:
        """Go to the next value or bracket, and give its first character. It is empty at the end of the file."""
        while True:
            self._move_to(_BETWEEN_VALUES.match(self._buffer, self._place).end())  # type: ignore[union-attr]
            if self._place < len(self._buffer) or not self._read_on():
                return self._buffer[self._place : self._place + 1]

    def value(self, may_be_long: bool = False) -> Any:
        """Parse the value at the mark. If that gives LONG, the cursor still stands before it."""
        while True:
            buffer, place, fault = self._buffer, self._place, None
            try:
                value, end = DECODER.raw_decode(buffer, place)
            except RecursionError:
                raise NoCorpus(
                    tr("{name}, line {line} is nested too deeply.", name=self.name, line=self.line)
                ) from None
            except ValueError as error:  # A number with too many digits has no `pos`.
                fault, end = getattr(error, "pos", len(buffer)), len(buffer)
            if end - place > decoding.MAX_RECORD:
                raise decoding.too_large(self.name)
            is_cut = len(buffer) - end < _LONGEST_WORD if fault is None else _is_cut(buffer, fault)
            if may_be_long and end - place >= LONG_CHARACTERS and buffer[place] in "[{":
                return LONG
            if is_cut and self._read_on():
                continue
            if fault is not None:
                raise self._invalid(fault, is_cut)
            self._move_to(end)
            text = buffer[place:end]
            return value if decoding.undecoded_at(text) is None else undecodable(self._encoding, text)

    def first_inside(self) -> Any:
        """Give the first item or key of a LONG value, or LONG again. The cursor stays."""
        start = _BETWEEN_VALUES.match(self._buffer, self._place + 1).end()  # type: ignore[union-attr]
        try:
            return DECODER.raw_decode(self._buffer[start : start + LONG_CHARACTERS // 2])[0]
        except (ValueError, RecursionError):
            return LONG

    def _inside(self, closing: str) -> Iterator[None]:
        self._place += 1
        while self.mark() != closing:
            yield
        self._place += 1

    def items(self) -> Records:
        """Yield the items of the list at the mark."""
        for _ in self._inside("]"):
            yield self.line, self.value()

    def members(self) -> Iterator[str]:
        """Yield the keys of the object at the mark. The caller takes each one's value before it asks for the next."""
        for _ in self._inside("}"):
            key = self.value()
            if not isinstance(key, str) or self.mark() != ":":
                raise self._invalid(self._place, is_cut=not self.mark())
            self._place += 1
            self.mark()
            yield key


def _is_record_itself(value: Any) -> bool:
    return type(value) is dict and not is_turn(value)


def _is_map(value: dict[str, Any]) -> bool:
    """Tell whether it holds records under their ids. Unlike a record's own members, those have the same fields."""
    members = list(islice(value.values(), MANY))
    if len(members) < 2 or not all(map(_is_record_itself, members)) or not members[0].keys() & members[-1].keys():
        return False
    return len(members) == MANY or (all(map(has_shape, members)) and all(key[-1:].isdecimal() for key in value))


def _taken_apart(value: Any, depth: int) -> tuple[list[Any], Any]:
    """Give the records in a value, and what is left of it."""
    if type(value) is list and value and _is_record_itself(value[0]):
        return value, None
    if type(value) is not dict or not depth:
        return [], value
    if _is_map(value):
        return list(value.values()), None
    records, rest = [], {}
    for key, member in value.items():
        inside, rest[key] = _taken_apart(member, depth - 1)
        records += inside
    return records, rest


def _has_prose(rest: Any) -> bool:
    return any(is_prose(path, [text], is_label=False) for path, text in leaves(rest))


def _wrapped(place: Place, records: list[Any], rest: Any) -> Records:
    if rest:
        yield place, Beside(rest)
    for number, item in enumerate(records, 1):
        yield Inside(_ITEM, number, place), item


def _is_wrapper(record: dict[str, Any], records: list[Any], rest: Any, is_alone: bool) -> bool:
    """One of many records is a wrapper only if it holds records of a known shape, and no prose of its own."""
    if not records or not (is_alone or has_shape(records[0])) or shape_parts(record):
        return False
    return (is_alone and len(records) >= MANY) or not _has_prose(rest)


def _is_named_whole(record: dict[str, Any], records: list[Any], field: str | None) -> bool:
    """Tell whether `--field` names the records from outside their wrapper, as `data.text` does."""
    return bool(field and not any(field_parts(item, field) for item in records) and field_parts(record, field))


def _unwrapped(values: Records, field: str | None, *, may_be_alone: bool = True) -> Records:
    head = list(islice(values, HEAD))
    is_alone = may_be_alone and sum(not isinstance(value, Bad) for _, value in head) == 1
    for place, value in chain(head, values):
        if type(value) is dict and "text" not in value and type(place) is int:
            records, rest = _taken_apart(value, MAX_NESTING if is_alone else 1)
            if _is_wrapper(value, records, rest, is_alone) and not _is_named_whole(value, records, field):
                yield from _wrapped(place, records, rest)
                continue
        yield place, value


def _is_in_chat(key: str, first: Any, mark: str) -> bool:
    """A messenger's export may open with a notice, and a tree with a root, in which nothing is said."""
    if key == TREE:
        return mark == "{"
    is_notice = isinstance(first, dict) and first.get("type") == "service"
    return key.lower() == "messages" and (is_notice or is_turn(first, by_anyone=True))


def _is_streamed(cursor: Cursor, key: str, rest: dict[str, Any], field: str | None) -> bool:
    """A long text, a long chat and the columns of a table by pandas are all parts of one record."""
    first = cursor.first_inside()
    is_named = any(path.lower().partition(".")[0] == key.lower() for path in paths_in(field or ""))
    if is_named or shape_parts(rest) or (cursor.mark() == "{" and str(first).isdecimal()):
        return False
    if _is_in_chat(key, first, cursor.mark()):
        return False
    return not (key.lower() in SHAPES if first is LONG else shape_parts({key: [first]}))


def _long_object(cursor: Cursor, field: str | None, depth: int = MAX_NESTING) -> Records:
    """Yield the records of the LONG object at the mark, as they are read."""
    place, start = cursor.line, cursor.offset
    rest: dict[str, Any] = {}
    is_wrapper, is_map = depth < MAX_NESTING, False
    for key in cursor.members():
        line, value = cursor.line, cursor.value(may_be_long=not is_map and depth > 0)
        if is_map or isinstance(value, Bad):
            yield Inside(_ITEM, key, line), value
        elif value is not LONG:
            rest[key] = value
        elif not _is_streamed(cursor, key, rest, field):
            rest[key] = cursor.value()
        elif cursor.mark() == "{":
            yield from _long_object(cursor, field, depth - 1)
            is_wrapper, start = True, cursor.offset
        else:
            for number, (item_line, item) in enumerate(cursor.items(), 1):
                yield Inside(_ITEM, number, item_line), {key: item} if isinstance(item, str) else item
            is_wrapper, start = True, cursor.offset
        if len(rest) == MANY and _is_map(rest):
            yield from ((Inside(_ITEM, name, place), member) for name, member in rest.items())
            rest, is_wrapper, is_map = {}, True, True
        if not is_map and cursor.offset - start > decoding.MAX_RECORD:
            raise decoding.too_large(cursor.name)
    if is_wrapper:
        yield from _wrapped(place, *_taken_apart(rest, MAX_NESTING))
    else:
        yield place, rest


def _parsed(line: str, encoding: str) -> Any:
    if undecoded_at(line) is not None:
        return undecodable(encoding, line)
    try:
        if line.startswith("{"):  # A long line is not copied.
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


def json_lines(name: str, text: TextIOWrapper, encoding: str, report: Report | None = None) -> Records:
    """`text` must be unread. `report` is told the number of each line.

    msgspec is up to twice as fast, but takes only strict JSON in UTF-8. Any other line is left to Python's parser.
    """
    import msgspec

    report, codec = report or Report(), text.encoding
    is_utf8 = codecs.lookup(codec).name.startswith("utf-8")
    lines: Iterator[str | bytes] = utf8_lines_of(name, text) if is_utf8 else lines_of(name, text)
    for number, line in enumerate(lines, 1):
        report.lines = number
        try:
            value = msgspec.json.decode(line)
        except (msgspec.DecodeError, UnicodeError, RecursionError):
            own_codec = codec if number == 1 else "utf-8"  # Only the first line loses a byte order mark.
            decoded = line if isinstance(line, str) else line.decode(own_codec, "surrogateescape")
            if not decoded.strip():
                continue
            value = _parsed(decoded, encoding)
        yield number, value


def _json_values(cursor: Cursor, field: str | None) -> Records:
    """Yield the items of arrays, and objects that follow each other."""
    while mark := cursor.mark():
        line = cursor.line
        if mark == "[":
            yield from cursor.items()
        elif (value := cursor.value(may_be_long=True)) is LONG:
            yield from _long_object(cursor, field)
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
    return _unwrapped(_by_rows(values) if suffix == ".json" else values, field, may_be_alone=may_be_alone)


def json_records(name: str, contents: Decoded, suffix: str, field: str | None) -> Records:
    if is_json_lines(contents.first_lines, suffix):
        records = json_lines(name, contents.text, contents.encoding)
    else:
        records = _json_values(Cursor(name, contents.text, contents.encoding), field)
    return taken_apart(records, suffix, field)
