"""A list of turns: how to know one, and how to read it."""

import re
from typing import Any

from tokui.corpus.chats import content
from tokui.corpus.chats.fields import Field, Fields, as_list, fields_of, unpacked
from tokui.corpus.chats.roles import CALLERS, ROLES
from tokui.corpus.chats.speakers import exchange_turns, is_exchange, speakers_in
from tokui.corpus.chats.tools import TOOL_FIELDS, tools_in
from tokui.corpus.chats.value import ASSISTANT, SYSTEM, TOOL, USER, Kind, Part, Turn
from tokui.corpus.paths import below

_ROLE_FIELDS = ("from", "role")
_SPEAKER_FIELDS = (*_ROLE_FIELDS, "speaker", "sender", "author", "participant")
_SPEAKING_TYPES = (SYSTEM, USER, "human", ASSISTANT, "ai", TOOL, *CALLERS)
_SAID = frozenset((*content.BODIES, *content.RARER_BODIES, *content.REASONINGS, *content.CALL_FIELDS))
_READ = _SAID | {*_ROLE_FIELDS, *TOOL_FIELDS}
_NUMBERED = re.compile(r"(?:turn|round)?[ _-]?(\d{1,9})", re.IGNORECASE)


def _speaker(fields: Fields) -> str | None:
    for name in _SPEAKER_FIELDS:
        value = fields[name].value if name in fields else None
        if isinstance(value, dict):
            value = value.get("role")
        if isinstance(value, str | int) and value != "":
            return str(value)
    name = content.block_type(fields)
    if name in content.RESULT_BLOCKS:
        return TOOL
    if name in content.REASONINGS:
        return ASSISTANT
    return name if name in _SPEAKING_TYPES else None


def is_turn(value: Any, by_anyone: bool = False) -> bool:
    """One message, or one exchange keyed by speaker. `by_anyone` allows a speaker that is no role, such as a name."""
    if not isinstance(value, dict):
        return False
    fields = fields_of(value)
    speaker = _speaker(fields)
    if speaker is None or _SAID.isdisjoint(fields):
        return is_exchange(fields)
    return by_anyone or speaker.strip().lower() in ROLES


def _items(field: Field) -> list[Field]:
    """Those of a list, or of an object whose keys number them."""
    path, value = field
    if isinstance(value, dict) and all(_NUMBERED.fullmatch(str(key)) for key in value):
        keys = sorted(value, key=lambda key: int(re.sub(r"\D", "", str(key))))
        return [Field(below(path, key), value[key]) for key in keys if value[key]]
    return [Field(path, item) for item in as_list(value) if item]


def holds_turns(value: Any, by_anyone: bool = False) -> bool:
    """Whether it is a list of turns, or numbered ones, judging by the first."""
    if isinstance(value, list):
        return bool(value) and is_turn(value[0], by_anyone)
    if not (isinstance(value, dict) and value and all(_NUMBERED.fullmatch(str(key)) for key in value)):
        return False
    return is_turn(next(filter(None, value.values()), None), by_anyone)


def _message(item: Field, fields: Fields, speaker: str) -> Turn:
    name = speaker.strip().lower()
    role = ROLES.get(name, speaker)
    bodies = content.bodies_of(fields)
    if name in CALLERS and bodies:
        parts = content.calls_as_body(bodies)
    elif role == TOOL and content.block_type(fields) not in content.RESULT_BLOCKS:
        parts = [part for result in content.results_of(fields) for part in content.result_in(result)]
        parts = parts or content.object_parts(item, fields, Kind.RESULT)
    else:
        parts = content.object_parts(item, fields, Kind.TEXT)
    extras = {key: field.value for key, field in fields.items() if key not in _READ}
    return Turn(role, [*parts, *tools_in(fields)], extras)


def _item_turns(item: Field, role: str) -> list[Turn]:
    if not isinstance(item.value, dict):
        return [Turn(role, content.parts_in(item))]
    fields = fields_of(item.value, item.path)
    speaker = _speaker(fields)
    if speaker is None and speakers_in(fields) and not content.bodies_of(fields):
        return exchange_turns(fields)
    return [_message(item, fields, speaker or role)]


def _plain_turns(field: Field) -> list[Turn] | None:
    """The quick way for nearly all chats: each message is a known role and a string."""
    if type(field.value) is not list or not field.value or type(field.value[0]) is not dict:
        return None
    speaker, body = ("role", "content") if "role" in field.value[0] else ("from", "value")
    path, turns = below(field.path, body), []
    for item in field.value:
        if type(item) is not dict or len(item) != 2:
            return None
        name, text = item.get(speaker), item.get(body)
        if type(name) is not str or type(text) is not str or not text:
            return None
        if (role := ROLES.get(name)) is None or role == TOOL or name in CALLERS:
            return None
        turns.append(Turn(role, (Part(Kind.TEXT, path, text),)))
    return turns


def cast(turns: list[Turn]) -> list[Turn]:
    """Of two people who have names in place of roles, the first to speak is the user."""
    people = list(dict.fromkeys(turn.role for turn in turns if ROLES.get(turn.role) in (None, USER, ASSISTANT)))
    strangers = [person for person in people if person not in ROLES]
    if len(people) > 2 or not strangers:
        return turns
    free_roles = [role for role in (USER, ASSISTANT) if role not in people]
    roles = dict(zip(strangers, free_roles, strict=False))
    return [turn._replace(role=roles.get(turn.role, turn.role)) for turn in turns]


def turns_in(field: Field, role: str = USER) -> list[Turn]:
    """`role` is for what names no speaker, such as a bare string. A `role` of the dataset's own making stays."""
    if turns := _plain_turns(field):
        return turns
    turns = [turn for item in _items(field) for turn in _item_turns(item, role)]
    has_names = any(name in turn.extras for turn in turns for name in _SPEAKER_FIELDS)
    return cast(turns) if has_names else turns


def stored_turns(field: Field) -> list[Turn]:
    """Those in a string of JSON. They all have that string's path."""
    value = unpacked(field.value)
    turns = turns_in(Field(field.path, value)) if holds_turns(value) else []
    return [turn._replace(parts=[part._replace(path=field.path) for part in turn.parts]) for turn in turns]
