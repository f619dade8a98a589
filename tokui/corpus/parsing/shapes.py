"""The known shapes of records, and ways into any record."""

import json
from typing import Any

# The field that gives a shape away, and the fields whose text makes up the document, in order.
SHAPES = {
    "text": ("text",),
    "content": ("content",),
    "messages": ("system", "messages", "chosen", "rejected"),
    "conversations": ("system", "conversations", "chosen", "rejected"),
    "conversation": ("system", "conversation"),
    "chosen": ("system", "prompt", "instruction", "input", "question", "chosen", "rejected"),
    "instruction": ("system", "history", "instruction", "input", "context", "output", "response"),
    "completion": ("system", "prompt", "completion"),
    "response": ("system", "history", "context", "prompt", "query", "question", "response"),
    "output": ("system", "prompt", "input", "output"),
    "solution": ("system", "problem", "question", "solution", "answer"),
    "answer": ("system", "context", "problem", "question", "answer"),
}
BODY = ("content", "value", "text")
_MESSAGE = ("reasoning_content", *BODY)
MAX_DEPTH = 16


def lowered(record: dict[Any, Any]) -> dict[str, Any]:
    return {str(name).strip().lower(): value for name, value in reversed(record.items())}


def strings_in(value: Any, depth: int = 0) -> list[str]:
    """The text in a string, a message, a part of one, or a list of those."""
    if isinstance(value, str):
        return [value] if value else []
    if depth < MAX_DEPTH and isinstance(value, list):
        return [text for item in value for text in strings_in(item, depth + 1)]
    if depth < MAX_DEPTH and isinstance(value, dict):
        message = lowered(value)
        calls = message.get("tool_calls") or message.get("function_call")
        texts = strings_in([message.get(name) for name in _MESSAGE], depth + 1)
        return [*texts, json.dumps(calls, ensure_ascii=False, default=str)] if calls else texts
    return []


def value_at(value: Any, path: str, depth: int = 0) -> Any:
    """Follow a dotted path. In a list, a number takes one item and a name goes into each."""
    name, _, rest = path.partition(".")
    if not path or depth > MAX_DEPTH:
        return value
    if isinstance(value, list):
        if name.isdecimal() and len(name) < 10:
            return value_at(value[int(name)], rest, depth + 1) if int(name) < len(value) else None
        return [value_at(item, path, depth + 1) for item in value]
    if not isinstance(value, dict):
        return None
    if path in value:
        return value[path]
    return value_at(value[name] if name in value else lowered(value).get(name.lower()), rest, depth + 1)


def has_shape(record: dict[Any, Any]) -> bool:
    return not SHAPES.keys().isdisjoint(lowered(record))


def paths_in(field: str) -> list[str]:
    return [path.strip() for path in field.split(",") if path.strip()]
