"""A list of turns: how to know one, and how to read it."""

import re
from itertools import groupby
from operator import attrgetter
from typing import Any

from tokui.corpus.chats import content
from tokui.corpus.chats.fields import Field, Fields, as_list, fields_of, unpacked
from tokui.corpus.chats.roles import CALLERS, ROLES
from tokui.corpus.chats.speakers import by_speaker, exchange_turns, is_exchange, speakers_in
from tokui.corpus.chats.tools import TOOL_FIELDS, calls_in, tools_in
from tokui.corpus.chats.value import ASSISTANT, SYSTEM, TOOL, USER, Kind, Part, Turn
from tokui.corpus.paths import ROOT, below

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
        return is_exchange(by_speaker(fields) if by_anyone else fields)
    return by_anyone or speaker.strip().lower() in ROLES


def _is_numbered(value: Any) -> bool:
    return isinstance(value, dict) and all(_NUMBERED.fullmatch(str(key)) for key in value)


def _is_by_column(value: Any) -> bool:
    """`datasets` can store a list of messages as a list of roles and a list of texts."""
    if not isinstance(value, dict) or not any(name in value for name in _SPEAKER_FIELDS):
        return False
    return all(isinstance(column, list) for column in value.values()) and len(set(map(len, value.values()))) == 1


def _items(field: Field) -> list[Field]:
    path, value = field
    if _is_numbered(value):
        keys = sorted(value, key=lambda key: int(re.sub(r"\D", "", str(key))))
        return [Field(below(path, key), value[key]) for key in keys if value[key]]
    if _is_by_column(value):
        value = [dict(zip(value, row, strict=True)) for row in zip(*value.values(), strict=True)]
    return [Field(path, item) for item in as_list(value) if item]


def holds_turns(value: Any, by_anyone: bool = False) -> bool:
    """Whether it is turns, in a list, by number or by column, judging by the first."""
    if _is_numbered(value) or _is_by_column(value):
        value = [item.value for item in _items(Field(ROOT, value))]
    return isinstance(value, list) and bool(value) and is_turn(value[0], by_anyone)


def _message(item: Field, fields: Fields, speaker: str) -> Turn:
    name = speaker.strip().lower()
    role = ROLES.get(name, speaker)
    bodies = content.bodies_of(fields)
    if name in CALLERS and bodies:
        parts = content.calls_as_body(bodies)
    else:
        parts = content.object_parts(item, fields, Kind.RESULT if role == TOOL else Kind.TEXT)
    extras = {key: field.value for key, field in fields.items() if key not in _READ}
    return Turn(role, [*parts, *tools_in(fields)], extras)


def _implied_call(fields: Fields, speaker: str | None) -> list[Turn]:
    """ChatGLM3 has a call and its result in one message."""
    if speaker != TOOL or not fields.keys() >= {"name", "parameters", "observation"}:
        return []
    call = {"name": fields["name"].value, "arguments": fields["parameters"].value}
    return [Turn(ASSISTANT, calls_in(Field(fields["parameters"].path, call)))]


def _item_turns(item: Field, role: str) -> list[Turn]:
    if not isinstance(item.value, dict):
        return [Turn(role, content.parts_in(item))]
    fields = fields_of(item.value, item.path)
    speaker = _speaker(fields)
    if speaker is None and not content.bodies_of(fields) and speakers_in(named := by_speaker(fields)):
        return exchange_turns(named)
    return [*_implied_call(fields, speaker), _message(item, fields, speaker or role)]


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


def _between_people(turns: list[Turn]) -> list[Turn]:
    """A messenger's export has notices and pictures without words, and people send several messages in a row."""
    spoken = [turn for turn in turns if turn.parts]
    if len({turn.role for turn in spoken if turn.role != SYSTEM}) < 2:
        return spoken
    runs = (list(run) for _, run in groupby(cast(spoken), attrgetter("role")))
    return [run[0]._replace(parts=[part for turn in run for part in turn.parts]) for run in runs]


def _with_reasoning_joined(turns: list[Turn]) -> list[Turn]:
    """OpenAI's Responses give reasoning as an item of its own, before the reply."""
    joined: list[Turn] = []
    for turn in turns:
        follows_reasoning = joined and joined[-1].extras.get("type") == "reasoning" and turn.role == ASSISTANT
        joined.append(turn._replace(parts=[*joined.pop().parts, *turn.parts]) if follows_reasoning else turn)
    return joined


def _is_from_people(items: list[Field]) -> bool:
    """ShareGPT has its roles in `from`, and a messenger has names there."""
    senders = {str(item.value.get("from") or "").lower() for item in items if isinstance(item.value, dict)} - {""}
    return bool(senders) and len(senders & ROLES.keys() - {SYSTEM}) < 2


def turns_in(field: Field, role: str = USER) -> list[Turn]:
    """`role` is for what names no speaker, such as a bare string. A `role` of the dataset's own making stays."""
    if turns := _plain_turns(field):
        return turns
    items = _items(field)
    turns = _with_reasoning_joined([turn for item in items for turn in _item_turns(item, role)])
    if any(turn.role not in ROLES for turn in turns) and _is_from_people(items):
        return _between_people(turns)
    has_names = any(name in turn.extras for turn in turns for name in _SPEAKER_FIELDS)
    return cast(turns) if has_names else turns


def stored_turns(field: Field) -> list[Turn]:
    """Those in a string of JSON, or in a list of such strings. They all have that field's path."""
    value = [unpacked(item) for item in field.value] if isinstance(field.value, list) else unpacked(field.value)
    turns = turns_in(Field(field.path, value)) if holds_turns(value, by_anyone=True) else []
    return [turn._replace(parts=[part._replace(path=field.path) for part in turn.parts]) for turn in turns]
