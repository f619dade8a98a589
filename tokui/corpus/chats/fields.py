"""The fields of a JSON object, by name in any letter case, and JSON that is stored as a string."""

import ast
import json
import re
from collections.abc import Iterable
from functools import lru_cache
from typing import Any, NamedTuple

from tokui.corpus.paths import ROOT, below

MAX_PYTHON_VALUE = 1 << 20  # Characters.
_NO_COMMA = re.compile(r"""['"]\s+['"]""")


class Field(NamedTuple):
    path: str
    value: Any


Fields = dict[str, Field]


@lru_cache(4096)
def _name_and_path(key: object, path: str) -> tuple[str, str]:
    return str(key).strip().lower(), below(path, key)


def fields_of(item: dict[Any, Any], path: str = ROOT) -> Fields:
    """By lower-case name, in order. Of two spellings, the first counts."""
    fields: Fields = {}
    for key, value in item.items():
        name, inner = _name_and_path(key, path)
        if name not in fields:
            fields[name] = Field(inner, value)
    return fields


def filled(fields: Fields, names: Iterable[str]) -> list[Field]:
    return [fields[name] for name in names if name in fields and fields[name].value]


def _python_value(text: str) -> Any:
    """pandas writes them as Python does. NumPy's lists have no commas, so Python would run their items together."""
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
    """Empty for what JSON cannot hold."""
    try:
        return json.dumps(value, ensure_ascii=False, default=str, skipkeys=True)
    except (ValueError, RecursionError):
        return ""


def as_list(value: Any) -> list[Any]:
    return value if isinstance(value, list) else [value]
