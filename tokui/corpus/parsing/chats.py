"""The conversations in a record."""

from typing import Any

from tokui.corpus.paths import lowered
from tokui.corpus.values import parts_in

BODY = ("content", "value", "text")
Message = dict[str, Any]
_ROLES = {"human": "user", "gpt": "assistant", "function_call": "assistant", "observation": "tool"}


def _message(item: dict[Any, Any]) -> Message:
    fields = lowered(item)
    role = str(fields.pop("from", None) or fields.get("role") or "user")
    content = "\n".join(text for _, text in parts_in([fields.pop(name, None) for name in BODY], ""))
    return {**fields, "role": _ROLES.get(role, role), "content": content}


def _turns(value: Any, role: str) -> list[Message]:
    items = value if isinstance(value, list) else [value]
    return [_message(item if isinstance(item, dict) else {"role": role, "content": item}) for item in items if item]


def chats_in(record: Any) -> list[list[Message]]:
    """The conversations of a chat record, with `role` and `content`. A preference pair is two."""
    fields = lowered(record) if isinstance(record, dict) else {"messages": record}
    if fields.get("text") or fields.get("content"):
        return []
    talk = next((fields[name] for name in ("messages", "conversations", "conversation") if fields.get(name)), None)
    answers = [fields[name] for name in ("chosen", "rejected") if fields.get(name)]
    if not any(isinstance(part, list) and isinstance(part[0], dict) for part in (talk, *answers)):
        return []
    endings = [_turns(answer, "assistant") for answer in answers] or [[]]
    opening = _turns(fields.get("system"), "system") + _turns(talk, "user")
    prompt = _turns(fields.get("prompt"), "user") if not talk else []
    chats = []
    for ending in endings:
        needs_prompt = bool(ending) and ending[0]["role"] == "assistant"
        chats.append(opening + prompt + ending if needs_prompt else opening + ending)
    return chats
