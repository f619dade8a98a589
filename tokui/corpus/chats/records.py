"""The chats in a record."""

from typing import Any

from tokui.corpus.chats.content import parts_in
from tokui.corpus.chats.fields import Field, Fields, fields_of, filled
from tokui.corpus.chats.pairs import answered_prompt, answered_talk, with_system
from tokui.corpus.chats.roles import USER_NAMES
from tokui.corpus.chats.speakers import exchange_turns, is_exchange
from tokui.corpus.chats.tools import TOOL_FIELDS, tools_in
from tokui.corpus.chats.trees import TREE, tree_turns
from tokui.corpus.chats.turns import cast, holds_turns, stored_turns, turns_in
from tokui.corpus.chats.value import ASSISTANT, SYSTEM, USER, Chat, Turn
from tokui.corpus.paths import ROOT

TALKS = ("messages", "conversations", "conversation")
_OTHER_TALKS = ("dialog", "dialogue", "dialogs", "dialogues", "turns", "chat", "chat_messages", "utterances")
"""Under these, the speakers may have any names."""
ALL_TALKS = (*TALKS, *_OTHER_TALKS)
_PAIR = ("chosen", "rejected")
_PROMPTS = ("prompt", "instruction", "input", "question")
_REPLIES = ("completion", "response", "output")
_OTHER_SHAPES = (*_PAIR, *_REPLIES, "instruction", "solution", "answer")
"""With one of these, a list of turns is only a part of the record, such as its history."""
_BESIDE_A_REPLY = ("history", "context", "query", "question", "instruction")
_OTHER_SYSTEMS = ("system_prompt", "meta_instruction", "system_instruction", "systeminstruction")
BESIDE_TURNS = ("system", *_OTHER_SYSTEMS, *TOOL_FIELDS)
_FLAT_SIGNS = frozenset((TREE, *TALKS, *_PAIR, *USER_NAMES))
"""A record without lists or objects needs one of these to be a chat."""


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
        return answered_talk(talk, answers) if answers else [Chat(talk)]
    if pair := filled(fields, _PAIR):
        is_chat = any(map(_talk, pair)) or any(holds_turns(field.value) for field in filled(fields, _PROMPTS))
        return answered_prompt(_prompt(fields), _answers(fields, _PAIR)) if is_chat else []
    prompts, replies = filled(fields, ("prompt", "input")), filled(fields, _REPLIES)
    if len(prompts) == len(replies) == 1 and holds_turns(prompts[0].value) and not filled(fields, _BESIDE_A_REPLY):
        return answered_talk(turns_in(prompts[0]), _answers(fields, _REPLIES))
    return []


def _other_talk(name: str, field: Field) -> list[Turn]:
    is_named_so = name in _OTHER_TALKS
    talk = cast(turns_in(field)) if holds_turns(field.value, by_anyone=is_named_so) else []
    if not any(turn.role in (USER, ASSISTANT) for turn in talk):
        return []
    # Turns that end with a question are a prompt, whose answers are elsewhere in the record.
    return talk if is_named_so or talk[-1].role != USER else []


def _other_chats(fields: Fields) -> list[Chat]:
    """Turns under any name. Several lists are several chats, as where two models answer."""
    talks = [talk for name, field in fields.items() if (talk := _other_talk(name, field))]
    if len(talks) > 1 and any(talk[0].role == ASSISTANT for talk in talks):
        return []
    if not talks and is_exchange(fields):
        talks = [exchange_turns(fields)]
    return [Chat(talk) for talk in talks]


def _request_chats(fields: Fields) -> list[Chat]:
    """A request to an API, one level down, as in OpenAI's files of batches and of preferences."""
    requests = (field for field in fields.values() if isinstance(field.value, dict))
    request = next((field for field in requests if holds_turns(field.value.get("messages"))), None)
    if request is None:
        return []
    inner = fields_of(request.value, request.path)
    talk = turns_in(inner["messages"])
    answers = _answers(fields, ("preferred_output", "non_preferred_output"))
    return _completed(answered_talk(talk, answers) if answers else [Chat(talk)], inner, ("system",))


def _completed(chats: list[Chat], fields: Fields, system_names: tuple[str, ...]) -> list[Chat]:
    """With the system prompt and the tools that stand beside the turns."""
    if not chats or len(fields) == 1:
        return chats
    system = [Turn(SYSTEM, parts) for field in filled(fields, system_names)[:1] if (parts := parts_in(field))]
    tools = tools_in(fields, is_sharegpt="conversations" in fields)
    return [Chat(with_system(system, list(chat.turns)), tools, chat.asides) for chat in chats]


def _record_chats(fields: Fields) -> list[Chat]:
    if filled(fields, ("text", "content")):
        return []
    if chats := _usual_chats(fields):
        return _completed(chats, fields, ("system",))
    if filled(fields, (*TALKS, *_OTHER_SHAPES)):
        return []
    return _completed(_other_chats(fields), fields, ("system", *_OTHER_SYSTEMS)) or _request_chats(fields)


def _may_be_chat(record: dict[Any, Any]) -> bool:
    """A quick look, since every record of a corpus comes here."""
    for name, value in record.items():
        if isinstance(value, list | dict) or str(name).strip().lower() in _FLAT_SIGNS:
            return True
    return False


def _is_bare_chat(record: Any) -> bool:
    """A record that is a list of messages, whose roles may be names."""
    return holds_turns(record) or (holds_turns(record, by_anyone=True) and "role" in record[0])


def chats_in(record: Any) -> list[Chat]:
    """None of them if the record is no chat, and two for a preference pair."""
    if isinstance(record, dict) and TREE in record and (branch := tree_turns(record)):
        chats = [Chat(branch)]
    elif isinstance(record, dict):
        chats = _record_chats(fields_of(record)) if _may_be_chat(record) else []
    else:
        chats = [Chat(turns_in(Field(ROOT, record)))] if _is_bare_chat(record) else []
    return [chat for chat in chats if any(turn.parts for turn in chat.turns)]
