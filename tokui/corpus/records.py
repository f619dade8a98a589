"""Find the text in a record."""

from typing import Any


def text_of(record: Any, field: str | None) -> str | None:
    if not isinstance(record, dict):
        return record if isinstance(record, str) else None
    for name in (field,) if field else ("text", "content", "completion", "messages", "conversations"):
        value = record.get(name)
        if isinstance(value, list):
            value = "\n".join(filter(None, (text_of(message, None) for message in value)))
        if isinstance(value, str):
            return value
    return None
