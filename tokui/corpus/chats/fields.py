"""The fields of a JSON object, by name in any letter case, and JSON that is stored as a string."""

import json
from collections.abc import Iterable
from typing import Any, NamedTuple

from tokui.corpus.paths import ROOT, below


class Field(NamedTuple):
    path: str
    value: Any


Fields = dict[str, Field]


def fields_of(item: dict[Any, Any], path: str = ROOT) -> Fields:
    """By lower-case name, in order. Of two spellings, the first counts."""
    fields: Fields = {}
    for key, value in item.items():
        fields.setdefault(str(key).strip().lower(), Field(below(path, key), value))
    return fields


def filled(fields: Fields, names: Iterable[str]) -> list[Field]:
    return [fields[name] for name in names if name in fields and fields[name].value]


def unpacked(value: Any) -> Any:
    """Tables store a list or an object as a string of JSON."""
    if not isinstance(value, str) or not value.lstrip().startswith(("[", "{", "null")):
        return value
    try:
        return json.loads(value)
    except (ValueError, RecursionError):
        return value


def as_json(value: Any) -> str:
    """Empty for what JSON cannot hold."""
    try:
        return json.dumps(value, ensure_ascii=False, default=str, skipkeys=True)
    except (ValueError, RecursionError):
        return ""


def as_list(value: Any) -> list[Any]:
    return value if isinstance(value, list) else [value]
