"""Find the text in a record by its shape."""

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
    "response": ("system", "history", "prompt", "query", "question", "response"),
    "output": ("system", "prompt", "input", "output"),
    "answer": ("system", "question", "answer"),
}
_BODY = ("content", "value", "text")
_MESSAGE = ("reasoning_content", *_BODY)
_ROLES = {"human": "user", "gpt": "assistant", "function_call": "assistant", "observation": "tool"}
MAX_DEPTH = 16
Message = dict[str, Any]


def _lowered(record: dict[Any, Any]) -> dict[str, Any]:
    return {str(name).strip().lower(): value for name, value in reversed(record.items())}


def _strings(value: Any, depth: int = 0) -> list[str]:
    """The text in a string, a message, a part of one, or a list of those."""
    if isinstance(value, str):
        return [value] if value else []
    if depth < MAX_DEPTH and isinstance(value, list):
        return [text for item in value for text in _strings(item, depth + 1)]
    if depth < MAX_DEPTH and isinstance(value, dict):
        message = _lowered(value)
        calls = message.get("tool_calls") or message.get("function_call")
        texts = _strings([message.get(name) for name in _MESSAGE], depth + 1)
        return [*texts, json.dumps(calls, ensure_ascii=False, default=str)] if calls else texts
    return []


def _at(value: Any, path: str, depth: int = 0) -> Any:
    """Follow a dotted path. In a list, a number takes one item and a name goes into each."""
    name, _, rest = path.partition(".")
    if not path or depth > MAX_DEPTH:
        return value
    if isinstance(value, list):
        if name.isdecimal() and len(name) < 10:
            return _at(value[int(name)], rest, depth + 1) if int(name) < len(value) else None
        return [_at(item, path, depth + 1) for item in value]
    if not isinstance(value, dict):
        return None
    if path in value:
        return value[path]
    return _at(value[name] if name in value else _lowered(value).get(name.lower()), rest, depth + 1)


def has_shape(record: dict[Any, Any]) -> bool:
    return not SHAPES.keys().isdisjoint(_lowered(record))


class TextFinder:
    """For the records of one file. A lone string field counts only if the first record has it alone."""

    def __init__(self, field: str | None) -> None:
        self._field = field
        self._lone_field: str | None = None
        self._may_be_lone = True
        self.fields_seen: dict[str, None] = {}

    def text_of(self, record: Any) -> str:
        if self._field is None and type(record) is dict and type(text := record.get("text")) is str and text:
            self._may_be_lone = False
            return text
        text = "\n".join(_strings(self._value_of(record)))
        if not text and isinstance(record, dict) and len(self.fields_seen) < 20:
            self.fields_seen.update(dict.fromkeys(map(str, list(record)[:20])))
        return text

    def _value_of(self, record: Any) -> Any:
        if self._field is not None:
            return _at(record, self._field)
        if not isinstance(record, dict):
            return record
        fields = _lowered(record)
        if shapes := [parts for name, parts in SHAPES.items() if name in fields]:
            self._may_be_lone = False
            return next(filter(_strings, ([fields.get(part) for part in parts] for parts in shapes)), None)
        strings = [name for name, value in fields.items() if isinstance(value, str)]
        if self._may_be_lone and strings:
            self._lone_field, self._may_be_lone = strings[0] if len(strings) == 1 else None, False
        return fields.get(self._lone_field or "")


def _message(item: dict[Any, Any]) -> Message:
    fields = _lowered(item)
    role = str(fields.pop("from", None) or fields.get("role") or "user")
    content = "\n".join(_strings([fields.pop(name, None) for name in _BODY]))
    return {**fields, "role": _ROLES.get(role, role), "content": content}


def _turns(value: Any, role: str) -> list[Message]:
    items = value if isinstance(value, list) else [value]
    return [_message(item if isinstance(item, dict) else {"role": role, "content": item}) for item in items if item]


def chats_in(record: Any) -> list[list[Message]]:
    """The conversations of a chat record, with `role` and `content`. A preference pair is two."""
    fields = _lowered(record) if isinstance(record, dict) else {"messages": record}
    if fields.get("text") or fields.get("content"):
        return []
    talk = next((fields[name] for name in ("messages", "conversations", "conversation") if fields.get(name)), None)
    answers = [fields[name] for name in ("chosen", "rejected") if fields.get(name)]
    if not any(isinstance(part, list) and isinstance(part[0], dict) for part in (talk, *answers)):
        return []
    endings = [_turns(answer, "assistant") for answer in answers] or [[]]
    opening = _turns(fields.get("system"), "system") + _turns(talk, "user")
    prompt = _turns(fields.get("prompt"), "user") if not talk else []
    return [opening + (prompt if ending and ending[0]["role"] == "assistant" else []) + ending for ending in endings]
