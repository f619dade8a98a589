"""Field paths, such as `meta.body`: the keys that lead to a value in a record. A list adds nothing to a path."""

from collections import defaultdict
from collections.abc import Callable, Iterator
from typing import Any

ROOT = "."
"""The path of a record that is itself a string, or a list of them."""
ANY_KEY = "*"
MAP_KEYS = 200  # The keys of a larger object are data, such as ids, and not the names of fields.

Part = tuple[str, str]
"""A path, and a text that was found there."""


def lowered(record: dict[Any, Any]) -> dict[str, Any]:
    return {str(name).strip().lower(): value for name, value in reversed(record.items())}


def paths_in(field: str) -> list[str]:
    return [path.strip() for path in field.split(",") if path.strip()]


def below(path: str, key: object) -> str:
    return str(key) if path == ROOT else f"{path}.{key}"


def _members(value: dict[Any, Any]) -> list[tuple[Any, Any]]:
    return list(value.items()) if len(value) <= MAP_KEYS else [(ANY_KEY, member) for member in value.values()]


def leaves(value: Any, path: str = ROOT) -> list[Part]:
    """Every string that is not empty, at any depth, in order."""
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
    """The members of those that are objects."""
    if len(kinds) == 1 and len(values[0]) <= MAP_KEYS and len(set(map(tuple, values))) == 1:
        return dict(zip(values[0], zip(*map(dict.values, values), strict=True), strict=True))
    by_key = defaultdict(list)
    for value in values:
        if type(value) is dict:
            for key, member in value.items() if len(value) <= MAP_KEYS else _members(value):
                by_key[key].append(member)
    return by_key


def columns(records: list[Any], is_wanted: Callable[[str], bool]) -> Iterator[tuple[str, list[str]]]:
    """The strings of many records by path, which is far quicker than their `leaves` one by one."""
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
