"""The text that `--field` names."""

from collections.abc import Iterator
from functools import cache
from typing import Any

from tokui.corpus.paths import ANY_KEY, ROOT, Part, below, leaves, paths_in
from tokui.corpus.values import parts_in, spellings

MAX_STEPS = 200


def _steps(value: dict[Any, Any], wanted: str) -> list[tuple[Any, str, str]]:
    """The keys that a path starts with: each, its name in the account, and the rest of the path."""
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


def values_at(value: Any, wanted: str, path: str = ROOT, depth: int = 0) -> Iterator[tuple[str, Any]]:
    """Follow a dotted path. In a list, a number takes one item and a name goes into each."""
    if wanted in ("", ROOT):
        yield path, value
    elif depth < MAX_STEPS and isinstance(value, dict):
        for key, name, rest in _steps(value, wanted):
            yield from values_at(value[key], rest, below(path, name), depth + 1)
    elif depth < MAX_STEPS and isinstance(value, list):
        name, _, rest = wanted.partition(".")
        if name.isdecimal() and len(name) < 10:
            value, wanted = value[int(name) : int(name) + 1], rest
        for item in value:
            yield from values_at(item, wanted, path, depth + 1)


@cache
def picks_items(field: str) -> bool:
    """Then only some of the values on a path may be read."""
    return any(name.isdecimal() for path in paths_in(field) for name in path.split("."))


def field_parts(record: Any, field: str) -> list[Part]:
    """A field that holds messages gives their text, and any other all its strings."""
    parts: list[Part] = []
    for wanted in [field] if isinstance(record, dict) and field in record else paths_in(field):
        found = [
            part for path, value in values_at(record, wanted) for part in parts_in(value, path) or leaves(value, path)
        ]
        taken = {path for path, _ in parts} if parts and not picks_items(field) else set()  # Names may overlap.
        parts += [part for part in found if part[0] not in taken]
    return parts
