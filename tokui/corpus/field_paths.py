"""Field paths such as `meta.body`, which lead to a value in a record, and the text that such a value holds."""

import ast
import json
import re
from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator
from functools import cache, lru_cache
from typing import Any, NamedTuple

ROOT = "."
"""This is the path of a record that is itself a string, or a list of them."""
ANY_KEY = "*"
MAP_KEYS = 200  # The keys of a larger object are data, such as ids, and not the names of fields.

MAX_DEPTH = 16
_TEXT_KEYS = ("reasoning_content", "content", "value", "text")
_STYLES = ("plain", "bold", "italic", "underline", "strikethrough", "link", "text_link", "mention", "hashtag")
_CALL_KEYS = ("tool_calls", "function_call")

MAX_STEPS = 200

MAX_PYTHON_VALUE = 1 << 20  # A longer string is not tried as a Python literal.
_NO_COMMA = re.compile(r"""['"]\s+['"]""")

FieldText = tuple[str, str]
"""This is a path, and a text that was found there."""


def lowered(record: dict[Any, Any]) -> dict[str, Any]:
    return {str(name).strip().lower(): value for name, value in reversed(record.items())}


def paths_in(field: str) -> list[str]:
    return [path.strip() for path in field.split(",") if path.strip()]


def below(path: str, key: object) -> str:
    return str(key) if path == ROOT else f"{path}.{key}"


def _members(value: dict[Any, Any]) -> list[tuple[Any, Any]]:
    return list(value.items()) if len(value) <= MAP_KEYS else [(ANY_KEY, member) for member in value.values()]


def leaves(value: Any, path: str = ROOT) -> list[FieldText]:
    """List every string that is not empty, at any depth, in order."""
    if type(value) is str:
        return [(path, value)] if value else []
    found, pending = [], [(path, value)]
    while pending:
        path, value = pending.pop()
        if isinstance(value, str):
            if value:
                found.append((path, value))
        elif isinstance(value, dict):
            pending += [(below(path, key), member) for key, member in reversed(_members(value))]
        elif isinstance(value, list | tuple):
            pending += [(path, item) for item in reversed(value) if not isinstance(item, int | float)]
    return found


def _by_key(values: list[Any], kinds: set[type]) -> dict[Any, Any]:
    """Group the members of those values that are objects by their keys."""
    if len(kinds) == 1 and len(values[0]) <= MAP_KEYS and len(set(map(tuple, values))) == 1:
        return dict(zip(values[0], zip(*map(dict.values, values), strict=True), strict=True))
    by_key = defaultdict(list)
    for value in values:
        if type(value) is dict:
            for key, member in value.items() if len(value) <= MAP_KEYS else _members(value):
                by_key[key].append(member)
    return by_key


def columns(records: list[Any], is_wanted: Callable[[str], bool]) -> Iterator[tuple[str, list[str]]]:
    """Yield the strings of many records by path, which is far quicker than taking their `leaves` one by one."""
    pending = [(ROOT, records)]
    while pending:
        path, values = pending.pop()
        kinds = set(map(type, values))
        if str in kinds and is_wanted(path) and (texts := [value for value in values if type(value) is str and value]):
            yield path, texts
        if dict in kinds:
            found = [(below(path, key), members) for key, members in reversed(_by_key(values, kinds).items())]
            pending += [(inner, members) for inner, members in found if is_wanted(inner)]
        if list in kinds or tuple in kinds:
            pending.append((path, [item for value in values if type(value) in (list, tuple) for item in value]))


def spellings(record: dict[Any, Any]) -> dict[str, Any]:
    """Map each key in lower case to the key as it is written."""
    return {str(key).strip().lower(): key for key in reversed(record)}


def styled_text(value: Any) -> str | None:
    """Join a text that is stored as styled runs, such as ["Bring the ", {"type": "bold", "text": "blue"}]."""
    if type(value) is not list:
        return None
    styled = [run for run in value if type(run) is not str]
    if not styled or not all(type(run) is dict and type(run.get("text")) is str and "type" in run for run in styled):
        return None
    if len(styled) == len(value) and not any(run["type"] in _STYLES for run in styled):
        return None  # They are the blocks of a message.
    return "".join([run if type(run) is str else run["text"] for run in value])


def unspaced(texts: Iterable[str]) -> str:
    return "".join("".join(texts).split())


def texts_in(value: Any, path: str, depth: int = 0) -> list[FieldText]:
    if isinstance(value, str):
        return [(path, value)] if value else []
    if text := styled_text(value):
        return [(path, text)]
    if depth < MAX_DEPTH and isinstance(value, list):
        return [part for item in value for part in texts_in(item, path, depth + 1)]
    if depth >= MAX_DEPTH or not isinstance(value, dict):
        return []
    keys = spellings(value)
    parts: list[FieldText] = []
    for key in (keys[name] for name in _TEXT_KEYS if name in keys):
        more = texts_in(value[key], below(path, key), depth + 2)
        if not parts or unspaced(text for _, text in more) != unspaced(text for _, text in parts):
            parts += more
    for key in (keys[name] for name in _CALL_KEYS if name in keys):
        if value[key]:
            return [*parts, (below(path, key), json.dumps(value[key], ensure_ascii=False, default=str))]
    return parts


