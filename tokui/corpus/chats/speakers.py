"""Turns whose keys are the speakers: Firefly's `{"human": ..., "assistant": ...}`, and MOSS's."""

import re

from tokui.corpus.chats.content import REASONINGS
from tokui.corpus.chats.fields import Fields, filled
from tokui.corpus.chats.roles import ROLES, USER_NAMES
from tokui.corpus.chats.value import ASSISTANT, SYSTEM, TOOL, USER, Kind, Part, Turn

# These names more often label a record than speak in it.
_LABELS = ("model", "developer", "tool", "function")
# In the order in which they speak, since tables sort their keys.
_SLOTS = {
    SYSTEM: (SYSTEM, Kind.TEXT),
    **dict.fromkeys(USER_NAMES, (USER, Kind.TEXT)),
    **dict.fromkeys(("inner thoughts", *REASONINGS), (ASSISTANT, Kind.REASONING)),  # Not translated: a key.
    "commands": (ASSISTANT, Kind.CALLS),
    "tool responses": (TOOL, Kind.RESULT),  # Not translated: a key.
    **{name: (ASSISTANT, Kind.TEXT) for name, role in ROLES.items() if role == ASSISTANT and name not in _LABELS},
}
_QUESTIONS = ("input", "question", "query", "prompt", "instruction")
_ANSWERS = ("output", "answer", "response")
_MOSS_WRAPPER = re.compile(r"<\|[\w ]+\|>:(.*)<eo[htcrm]>\s*", re.DOTALL)
_MOSS_COMMAND = re.compile(r'(\w+)\("([^"]*)"\)(?:,\s*|$)')


def by_speaker(fields: Fields) -> Fields:
    """In what is known to be a chat, a question and its answer are the user's and the assistant's."""
    questions, answers = filled(fields, _QUESTIONS), filled(fields, _ANSWERS)
    return {USER: questions[0], ASSISTANT: answers[0], **fields} if questions and answers else fields


def speakers_in(fields: Fields) -> set[str]:
    """The roles that have something to say."""
    slots = (_SLOTS[name] for name, field in fields.items() if name in _SLOTS and isinstance(field.value, str))
    return {role for role, kind in slots if kind is Kind.TEXT}


def is_exchange(fields: Fields) -> bool:
    return speakers_in(fields) >= {USER, ASSISTANT}


def _unwrapped(text: str, kind: Kind) -> str:
    """MOSS writes its own template into each field, and `None` into those that it does not use."""
    if not (wrapped := _MOSS_WRAPPER.fullmatch(text)):
        return text
    inner = wrapped[1].strip()
    return "" if inner == "None" and kind is not Kind.TEXT else inner


def _commands(text: str) -> list[dict[str, object]] | None:
    calls, end = [], 0
    while command := _MOSS_COMMAND.match(text, end):
        calls.append({"name": command[1], "arguments": {"input": command[2]}})
        end = command.end()
    return [{"type": "function", "function": call} for call in calls] if end == len(text) else None


def exchange_turns(fields: Fields) -> list[Turn]:
    turns: list[Turn] = []
    for name, (role, kind) in _SLOTS.items():
        field = fields.get(name)
        if not (field and isinstance(field.value, str) and (text := _unwrapped(field.value, kind))):
            continue
        part = Part(kind, field.path, text, _commands(text) if kind is Kind.CALLS else None)
        earlier = turns.pop().parts if turns and turns[-1].role == role else ()
        turns.append(Turn(role, [*earlier, part]))
    return turns
