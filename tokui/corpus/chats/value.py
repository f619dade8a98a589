"""The one value for a chat, whatever dialect it was written in."""

from collections.abc import Iterator, Mapping, Sequence
from enum import Enum, auto
from types import MappingProxyType
from typing import Any, NamedTuple

SYSTEM, USER, ASSISTANT, TOOL = "system", "user", "assistant", "tool"
_WEIGHTS = ("weight", "loss", "train", "training")


class Kind(Enum):
    TEXT = auto()
    REASONING = auto()
    TOOLS = auto()
    CALLS = auto()
    RESULT = auto()


class Part(NamedTuple):
    kind: Kind
    path: str
    """The field that it came from: dotted, spelled as in the record, and without list indexes."""
    text: str
    data: Any = None
    """Tools and calls as a list in OpenAI's form. For a result, the id of its call."""


class Turn(NamedTuple):
    role: str
    parts: Sequence[Part]
    extras: Mapping[str, Any] = MappingProxyType({})
    """The message's other fields, such as `name`, which a template may read."""

    @property
    def is_learned(self) -> bool:
        """An answer is, unless the record keeps it as context only, as OpenAI's `weight` of 0 does."""
        return self.role == ASSISTANT and not (self.extras and any(self.extras.get(name) == 0 for name in _WEIGHTS))

    def says_the_same_as(self, other: "Turn") -> bool:
        mine, theirs = ([part.text.strip() for part in turn.parts] for turn in (self, other))
        return self.role == other.role and mine == theirs


class Chat(NamedTuple):
    turns: Sequence[Turn]
    tools: Sequence[Part] = ()
    """Those of the record. A turn can define more."""
    asides: Sequence[Part] = ()
    """The prompt of a preference pair, where the pair's own turns open with another."""

    def parts(self) -> Iterator[Part]:
        """In reading order, in which the tools follow the system's opening words."""
        waiting = [*self.tools, *self.asides]
        for turn in self.turns:
            if waiting and turn.role != SYSTEM:
                yield from waiting
                waiting = []
            yield from turn.parts
        yield from waiting


def shared_turns(first: Sequence[Turn], second: Sequence[Turn]) -> int:
    """How many turns the two open with alike."""
    differing = (
        place for place, pair in enumerate(zip(first, second, strict=False)) if not Turn.says_the_same_as(*pair)
    )
    return next(differing, min(len(first), len(second)))
