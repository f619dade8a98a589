"""Find the chats in a record, whatever its dialect."""

from typing import Any

from tokui.corpus.chat.content import CALL_FIELDS, REASONINGS, TOOL_FIELDS, parts_in, tools_in
from tokui.corpus.chat.message import ASSISTANT, SYSTEM, USER, USER_NAMES, Chat, Part, PartKind, Turn, shared_turns
from tokui.corpus.chat.turns import (
    TREE,
    exchange_turns,
    holds_turns,
    is_exchange,
    stored_turns,
    tree_turns,
    turns_in,
    with_two_roles,
)
from tokui.corpus.field_paths import ROOT, Field, Fields, fields_of, filled, paths_in

TALKS = ("messages", "conversations", "conversation")
_OTHER_TALKS = ("dialog", "dialogue", "dialogs", "dialogues", "turns", "chat", "chat_messages", "utterances")
"""Under these names, the speakers may be called anything."""
ALL_TALKS = (*TALKS, *_OTHER_TALKS)
_PAIR = ("chosen", "rejected")
_PROMPTS = ("prompt", "instruction", "input", "question")
_REPLIES = ("completion", "response", "output")
_OTHER_SHAPES = (*_PAIR, *_REPLIES, "instruction", "solution", "answer")
"""Beside one of these, a list of turns is only a part of the record, such as its history."""
_BESIDE_A_REPLY = ("history", "context", "query", "question", "instruction")
_OTHER_SYSTEMS = ("system_prompt", "meta_instruction", "system_instruction", "systeminstruction")
BESIDE_TURNS = ("system", *_OTHER_SYSTEMS, *TOOL_FIELDS)
_FLAT_SIGNS = frozenset((TREE, *TALKS, *_PAIR, *USER_NAMES))
"""A record without lists or objects needs one of these names to be a chat."""


def _spoken(turns: list[Turn]) -> list[Turn]:
    return [turn for turn in turns if turn.role != SYSTEM]


def _is_whole(answer: list[Turn]) -> bool:
    return bool(answer) and answer[0].role != ASSISTANT


def _without_answer(opening: list[Turn], answers: list[list[Turn]]) -> list[Turn]:
    """The opening may be the whole of the chosen chat."""
    for answer in answers:
        if 0 < len(answer) < len(opening) and shared_turns(opening[-len(answer) :], answer) == len(answer):
            return opening[: -len(answer)]
    return opening


def _with_system(system: list[Turn], turns: list[Turn]) -> list[Turn]:
    return turns if shared_turns(system, turns) == len(system) else system + turns


def _new_parts(prompt: list[Turn], answers: list[list[Turn]]) -> list[Part]:
    known = {part.text.strip() for answer in answers for turn in answer for part in turn.parts}
    return [part for turn in prompt for part in turn.parts if part.text.strip() not in known]


def _answered_prompt(prompt: list[Turn], answers: list[list[Turn]]) -> list[Chat]:
    """An answer that is a whole chat needs no prompt."""
    if all(map(_is_whole, answers)):
        return [Chat(answer, asides=_new_parts(prompt, answers)) for answer in answers]
    return [Chat(answer if _is_whole(answer) else prompt + answer) for answer in answers]


def _answered_talk(talk: list[Turn], answers: list[list[Turn]]) -> list[Chat]:
    """An answer goes on from the talk, unless it starts as the talk does."""
    spoken = _spoken(talk)
    shared = [shared_turns(spoken, _spoken(answer)) if _is_whole(answer) else 0 for answer in answers]
    if not any(shared):
        opening = _without_answer(talk, answers)
        return [Chat(opening + answer) for answer in answers]
    system = [turn for turn in talk if turn.role == SYSTEM]
    chats = [Chat(_with_system(system, answer)) for answer in answers]
    return chats if max(shared) == len(spoken) else [Chat(talk), *chats]


def _has_messages(value: Any) -> bool:
    """Under a usual name, any object is taken for a message."""
    return (isinstance(value, list) and any(isinstance(item, dict) for item in value)) or holds_turns(value)


def _talk(field: Field) -> list[Turn]:
    return turns_in(field) if _has_messages(field.value) else stored_turns(field)


def _answers(fields: Fields, names: tuple[str, ...]) -> list[list[Turn]]:
    return [_talk(field) or turns_in(field, ASSISTANT) for field in filled(fields, names)]


def _prompt(fields: Fields) -> list[Turn]:
    """An instruction and its input are one turn."""
    prompts = filled(fields, _PROMPTS)
    if all(isinstance(field.value, str) for field in prompts):
        return [Turn(USER, [part for field in prompts for part in parts_in(field)])] if prompts else []
    return [turn for field in prompts for turn in turns_in(field)]


def _usual_chats(fields: Fields) -> list[Chat]:
    if talks := filled(fields, TALKS):
        talk, answers = _talk(talks[0]), _answers(fields, _PAIR)
        if not talk:
            return []
        return _answered_talk(talk, answers) if answers else [Chat(talk)]
    if pair := filled(fields, _PAIR):
        is_chat = any(map(_talk, pair)) or any(holds_turns(field.value) for field in filled(fields, _PROMPTS))
        return _answered_prompt(_prompt(fields), _answers(fields, _PAIR)) if is_chat else []
    prompts, replies = filled(fields, ("prompt", "input")), filled(fields, _REPLIES)
    if len(prompts) == len(replies) == 1 and holds_turns(prompts[0].value) and not filled(fields, _BESIDE_A_REPLY):
        return _answered_talk(turns_in(prompts[0]), _answers(fields, _REPLIES))
    return []


