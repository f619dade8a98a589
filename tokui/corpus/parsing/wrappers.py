"""An object such as {"version": 1, "data": [...]} stands for the records in it."""

from itertools import chain, islice
from typing import Any

from tokui.core.messages import translatable
from tokui.corpus.chats.text import is_turn
from tokui.corpus.chats.trees import TREE
from tokui.corpus.parsing import lines
from tokui.corpus.parsing.fields import field_parts
from tokui.corpus.parsing.json_cursor import LONG, Cursor
from tokui.corpus.parsing.records import Bad, Beside, Records
from tokui.corpus.parsing.shapes import SHAPES, has_shape, shape_parts
from tokui.corpus.paths import leaves, paths_in
from tokui.corpus.places import Inside, Place
from tokui.corpus.prose import is_prose

MANY = 16  # So many records make a wrapper of a file's only object, even if it has prose of its own.
MAX_NESTING = 4
HEAD = 4  # Lines, among which a title or a fence may stand around the only object.
_ITEM = translatable("{outer}, item {key}")


def _is_record(value: Any) -> bool:
    return type(value) is dict and not is_turn(value)


def _is_map(value: dict[str, Any]) -> bool:
    """Records under their ids. Unlike a record's own members, they have the same fields."""
    members = list(islice(value.values(), MANY))
    if len(members) < 2 or not all(map(_is_record, members)) or not members[0].keys() & members[-1].keys():
        return False
    return len(members) == MANY or (all(map(has_shape, members)) and all(key[-1:].isdecimal() for key in value))


def _taken_apart(value: Any, depth: int) -> tuple[list[Any], Any]:
    """The records in a value, and what is left of it."""
    if type(value) is list and value and _is_record(value[0]):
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
    """As by `--field data.text`."""
    return bool(field and not any(field_parts(item, field) for item in records) and field_parts(record, field))


def unwrapped(values: Records, field: str | None, *, may_be_alone: bool = True) -> Records:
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


def long_object(cursor: Cursor, field: str | None, depth: int = MAX_NESTING) -> Records:
    """The records of the LONG object at the mark, as they are read."""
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
            yield from long_object(cursor, field, depth - 1)
            is_wrapper, start = True, cursor.offset
        else:
            for number, (item_line, item) in enumerate(cursor.items(), 1):
                yield Inside(_ITEM, number, item_line), {key: item} if isinstance(item, str) else item
            is_wrapper, start = True, cursor.offset
        if len(rest) == MANY and _is_map(rest):
            yield from ((Inside(_ITEM, name, place), member) for name, member in rest.items())
            rest, is_wrapper, is_map = {}, True, True
        if not is_map and cursor.offset - start > lines.MAX_RECORD:
            raise lines.too_large(cursor.name)
    if is_wrapper:
        yield from _wrapped(place, *_taken_apart(rest, MAX_NESTING))
    else:
        yield place, rest
