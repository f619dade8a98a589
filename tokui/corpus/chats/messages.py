"""A chat as the `messages` and `tools` that a chat template takes."""

from collections.abc import Iterable, Iterator
from typing import Any, NamedTuple

from tokui.corpus.chats.value import SYSTEM, TOOL, Chat, Kind, Part, Turn

Message = dict[str, Any]


class Messages(NamedTuple):
    messages: list[Message]
    tools: list[dict[str, Any]]


def _joined(parts: Iterable[Part]) -> str:
    return "\n".join(part.text for part in parts)


def _message(turn: Turn, parts: list[Part]) -> Message:
    """Calls that could not be parsed are kept as text."""
    said = (part for part in parts if part.kind is not Kind.REASONING and not (part.kind is Kind.CALLS and part.data))
    message = {"role": turn.role, "content": _joined(said), **turn.extras}
    if reasoning := _joined(part for part in parts if part.kind is Kind.REASONING):
        message |= {"reasoning_content": reasoning, "thinking": reasoning}  # `transformers` gives both names too.
    if calls := [call for part in parts if part.kind is Kind.CALLS for call in part.data or ()]:
        message["tool_calls"] = calls
    return message


def _result_messages(results: list[Part]) -> Iterator[Message]:
    """One for each call that is answered."""
    by_call: dict[str, list[Part]] = {}
    for place, part in enumerate(results):
        by_call.setdefault(str(part.data or place), []).append(part)
    for parts in by_call.values():
        call = {"tool_call_id": parts[0].data} if parts[0].data else {}
        yield {"role": TOOL, "content": _joined(parts), **call}


def _turn_messages(turn: Turn) -> list[Message]:
    """Anthropic puts results in the user's turn, where templates expect a turn of the tool's."""
    if len(turn.parts) == 1 and turn.parts[0].kind is Kind.TEXT:
        return [{"role": turn.role, "content": turn.parts[0].text, **turn.extras}]
    parts = [part for part in turn.parts if part.kind is not Kind.TOOLS]
    results = [part for part in parts if part.kind is Kind.RESULT]
    if not results or (turn.role == TOOL and not results[0].data):
        return [_message(turn, parts)]
    others = [part for part in parts if part.kind is not Kind.RESULT]
    own = [_message(turn, others)] if others else []
    follows_call = any(part.kind is Kind.CALLS for part in others)
    return [*own, *_result_messages(results)] if follows_call else [*_result_messages(results), *own]


def as_messages(chat: Chat) -> Messages:
    """Tools that are described in prose join the system message."""
    messages = [message for turn in chat.turns for message in _turn_messages(turn)]
    tools = [*chat.tools, *(part for turn in chat.turns for part in turn.parts if part.kind is Kind.TOOLS)]
    if described := _joined(part for part in tools if not part.data):
        system = messages.pop(0) if messages[0]["role"] == SYSTEM else {"role": SYSTEM, "content": ""}
        messages.insert(0, {**system, "content": "\n".join(filter(None, [system["content"], described]))})
    return Messages(messages, [tool for part in tools for tool in part.data or ()])
