"""The turns of a chat, however they are stored: as a list, by speaker, as a tree or as one string."""

import re
from itertools import groupby
from operator import attrgetter
from typing import Any

from tokui.corpus.chat import content
from tokui.corpus.chat.content import REASONINGS, TOOL_FIELDS, calls_in, parts_in, tools_in
from tokui.corpus.chat.message import ASSISTANT, CALLERS, ROLES, SYSTEM, TOOL, USER, USER_NAMES, Part, PartKind, Turn
from tokui.corpus.field_paths import ANY_KEY, ROOT, Field, Fields, as_list, below, fields_of, filled, unpacked

# These names more often label a record than speak in it.
_LABELS = ("model", "developer", "tool", "function")
# The speakers are listed in the order in which they speak, since tables sort their keys.
_SPEAKER_KEYS = {
    SYSTEM: (SYSTEM, PartKind.TEXT),
    **dict.fromkeys(USER_NAMES, (USER, PartKind.TEXT)),
    **dict.fromkeys(("inner thoughts", *REASONINGS), (ASSISTANT, PartKind.REASONING)),  # Not translated: a key.
    "commands": (ASSISTANT, PartKind.CALLS),
    "tool responses": (TOOL, PartKind.RESULT),  # Not translated: a key.
    **{name: (ASSISTANT, PartKind.TEXT) for name, role in ROLES.items() if role == ASSISTANT and name not in _LABELS},
}
_QUESTIONS = ("input", "question", "query", "prompt", "instruction")
_ANSWERS = ("output", "answer", "response")
_MOSS_WRAPPER = re.compile(r"<\|[\w ]+\|>:(.*)<eo[htcrm]>\s*", re.DOTALL)
_MOSS_COMMAND = re.compile(r'(\w+)\("([^"]*)"\)(?:,\s*|$)')

_ROLE_FIELDS = ("from", "role")
_SPEAKER_FIELDS = (*_ROLE_FIELDS, "speaker", "sender", "author", "participant")
_SPEAKING_TYPES = (SYSTEM, USER, "human", ASSISTANT, "ai", TOOL, *CALLERS)
_SAID = frozenset((*content.BODIES, *content.RARER_BODIES, *content.REASONINGS, *content.CALL_FIELDS))
_READ = _SAID | {*_ROLE_FIELDS, *TOOL_FIELDS}
_NUMBERED = re.compile(r"(?:turn|round)?[ _-]?(\d{1,9})", re.IGNORECASE)

TREE = "mapping"
_MESSAGE = f"{TREE}.{ANY_KEY}.message"

_SPEAKER = re.compile(r"(?:\A\s*|\n\n)(Human|Assistant): ?")


def _by_speaker(fields: Fields) -> Fields:
    """In what is known to be a chat, a question and its answer are the user's and the assistant's."""
    questions, answers = filled(fields, _QUESTIONS), filled(fields, _ANSWERS)
    return {USER: questions[0], ASSISTANT: answers[0], **fields} if questions and answers else fields


def _speakers_in(fields: Fields) -> set[str]:
    """Give the roles that have something to say."""
    named = (name for name, field in fields.items() if name in _SPEAKER_KEYS and isinstance(field.value, str))
    speakers = map(_SPEAKER_KEYS.__getitem__, named)
    return {role for role, kind in speakers if kind is PartKind.TEXT}


def is_exchange(fields: Fields) -> bool:
    return _speakers_in(fields) >= {USER, ASSISTANT}


def _unwrapped(text: str, kind: PartKind) -> str:
    """MOSS writes its own template into each field, and `None` into those that it does not use."""
    if not (wrapped := _MOSS_WRAPPER.fullmatch(text)):
        return text
    inner = wrapped[1].strip()
    return "" if inner == "None" and kind is not PartKind.TEXT else inner


def _commands(text: str) -> list[dict[str, object]] | None:
    calls, end = [], 0
    while command := _MOSS_COMMAND.match(text, end):
        calls.append({"name": command[1], "arguments": {"input": command[2]}})
        end = command.end()
    return [{"type": "function", "function": call} for call in calls] if end == len(text) else None