def _other_talk(name: str, field: Field) -> list[Turn]:
    is_named_so = name in _OTHER_TALKS
    talk = with_two_roles(turns_in(field)) if holds_turns(field.value, by_anyone=is_named_so) else []
    if not any(turn.role in (USER, ASSISTANT) for turn in talk):
        return []
    # Turns that end with a question are a prompt, whose answers are elsewhere in the record.
    return talk if is_named_so or talk[-1].role != USER else []


def _other_chats(fields: Fields) -> list[Chat]:
    """Find turns under any name. Several lists are several chats, as where two models answer."""
    talks = [talk for name, field in fields.items() if (talk := _other_talk(name, field))]
    if len(talks) > 1 and any(talk[0].role == ASSISTANT for talk in talks):
        return []
    if not talks and is_exchange(fields):
        talks = [exchange_turns(fields)]
    return [Chat(talk) for talk in talks]


def _request_chats(fields: Fields) -> list[Chat]:
    """Find a request to an API one level down, as in OpenAI's files of batches and of preferences."""
    requests = (field for field in fields.values() if isinstance(field.value, dict))
    request = next((field for field in requests if holds_turns(field.value.get("messages"))), None)
    if request is None:
        return []
    inner = fields_of(request.value, request.path)
    talk = turns_in(inner["messages"])
    answers = _answers(fields, ("preferred_output", "non_preferred_output"))
    return _completed(_answered_talk(talk, answers) if answers else [Chat(talk)], inner, ("system",))


def _completed(chats: list[Chat], fields: Fields, system_names: tuple[str, ...]) -> list[Chat]:
    """Add the system prompt and the tools that stand beside the turns."""
    if not chats or len(fields) == 1:
        return chats
    system = [Turn(SYSTEM, parts) for field in filled(fields, system_names)[:1] if (parts := parts_in(field))]
    tools = tools_in(fields, is_sharegpt="conversations" in fields)
    return [Chat(_with_system(system, list(chat.turns)), tools, chat.asides) for chat in chats]


def _record_chats(fields: Fields) -> list[Chat]:
    if filled(fields, ("text", "content")):
        return []
    if chats := _usual_chats(fields):
        return _completed(chats, fields, ("system",))
    if filled(fields, (*TALKS, *_OTHER_SHAPES)):
        return []
    return _completed(_other_chats(fields), fields, ("system", *_OTHER_SYSTEMS)) or _request_chats(fields)


def _may_be_chat(record: dict[Any, Any]) -> bool:
    """This is only a quick look, since every record of a corpus comes here."""
    for name, value in record.items():
        if isinstance(value, list | dict) or str(name).strip().lower() in _FLAT_SIGNS:
            return True
    return False


def _is_bare_chat(record: Any) -> bool:
    """Tell whether the record is itself a list of messages, whose roles may be names."""
    return holds_turns(record) or (holds_turns(record, by_anyone=True) and "role" in record[0])


def chats_in(record: Any) -> list[Chat]:
    """A record that is no chat gives an empty list, and a preference pair gives two chats."""
    if isinstance(record, dict) and TREE in record and (branch := tree_turns(record)):
        chats = [Chat(branch)]
    elif isinstance(record, dict):
        chats = _record_chats(fields_of(record)) if _may_be_chat(record) else []
    else:
        chats = [Chat(turns_in(Field(ROOT, record)))] if _is_bare_chat(record) else []
    return [chat for chat in chats if any(turn.parts for turn in chat.turns)]


def _top(path: str) -> str:
    return path.partition(".")[0].strip().lower()


def _covers(path: str, part: Part) -> bool:
    return f"{part.path.lower()}.".startswith(f"{path.lower()}.")


def _is_copy(field: Field, parts: list[Part]) -> bool:
    known = {part.text.strip() for part in parts}
    own = [part.text.strip() for turn in turns_in(field) for part in turn.parts]
    return bool(own) and known.issuperset(own)


def chats_named(record: Any, field: str | None) -> list[Chat]:
    """Give the chats that a `--field` names, or none if it names anything else, or only some of the messages.

    The system prompt and the tools go with the turns. Reasoning and calls that a deeper path leaves out do not.
    """
    if field is None:
        return chats_in(record)
    if not isinstance(record, dict):
        return []
    paths, fields = paths_in(field), fields_of(record)
    tops = {_top(path) for path in paths}
    if TREE in tops:
        tops.add("current_node")
    chats = chats_in({path: value for name, (path, value) in fields.items() if name in tops or name in BESIDE_TURNS})
    parts = [part for chat in chats for part in chat.parts()]

    def is_wanted(part: Part) -> bool:
        return _top(part.path) not in tops or any(_covers(path, part) for path in paths)

    def is_chat(path: str) -> bool:
        top = fields.get(_top(path))
        if top is None or not top.value or any(_covers(path, part) for part in parts):
            return True
        # A record may lack the reasoning or the calls that others have.
        return path.lower().endswith((*REASONINGS, *CALL_FIELDS)) if "." in path else _is_copy(top, parts)

    if not all(map(is_chat, paths)) or not all(is_wanted(part) for part in parts if part.kind is PartKind.TEXT):
        return []
    return [
        chat._replace(turns=[turn._replace(parts=list(filter(is_wanted, turn.parts))) for turn in chat.turns])
        for chat in chats
    ]


def chat_parts(record: Any) -> list[tuple[str, str]] | None:
    """List a chat's texts with their field paths, in reading order, or give None if the record is no chat.

    What is written as JSON has the path of its container. A field that opens both chats of a pair comes once.
    """
    chats = chats_in(record)
    if not chats:
        return None
    parts = list(chats[0].parts())
    taken = {part.path for part in parts}
    for chat in chats[1:]:
        own = [part for turn in chat.turns for part in turn.parts if part.path not in taken]
        parts += own
        taken.update(part.path for part in own)
    return [(part.path, part.text) for part in parts if part.text] or None
