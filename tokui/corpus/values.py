"""The text in the value of a field: a string, a message, a part of one, or a list of those."""

import json
from typing import Any

from tokui.corpus.paths import Part, below

MAX_DEPTH = 16
_TEXT_KEYS = ("reasoning_content", "content", "value", "text")
_CALL_KEYS = ("tool_calls", "function_call")


def spellings(record: dict[Any, Any]) -> dict[str, Any]:
    """From each key in lower case to the key as it is written."""
    return {str(key).strip().lower(): key for key in reversed(record)}


def parts_in(value: Any, path: str, depth: int = 0) -> list[Part]:
    if isinstance(value, str):
        return [(path, value)] if value else []
    if depth < MAX_DEPTH and isinstance(value, list):
        return [part for item in value for part in parts_in(item, path, depth + 1)]
    if depth >= MAX_DEPTH or not isinstance(value, dict):
        return []
    keys, parts = spellings(value), []
    for key in (keys[name] for name in _TEXT_KEYS if name in keys):
        parts += parts_in(value[key], below(path, key), depth + 2)
    for key in (keys[name] for name in _CALL_KEYS if name in keys):
        if value[key]:
            return [*parts, (below(path, key), json.dumps(value[key], ensure_ascii=False, default=str))]
    return parts


def is_message_path(path: str) -> bool:
    """Whether `parts_in` takes it from the field that it starts with."""
    inner = path.lower().split(".")[1:]
    return bool(inner) and all(key in _TEXT_KEYS or key in _CALL_KEYS for key in inner)


def may_hold_messages(path: str) -> bool:
    return any(key in _TEXT_KEYS or key in _CALL_KEYS for key in path.lower().split(".")[1:])
