"""The text in the value of a field: a string, a message, a part of one, or a list of those."""

import json
from collections.abc import Iterable
from typing import Any

from tokui.corpus.paths import Part, below

MAX_DEPTH = 16
_TEXT_KEYS = ("reasoning_content", "content", "value", "text")
_STYLES = ("plain", "bold", "italic", "underline", "strikethrough", "link", "text_link", "mention", "hashtag")
_CALL_KEYS = ("tool_calls", "function_call")


def spellings(record: dict[Any, Any]) -> dict[str, Any]:
    """From each key in lower case to the key as it is written."""
    return {str(key).strip().lower(): key for key in reversed(record)}


def styled_text(value: Any) -> str | None:
    """One text that is stored as runs in different styles, such as ["Bring the ", {"type": "bold", "text": "blue"}]."""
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


def parts_in(value: Any, path: str, depth: int = 0) -> list[Part]:
    if isinstance(value, str):
        return [(path, value)] if value else []
    if text := styled_text(value):
        return [(path, text)]
    if depth < MAX_DEPTH and isinstance(value, list):
        return [part for item in value for part in parts_in(item, path, depth + 1)]
    if depth >= MAX_DEPTH or not isinstance(value, dict):
        return []
    keys = spellings(value)
    parts: list[Part] = []
    for key in (keys[name] for name in _TEXT_KEYS if name in keys):
        more = parts_in(value[key], below(path, key), depth + 2)
        if not parts or unspaced(text for _, text in more) != unspaced(text for _, text in parts):
            parts += more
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
