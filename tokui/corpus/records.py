"""Find the text in a record by its shape."""

import json
from typing import Any

from tokui.core.errors import TokuiError
from tokui.corpus.documents import Report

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
_BODY = ("content", "value", "text")
_MESSAGE = ("reasoning_content", *_BODY)
_ROLES = {"human": "user", "gpt": "assistant", "function_call": "assistant", "observation": "tool"}
MAX_DEPTH = 16
SENTENCE_BYTES = 24
Message = dict[str, Any]


def _lowered(record: dict[Any, Any]) -> dict[str, Any]:
    return {str(name).strip().lower(): value for name, value in reversed(record.items())}


def _texts_in(record: dict[Any, Any]) -> dict[str, str]:
    return {name: value for name, value in reversed(_lowered(record).items()) if isinstance(value, str)}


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


def paths_in(field: str) -> list[str]:
    return [path.strip() for path in field.split(",") if path.strip()]


class TextFinder:
    """For the records of one file. A lone string field counts only if the first record has it alone."""

    def __init__(self, file_name: str, field: str | None, report: Report) -> None:
        self._file_name, self._field, self._report = file_name, field, report
        self._lone_field: str | None = None
        self._may_be_lone = self._is_first = True
        self.fields_seen: dict[str, None] = {}

    def text_of(self, record: Any) -> str:
        is_plain = self._field is None and not self._is_first and type(record) is dict
        if is_plain and type(text := record.get("text")) is str and text:
            return text
        parts = self._parts_of(record)
        text = "\n".join(_strings(list(parts.values())))
        if text and self._is_first:
            self._is_first = False
            self._account(record, [name for name, value in parts.items() if name and value is not None], text)
        if not text and isinstance(record, dict) and len(self.fields_seen) < 20:
            self.fields_seen.update(dict.fromkeys(map(str, list(record)[:20])))
        return text

    def _account(self, record: Any, used: list[str], text: str) -> None:
        """Say where the text comes from, and warn where that may be a wrong guess."""
        is_new, report = not self._report.fields.keys() >= set(used), self._report
        report.fields.update(dict.fromkeys(used))
        if self._field is not None or not is_new:
            return
        if self._lone_field and len(self._lone_field.encode(errors="replace")) >= SENTENCE_BYTES:
            report.warnings.append(
                f"{self._file_name}: {self._lone_field[:20]!r} is taken for a header. If it is text, use --format text."
            )
        longer = [name for name, value in _texts_in(record).items() if len(value) > len(text) and name != "tools"]
        if longer and used != ["text"]:
            report.warnings.append(
                f"{self._file_name}: the text comes from {', '.join(used)}, but {longer[0]} is longer. "
                f"--field {','.join([longer[0], *used])} takes that too."
            )

    def _parts_of(self, record: Any) -> dict[str, Any]:
        """The values that make up the text, by name."""
        if self._field is not None:
            is_one_name = isinstance(record, dict) and self._field in record
            return {path: _at(record, path) for path in ([self._field] if is_one_name else paths_in(self._field))}
        if not isinstance(record, dict):
            return {"": record}
        fields = _lowered(record)
        if shapes := [parts for name, parts in SHAPES.items() if name in fields]:
            self._may_be_lone = False
            found = ({part: fields.get(part) for part in parts} for parts in shapes)
            return next((parts for parts in found if _strings(list(parts.values()))), {})
        texts = _texts_in(record)
        if self._may_be_lone and texts:
            self._lone_field, self._may_be_lone = next(iter(texts)) if len(texts) == 1 else None, False
        if (lone := self._lone_field) not in texts or lone is None:
            return {}
        if any(len(text) > len(texts[lone]) for text in texts.values()):  # It was null or absent in the first record.
            raise TokuiError(f"{self._file_name} has the fields {', '.join(texts)}: choose the text with --field.")
        return {lone: texts[lone]}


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
