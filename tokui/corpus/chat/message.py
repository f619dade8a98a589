"""One value for a chat of any dialect, and the `messages` and `tools` that a chat template takes from it."""

from collections.abc import Iterable, Iterator, Mapping, Sequence
from enum import Enum, auto
from types import MappingProxyType
from typing import Any, NamedTuple

SYSTEM, USER, ASSISTANT, TOOL = "system", "user", "assistant", "tool"
_WEIGHTS = ("weight", "loss", "train", "training")

CALLERS = ("function_call", "tool_call")
"""These name the assistant, in a turn that is a call."""
USER_NAMES = (USER, "human", "prompter", "usr", "用户")
ROLES = {
    SYSTEM: SYSTEM,
    "developer": "developer",
    **dict.fromkeys(USER_NAMES, USER),
    **dict.fromkeys(
        (ASSISTANT, "gpt", "chatgpt", "bot", "chatbot", "ai", "model", "moss", "助手", *CALLERS), ASSISTANT
    ),
    **dict.fromkeys((TOOL, "observation", "function", "function_response", "tool_response", "ipython"), TOOL),
}


class PartKind(Enum):
    TEXT = auto()
    REASONING = auto()
    TOOLS = auto()
    CALLS = auto()
    RESULT = auto()


class Part(NamedTuple):
    kind: PartKind
    path: str
    """This names its field: dotted, spelled as in the record, and without list indexes."""
    text: str
    data: Any = None
    """For tools and calls this is a list in OpenAI's form, and for a result the id of its call."""


class Turn(NamedTuple):
    role: str
    parts: Sequence[Part]
    extras: Mapping[str, Any] = MappingProxyType({})
    """A template may read the message's other fields, such as `name`."""

    @property
    def is_learned(self) -> bool:
        """An answer is learned, unless the record keeps it as context only, as OpenAI's `weight` of 0 does."""
        return self.role == ASSISTANT and not (self.extras and any(self.extras.get(name) == 0 for name in _WEIGHTS))

    def says_the_same_as(self, other: "Turn") -> bool:
        mine, theirs = ([part.text.strip() for part in turn.parts] for turn in (self, other))
        return self.role == other.role and mine == theirs


class Chat(NamedTuple):
    turns: Sequence[Turn]
    tools: Sequence[Part] = ()
    """These are the record's tools. A turn can define more."""
    asides: Sequence[Part] = ()
    """This holds the prompt of a preference pair whose own turns open with another."""

    def parts(self) -> Iterator[Part]:
        """Yield the parts in reading order, in which the tools follow the system's opening words."""
        waiting = [*self.tools, *self.asides]
        for turn in self.turns:
            if waiting and turn.role != SYSTEM:
                yield from waiting
                waiting = []
            yield from turn.parts
        yield from waiting


def shared_turns(first: Sequence[Turn], second: Sequence[Turn]) -> int:
    """Count the turns that both open with."""
    differing = (
        place for place, pair in enumerate(zip(first, second, strict=False)) if not Turn.says_the_same_as(*pair)
    )
    return next(differing, min(len(first), len(second)))


Message = dict[str, Any]


class Messages(NamedTuple):
    messages: list[Message]
    tools: list[dict[str, Any]]


def _joined(parts: Iterable[Part]) -> str:
    return "\n".join(part.text for part in parts)


def _message(turn: Turn, parts: list[Part]) -> Message:
    """Calls that could not be parsed are kept as text."""
    said = (
        part
        for part in parts
        if part.kind is not PartKind.REASONING and not (part.kind is PartKind.CALLS and part.data)
    )
    message = {"role": turn.role, "content": _joined(said), **turn.extras}
    if reasoning := _joined(part for part in parts if part.kind is PartKind.REASONING):
        message |= {"reasoning_content": reasoning, "thinking": reasoning}  # `transformers` gives both names too.
    if calls := [call for part in parts if part.kind is PartKind.CALLS for call in part.data or ()]:
        message["tool_calls"] = calls
    return message


def _result_messages(results: list[Part]) -> Iterator[Message]:
    """Yield a message for each call that is answered."""
    by_call: dict[str, list[Part]] = {}
    for place, part in enumerate(results):
        by_call.setdefault(str(part.data or place), []).append(part)
    for parts in by_call.values():
        call = {"tool_call_id": parts[0].data} if parts[0].data else {}
        yield {"role": TOOL, "content": _joined(parts), **call}


def _turn_messages(turn: Turn) -> list[Message]:
    """Anthropic puts results in the user's turn, where templates expect a turn of the tool's."""
    if len(turn.parts) == 1 and turn.parts[0].kind is PartKind.TEXT:
        return [{"role": turn.role, "content": turn.parts[0].text, **turn.extras}]
    parts = [part for part in turn.parts if part.kind is not PartKind.TOOLS]
    results = [part for part in parts if part.kind is PartKind.RESULT]
    if not results or (turn.role == TOOL and not results[0].data):
        return [_message(turn, parts)]
    others = [part for part in parts if part.kind is not PartKind.RESULT]
    own = [_message(turn, others)] if others else []
    follows_call = any(part.kind is PartKind.CALLS for part in others)
    return [*own, *_result_messages(results)] if follows_call else [*_result_messages(results), *own]


def as_messages(chat: Chat) -> Messages:
    """Tools that are described in prose join the system message."""
    messages = [message for turn in chat.turns for message in _turn_messages(turn)]
    tools = [*chat.tools, *(part for turn in chat.turns for part in turn.parts if part.kind is PartKind.TOOLS)]
    if described := _joined(part for part in tools if not part.data):
        system = messages.pop(0) if messages[0]["role"] == SYSTEM else {"role": SYSTEM, "content": ""}
        messages.insert(0, {**system, "content": "\n".join(filter(None, [system["content"], described]))})
    return Messages(messages, [tool for part in tools for tool in part.data or ()])
