"""A record of a question and its answer as a chat: Alpaca's, SQuAD's and their many relatives."""

from collections.abc import Iterator, Sequence
from typing import Any

from tokui.corpus.chats.content import REASONINGS
from tokui.corpus.chats.fields import Field, Fields, fields_of, filled, unpacked
from tokui.corpus.chats.tools import tools_in
from tokui.corpus.chats.turns import holds_turns, turns_in
from tokui.corpus.chats.value import ASSISTANT, SYSTEM, USER, Chat, Kind, Part, Turn
from tokui.corpus.paths import leaves

_SYSTEMS = ("system", "system_prompt", "system_message", "system_instruction")
_PASSAGES = ("context", "passage", "article", "document", "story")
_QUESTIONS = (
    *("instruction", "problem", "prompt", "query", "question", "input", "inputs", "q", "ask"),
    *("指令", "问题", "提问", "问", "输入"),
)
_CHOICES = ("choices", "options", "选项")
_THOUGHTS = (*REASONINGS, "cot", "complex_cot")
_SOLUTIONS = ("solution", "rationale", "解析")
_ANSWERS = (
    *("chosen", "chosen_response", "response_chosen", "output", "response", "completion", "reply", "answer", "answers"),
    *("target", "targets", "content", "a", "回答", "答案", "回复", "答", "输出"),
)
_NOT_ASKED = frozenset((*_SYSTEMS, "history", *_THOUGHTS, *_SOLUTIONS, *_ANSWERS))
_ANSWERING = frozenset((*_THOUGHTS, *_SOLUTIONS, *_ANSWERS, "messages", "conversations", "conversation"))
_MAX_DEPTH = 4


def is_answer_path(path: str) -> bool:
    names = path.lower().split(".")
    return names[-1] not in _QUESTIONS and any(name.strip() in _ANSWERING for name in names[-2:])


def _texts(field: Field, kind: Kind = Kind.TEXT) -> list[Part]:
    """A sum's answer may be stored as a number."""
    if type(field.value) in (int, float):
        return [Part(kind, field.path, str(field.value))]
    return [Part(kind, path, text) for path, text in leaves(field.value, field.path) if not text.isspace()]


def _first_of(field: Field) -> list[Part]:
    """A list of answers holds alternatives, beside their ids and places."""
    parts = _texts(field)
    return ([part for part in parts if part.path.lower().endswith(".text")] or parts)[:1]


def _answer(fields: Fields) -> list[Part]:
    """A solution is followed by its result, unless it says that itself. A number beside choices is their index."""
    names = [name for name in _ANSWERS if name in fields and _texts(fields[name])]
    solution = [part for field in filled(fields, _SOLUTIONS)[:1] for part in _texts(field)]
    if not names:
        return solution
    field = fields[names[0]]
    choices = [part for listed in filled(fields, _CHOICES)[:1] for part in _texts(listed)]
    if choices and type(field.value) is int and 0 <= field.value < len(choices):
        return [*solution, Part(Kind.TEXT, field.path, choices[field.value].text)]
    answer = _first_of(field) if names[0] in ("answers", "targets") else _texts(field)
    return solution + [part for part in answer if not any(part.text in said.text for said in solution)]


def _asked(fields: Fields, prose: set[str]) -> list[Part]:
    """Prose under another name belongs to the question if it stands before the answer."""
    known: tuple[str, ...] = (*_PASSAGES, *_QUESTIONS, *_CHOICES)
    others = []
    for name, field in fields.items():
        if name in _ANSWERS and field.value:
            break
        if name not in known and name not in _NOT_ASKED and field.path in prose:
            others.append(field)
    if "instruction" in fields:  # Alpaca's input and Dolly's context follow the instruction.
        known = ("instruction", *(name for name in known if name != "instruction"))
    parts = [part for field in (*others, *filled(fields, known)) for part in _texts(field)]
    return list({part.text: part for part in parts}.values())


def _history(fields: Fields) -> Iterator[Turn]:
    for field in filled(fields, ["history"]):
        value = unpacked(field.value)
        if holds_turns(value, by_anyone=True):
            yield from turns_in(Field(field.path, value))
            continue
        texts = _texts(Field(field.path, value))
        yield from (Turn(ASSISTANT if place % 2 else USER, [part]) for place, part in enumerate(texts))


def _inner(fields: Fields) -> Iterator[Fields]:
    for name, field in fields.items():
        if name not in _NOT_ASKED and isinstance(field.value, list):
            yield from (fields_of(item, field.path) for item in field.value if isinstance(item, dict))


def _exchanges(
    fields: Fields, asked: list[Part], has_question: bool, prose: set[str], depth: int = 0
) -> Iterator[list[Turn]]:
    """A passage or an instruction may stand above a list of questions, and goes with each."""
    asked = asked + _asked(fields, prose)
    has_question = has_question or bool(filled(fields, _QUESTIONS))
    if has_question and asked and (answer := _answer(fields)):
        thoughts = [part for field in filled(fields, _THOUGHTS)[:1] for part in _texts(field, Kind.REASONING)]
        yield [Turn(USER, asked), Turn(ASSISTANT, [*thoughts, *answer])]
    elif depth < _MAX_DEPTH:
        for inner in _inner(fields):
            yield from _exchanges(inner, asked, has_question, prose, depth + 1)


def answered_questions(record: dict[Any, Any], read: Sequence[tuple[str, str]]) -> list[Chat]:
    """`read` is the record's prose. A record with a `text` of its own is that text, whatever stands beside it."""
    fields = fields_of(record)
    if filled(fields, ["text"]):
        return []
    system = [Turn(SYSTEM, parts) for field in filled(fields, _SYSTEMS)[:1] if (parts := _texts(field))]
    opening = [*system, *_history(fields)]
    exchanges = _exchanges(fields, [], False, {path for path, _ in read})
    return [Chat([*opening, *turns], tools_in(fields)) for turns in exchanges]


def lacks_answer(record: dict[Any, Any]) -> bool:
    """Whether it has a question, and a place for the answer that is left blank."""
    fields = fields_of(record)
    answers = [fields[name].value for name in _ANSWERS if name in fields]
    is_blank = all(not value or (isinstance(value, str) and value.isspace()) for value in answers)
    return bool(answers and is_blank and filled(fields, _QUESTIONS) and not filled(fields, ["text"]))
