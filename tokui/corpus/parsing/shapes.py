"""The usual shapes of records, whose text needs no search."""

from typing import Any

from tokui.corpus.chats.text import chat_parts
from tokui.corpus.paths import ROOT, Part, leaves, lowered
from tokui.corpus.values import parts_in, spellings

# The field that gives a shape away, and the fields whose text makes up the document, in order.
SHAPES = {
    "text": ("text",),
    "content": ("input", "reasoning_content", "content"),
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
SHAPE_FIELDS = frozenset(name for names in SHAPES.values() for name in names)
_CHAT_SHAPES = ("messages", "conversations", "conversation", "chosen")


def has_shape(record: Any) -> bool:
    return isinstance(record, dict) and not SHAPES.keys().isdisjoint(lowered(record))


def is_blank_shape(record: Any) -> bool:
    """Such as {"text": null}, and unlike {"content": {"body": ...}}."""
    fields = lowered(record) if isinstance(record, dict) else {}
    return any(name in fields and not (fields[name] and isinstance(fields[name], dict | list)) for name in SHAPES)


def _instances(record: dict[Any, Any]) -> list[Part]:
    """Self-Instruct keeps an instruction's inputs and outputs in a list."""
    return [(path, text) for path, text in leaves(record) if path.lower().endswith((".input", ".output"))]


def _first_shape(record: dict[Any, Any]) -> list[Part]:
    keys = spellings(record)
    for shape in filter(keys.__contains__, SHAPES):
        found = {name: parts_in(record[keys[name]], str(keys[name])) for name in SHAPES[shape] if name in keys}
        value = record[keys[shape]]
        if not found[shape] and value and isinstance(value, dict | list) and leaves(value):
            continue  # The name is familiar, but what it holds is not.
        parts = [part for name in found for part in found[name]]
        if shape == "instruction" and not found.keys() & {"output", "response"}:
            parts += _instances(record)
        if parts:
            return parts
    return []


def shape_parts(record: Any) -> list[Part]:
    """Empty where the record has no known shape."""
    if isinstance(record, str) or (isinstance(record, list) and all(isinstance(item, str) for item in record)):
        return parts_in(record, ROOT)
    if not isinstance(record, dict):
        return chat_parts(record) or []
    names = lowered(record)
    if any(names.get(name) for name in _CHAT_SHAPES) and (parts := chat_parts(record)):
        return parts
    return _first_shape(record) or chat_parts(record) or []