def exchange_turns(fields: Fields) -> list[Turn]:
    turns: list[Turn] = []
    for name, (role, kind) in _SPEAKER_KEYS.items():
        field = fields.get(name)
        if not (field and isinstance(field.value, str) and (text := _unwrapped(field.value, kind))):
            continue
        part = Part(kind, field.path, text, _commands(text) if kind is PartKind.CALLS else None)
        earlier = turns.pop().parts if turns and turns[-1].role == role else ()
        turns.append(Turn(role, [*earlier, part]))
    return turns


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
    """A turn is one message, or one exchange keyed by speaker.

    `by_anyone` allows a speaker that is no role, such as a name.
    """
    if not isinstance(value, dict):
        return False
    fields = fields_of(value)
    speaker = _speaker(fields)
    if speaker is None or _SAID.isdisjoint(fields):
        return is_exchange(_by_speaker(fields) if by_anyone else fields)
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
    """Tell whether a value is turns, in a list, by number or by column, judging by the first."""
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
        parts = content.object_parts(item, fields, PartKind.RESULT if role == TOOL else PartKind.TEXT)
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
    if speaker is None and not content.bodies_of(fields) and _speakers_in(named := _by_speaker(fields)):
        return exchange_turns(named)
    return [*_implied_call(fields, speaker), _message(item, fields, speaker or role)]


def _plain_turns(field: Field) -> list[Turn] | None:
    """This is the quick way for nearly all chats, in which each message is a known role and a string."""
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
        turns.append(Turn(role, (Part(PartKind.TEXT, path, text),)))
    return turns


def with_two_roles(turns: list[Turn]) -> list[Turn]:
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
    runs = (list(run) for _, run in groupby(with_two_roles(spoken), attrgetter("role")))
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
    return with_two_roles(turns) if has_names else turns


def stored_turns(field: Field) -> list[Turn]:
    """Find the turns in a string of JSON, or in a list of such strings. They all have that field's path."""
    value = [unpacked(item) for item in field.value] if isinstance(field.value, list) else unpacked(field.value)
    turns = turns_in(Field(field.path, value)) if holds_turns(value, by_anyone=True) else []
    return [turn._replace(parts=[part._replace(path=field.path) for part in turn.parts]) for turn in turns]


def nodes_in(record: Any) -> dict[str, dict[str, Any]]:
    """Give the nodes of a tree of messages, as ChatGPT exports it, by their ids. Any other record has none."""
    mapping = unpacked(record.get(TREE)) if isinstance(record, dict) else None
    if not isinstance(mapping, dict):
        return {}
    nodes = {key: node for key, node in mapping.items() if isinstance(node, dict)}
    return nodes if any("message" in node and "parent" in node for node in nodes.values()) else {}


def _branch(nodes: dict[str, dict[str, Any]], current: object) -> list[dict[str, Any]]:
    """Follow the tree from its root to the current node. If none is named, that is the last without children."""
    left, key = dict(nodes), str(current)
    if key not in nodes:
        parents = {str(node.get("parent")) for node in nodes.values()}
        key = next((key for key in reversed(nodes) if key not in parents), "")
    branch = []
    while key in left:
        branch.append(left.pop(key))
        key = str(branch[-1].get("parent"))
    return branch[::-1]


def _node_turns(message: dict[str, Any]) -> list[Turn]:
    content = message.get("content")
    form = content.get("content_type") if isinstance(content, dict) else None
    if form == "reasoning_recap":  # It says only how long the thinking took.
        return []
    if form == "thoughts":
        thoughts = Field(f"{_MESSAGE}.content.thoughts", message["content"].get("thoughts"))
        return [Turn(ASSISTANT, parts_in(thoughts, PartKind.REASONING))]
    return turns_in(Field(_MESSAGE, [message]))


def tree_turns(record: dict[Any, Any]) -> list[Turn]:
    """The assistant's messages in a row are one turn."""
    messages = (node.get("message") for node in _branch(nodes_in(record), record.get("current_node")))
    turns: list[Turn] = []
    for turn in (
        turn for message in messages if isinstance(message, dict) for turn in _node_turns(message) if turn.parts
    ):
        goes_on = turns and turns[-1].role == turn.role == ASSISTANT
        turns.append(turn._replace(parts=[*turns.pop().parts, *turn.parts]) if goes_on else turn)
    return turns


def transcript_turns(path: str, text: object) -> list[Turn]:
    """Split a text at `Human:` and `Assistant:`.

    It must open with the human's turn, and the assistant must have one.
    """
    if not isinstance(text, str) or not _SPEAKER.match(text):
        return []
    _, *chunks = _SPEAKER.split(text)
    speakers, words = chunks[::2], chunks[1::2]
    if speakers[0] != "Human" or "Assistant" not in speakers:
        return []
    return [
        Turn(USER if speaker == "Human" else ASSISTANT, [Part(PartKind.TEXT, path, said.strip())])
        for speaker, said in zip(speakers, words, strict=True)
        if said.strip()
    ]