def is_message_path(path: str) -> bool:
    """Tell whether `texts_in` reaches this path from the field that it starts with."""
    inner = path.lower().split(".")[1:]
    return bool(inner) and all(key in _TEXT_KEYS or key in _CALL_KEYS for key in inner)


def may_hold_messages(path: str) -> bool:
    return any(key in _TEXT_KEYS or key in _CALL_KEYS for key in path.lower().split(".")[1:])


def _steps(value: dict[Any, Any], wanted: str) -> list[tuple[Any, str, str]]:
    """List the keys that a path starts with, each with its name in the coverage and the rest of the path."""
    if wanted in value:
        return [(wanted, wanted, "")]
    name, _, rest = wanted.partition(".")
    if name in value:
        return [(name, name, rest)]
    if name == ANY_KEY:
        return [(key, ANY_KEY, rest) for key in value]
    if (key := spellings(value).get(name.lower())) is not None:
        return [(key, str(key), rest)]
    dotted = [key for key in value if isinstance(key, str) and "." in key]
    ancestors = [(key, key, wanted[len(key) + 1 :]) for key in dotted if wanted.startswith(key + ".")]
    return ancestors + [(key, key, "") for key in dotted if key.startswith(wanted + ".")]


def _values_at(value: Any, wanted: str, path: str = ROOT, depth: int = 0) -> Iterator[tuple[str, Any]]:
    """Follow a dotted path. In a list, a number takes one item and a name goes into each."""
    if wanted in ("", ROOT):
        yield path, value
    elif depth < MAX_STEPS and isinstance(value, dict):
        for key, name, rest in _steps(value, wanted):
            yield from _values_at(value[key], rest, below(path, name), depth + 1)
    elif depth < MAX_STEPS and isinstance(value, list):
        name, _, rest = wanted.partition(".")
        if name.isdecimal() and len(name) < 10:
            value, wanted = value[int(name) : int(name) + 1], rest
        for item in value:
            yield from _values_at(item, wanted, path, depth + 1)


@cache
def picks_items(field: str) -> bool:
    """Tell whether a `--field` picks items by number, so that only some of the values on a path may be read."""
    return any(name.isdecimal() for path in paths_in(field) for name in path.split("."))


def field_parts(record: Any, field: str) -> list[FieldText]:
    """A field that holds messages gives their text, and any other all its strings."""
    parts: list[FieldText] = []
    for wanted in [field] if isinstance(record, dict) and field in record else paths_in(field):
        found = [
            part for path, value in _values_at(record, wanted) for part in texts_in(value, path) or leaves(value, path)
        ]
        taken = {path for path, _ in parts} if parts and not picks_items(field) else set()  # Names may overlap.
        parts += [part for part in found if part[0] not in taken]
    return parts


class Field(NamedTuple):
    path: str
    value: Any


Fields = dict[str, Field]


@lru_cache(4096)
def _name_and_path(key: object, path: str) -> tuple[str, str]:
    return str(key).strip().lower(), below(path, key)


def fields_of(item: dict[Any, Any], path: str = ROOT) -> Fields:
    """Give an object's fields by lower-case name, in order. Of two spellings, the first counts."""
    fields: Fields = {}
    for key, value in item.items():
        name, inner = _name_and_path(key, path)
        if name not in fields:
            fields[name] = Field(inner, value)
    return fields


def filled(fields: Fields, names: Iterable[str]) -> list[Field]:
    return [fields[name] for name in names if name in fields and fields[name].value]


def _python_value(text: str) -> Any:
    """pandas writes lists as Python does. NumPy's have no commas, so Python would run their items together."""
    if len(text) > MAX_PYTHON_VALUE or _NO_COMMA.search(text):
        return text
    try:
        return ast.literal_eval(text)
    except (ValueError, SyntaxError, TypeError, RecursionError, MemoryError):
        return text


def unpacked(value: Any) -> Any:
    """Tables store a list or an object as a string of JSON."""
    if not isinstance(value, str) or not value.lstrip().startswith(("[", "{", "null")):
        return value
    try:
        return json.loads(value)
    except (ValueError, RecursionError):
        return _python_value(value) if value.startswith(("[{'", "{'", "['", "[['")) else value


def as_json(value: Any) -> str:
    """Give "" for what JSON cannot hold."""
    try:
        return json.dumps(value, ensure_ascii=False, default=str, skipkeys=True)
    except (ValueError, RecursionError):
        return ""


def as_list(value: Any) -> list[Any]:
    return value if isinstance(value, list) else [value]
