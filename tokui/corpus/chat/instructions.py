"""Read a record of a question and its answer as a chat: Alpaca's, SQuAD's and their many relatives."""

import re
from collections.abc import Collection, Iterator, Sequence
from functools import lru_cache
from string import ascii_uppercase
from typing import Any

from tokui.corpus.chat.content import TOOL_FIELDS, tools_in
from tokui.corpus.chat.dialects import TALKS
from tokui.corpus.chat.message import ASSISTANT, SYSTEM, USER, Chat, Part, PartKind, Turn
from tokui.corpus.chat.slots import ANSWERING, KNOWN_NAMES, NAMES, Slot, plain_name, slot_at, slot_of
from tokui.corpus.chat.turns import holds_turns, transcript_turns, turns_in
from tokui.corpus.field_paths import ROOT, Field, as_json, as_list, below, fields_of, leaves, unpacked

_MAX_DEPTH = 4
_ORDER = {name: place for names in NAMES.values() for place, name in enumerate(names)}
_OPTION = re.compile(r"(?:op|option_?|choice_?|answer_|选项)?([a-h])")
_KEYS = ("label", "correct", "gold", "cop", "answer_idx", "answer_index", "correct_option")
"""Beside choices, these say which is right."""
_LETTERED = re.compile(r"\(?[A-Z][.):、．]")
_NOT_ASKED = re.compile(
    r"(?:^|[._])(?:orig|original|seed|critique|feedback|review|reason|rationale|judge?ment|justification|evaluation"
    r"|annotation|analysis|comment|rating|generation|response|completion|output|meta|metadata)s?(?:[._]|$)"
)
_PLAIN_ANSWERS = ("answer", "response", "回答", "答案")

Slots = dict[Slot, list[Field]]


@lru_cache(KNOWN_NAMES)
def is_answer_path(path: str) -> bool:
    is_spoken = plain_name(path.partition(".")[0]) in (*TALKS, "content")
    return slot_at(path) in (Slot.THOUGHT, *ANSWERING) or (is_spoken and slot_at(path) is Slot.OTHER)


@lru_cache(KNOWN_NAMES)
def may_be_asked(path: str) -> bool:
    """Tell whether prose of no known name may be a part of the question. What is said about an answer may not."""
    return slot_at(path) is Slot.OTHER and not _NOT_ASKED.search(plain_name(path))


@lru_cache(KNOWN_NAMES)
def _slotted_keys(keys: tuple[Any, ...]) -> list[tuple[Any, Slot]]:
    """Pair the keys with their slots, the weightiest names first. `A` beside `B` is a choice, and no answer."""
    options = [key for key in keys if _OPTION.fullmatch(plain_name(key))]
    slots = {key: Slot.CHOICES if len(options) > 2 and key in options else slot_of(key) for key in keys}
    if "b" in map(plain_name, keys):
        slots |= dict.fromkeys(options, Slot.CHOICES)
    if Slot.CHOICES in slots.values() and Slot.ANSWER not in slots.values():
        slots |= {key: Slot.ANSWER for key in keys if plain_name(key) in _KEYS}
    has_answer = any(slot in ANSWERING for slot in slots.values())
    slots |= {key: Slot.PASSAGE if has_answer else Slot.ANSWER for key in keys if plain_name(key) == "content"}
    known = [(key, slot) for key, slot in slots.items() if slot is not Slot.OTHER]
    return sorted(known, key=lambda entry: _ORDER.get(plain_name(entry[0]), 99) if entry[0] not in options else 0)


def _slots(item: dict[Any, Any], path: str) -> Slots:
    """Group the fields that hold anything by slot. An answer may be 0, or false."""
    slots: Slots = {}
    for key, slot in _slotted_keys(tuple(item)):
        value = item[key]
        if not value.isspace() and value if type(value) is str else value or type(value) in (int, float, bool):
            slots.setdefault(slot, []).append(Field(below(path, key), value))
    return slots


def _texts(field: Field, kind: PartKind = PartKind.TEXT) -> list[Part]:
    """A sum's answer may be stored as a number. Of an object, its words count, and not its ids or labels."""
    path, value = field
    if type(value) is str:
        return [Part(kind, path, value)]
    if type(value) in (int, float, bool):
        return [Part(kind, path, str(value).lower())] if value == value else []
    if isinstance(value, list) and all(type(item) in (int, float) for item in value):
        return [Part(kind, path, str(item)) for item in value]
    found = [part for part in leaves(value, path) if not part[1].isspace() and slot_at(part[0]) is not Slot.REJECTED]
    words = [part for part in found if _holds_words(part[0].removeprefix(path))]
    if isinstance(value, dict) and not words and len(found) == len(leaves(value)) and slot_at(path) is Slot.ANSWER:
        return [Part(kind, path, as_json(value))]  # The model is to write that object.
    return [Part(kind, inner, text) for inner, text in words or found]


def _holds_words(inner: str) -> bool:
    name = plain_name(inner.rpartition(".")[2])
    return name in ("", "text", "full_text", "value", "content", "sentences") or slot_of(name) is not Slot.OTHER


def _options(slots: Slots) -> list[tuple[str, Part]]:
    """List the choices, each after its label."""
    fields = slots.get(Slot.CHOICES, [])
    if len(fields) > 1:
        return [(field.path[-1].upper(), part) for field in fields for part in _texts(field)[:1]]
    if not fields:
        return []
    path, value = fields[0].path, unpacked(fields[0].value)
    if isinstance(value, dict) and all(len(str(key)) == 1 for key in value):
        return [(str(key), Part(PartKind.TEXT, below(path, key), str(text))) for key, text in value.items() if text]
    parts = _texts(Field(path, value))
    labels = [text for inner, text in leaves(value, path) if inner.lower().endswith(".label")]
    if len(labels) != len(parts):
        labels = [ascii_uppercase[place % len(ascii_uppercase)] for place in range(len(parts))]
    return list(zip(labels, parts, strict=True))


def _choices_and_answer(slots: Slots, answer: list[Part]) -> tuple[list[Part], list[Part]]:
    """An answer that is a label needs the labels shown, and one that is an index stands for its choice."""
    options = _options(slots)
    choices = [part for _, part in options]
    if len(options) < 2 or not answer:
        return choices, answer
    said, is_number = answer[0].text.strip(), type(slots[Slot.ANSWER][0].value) is int
    if not is_number and any(said == part.text for part in choices):
        return choices, answer
    labels = {label for label, _ in options}
    if said.isdecimal() and len(said) < 4 and int(said) < len(choices) and (is_number or said not in labels):
        return choices, [answer[0]._replace(text=choices[int(said)].text)]
    if all(_LETTERED.match(part.text) for part in choices):
        return choices, answer
    return [part._replace(text=f"{label}. {part.text}") for label, part in options], answer


def _answer(slots: Slots) -> list[Part]:
    """A list of `answers` holds alternatives, of which the first is enough."""
    for field in slots.get(Slot.ANSWER, ()):
        are_alternatives = plain_name(field.path).endswith(("answers", "targets"))
        if parts := _texts(Field(field.path, unpacked(field.value)) if are_alternatives else field):
            return parts[:1] if are_alternatives else parts
    return []


def _ends_with(solution: list[Part], result: str) -> bool:
    """A single letter may stand there by chance."""
    last_line = solution[-1].text.strip().rpartition("\n")[2]
    if len(result) == 1 and result.isalpha():
        return False
    if result == solution[-1].text.strip():
        return True
    return result in last_line and bool(
        re.search(rf"(?<![0-9A-Za-z.-]){re.escape(result)}(?!\.?[0-9A-Za-z])", last_line)
    )


def _reply(slots: Slots, answer: list[Part]) -> list[Part]:
    """A solution is followed by its result, unless it ends with that itself."""
    if Slot.SOLUTION in slots and (solution := _texts(slots[Slot.SOLUTION][0])):
        is_repeated = any(solution[0].text in part.text for part in answer)
        results = [part for part in answer if not _ends_with(solution, part.text.strip())]
        answer = answer if is_repeated else solution + results
    if answer and Slot.THOUGHT in slots:
        return [*_texts(slots[Slot.THOUGHT][0], PartKind.REASONING), *answer]
    return answer


def _other_prose(item: dict[Any, Any], path: str, slots: Slots, prose: Collection[str]) -> list[Part]:
    """Prose under another name belongs to the question if it stands before the answer. A `text` does anywhere."""
    known = {field.path: slot for slot, fields in slots.items() for field in fields}
    parts, is_before = [], True
    for key, value in item.items():
        inner = below(path, key)
        is_before = is_before and known.get(inner) not in ANSWERING
        if inner in prose and inner not in known and may_be_asked(inner) and (is_before or plain_name(key) == "text"):
            parts += _texts(Field(inner, value))
    return parts


def _without_copies(parts: list[Part], prose: Collection[str]) -> list[Part]:
    """Drop the parts that the reader has left out as copies."""
    read = [part.text for part in parts if part.path in prose]
    kept = (part for part in parts if part.path in prose or not any(part.text in t or t in part.text for t in read))
    return list({part.text: part for part in kept}.values())


def _asked(item: dict[Any, Any], path: str, slots: Slots, prose: Collection[str]) -> list[Part]:
    passages, questions = slots.get(Slot.PASSAGE, []), slots.get(Slot.QUESTION, [])
    # Alpaca's input and Dolly's context follow the instruction.
    lead = questions[:1] if questions and plain_name(questions[0].path).endswith("instruction") else []
    parts = [part for field in (*lead, *passages, *questions[len(lead) :]) for part in _texts(field)]
    if len(item) > sum(map(len, slots.values())):
        parts = _other_prose(item, path, slots, prose) + parts
    return _without_copies(parts, prose) if len(parts) > 1 else parts


def _history(field: Field) -> list[Turn]:
    """A history is messages, or pairs of a question and its answer."""
    path, value = field.path, unpacked(field.value)
    if holds_turns(value, by_anyone=True):
        return turns_in(Field(path, value))
    if turns := transcript_turns(path, value):
        return turns
    turns = []
    for item in as_list(value):
        texts = [text for _, text in leaves(item)] if isinstance(item, dict) else as_list(item)
        for text in texts:
            parts = [Part(PartKind.TEXT, path, text)] if isinstance(text, str) and text else []
            turns.append(Turn(ASSISTANT if len(turns) % 2 else USER, parts))
    return [turn for turn in turns if turn.parts]


def _opening(slots: Slots) -> list[Turn]:
    """Take out the turns before the question. A `context` or a `prompt` may be such turns too."""
    turns = [Turn(SYSTEM, _texts(field)) for field in slots.get(Slot.SYSTEM, ())[:1]]
    turns += [turn for field in slots.get(Slot.HISTORY, ()) for turn in _history(field)]
    for slot in (Slot.PASSAGE, Slot.QUESTION):
        for field in list(slots.get(slot, ())):
            value = unpacked(field.value)
            is_talk = type(value) is not str and holds_turns(value)
            if talk := turns_in(Field(field.path, value)) if is_talk else transcript_turns(field.path, value):
                turns += talk
                slots[slot].remove(field)
    return turns


def _inner(item: dict[Any, Any], path: str) -> Iterator[tuple[dict[Any, Any], str]]:
    for key, value in item.items():
        if isinstance(value, list | dict) and slot_of(key) not in (Slot.HISTORY, Slot.REJECTED, Slot.CHOICES):
            yield from ((member, below(path, key)) for member in as_list(value) if isinstance(member, dict))


def _exchanges(
    item: dict[Any, Any], path: str, slots: Slots, above: list[Part], is_asked: bool, prose: Collection[str]
) -> Iterator[list[Turn]]:
    """A passage or an instruction may stand `above` a list of questions, and goes with each."""
    question = slots[Slot.QUESTION][0] if slots.get(Slot.QUESTION) else None
    if question and isinstance(question.value, dict):  # ARC has the choices within the question.
        within = _slots(question.value, question.path)
        slots = slots | within if Slot.QUESTION in within else slots
    asked, is_asked = above + _asked(item, path, slots, prose), is_asked or question is not None
    choices, answer = _choices_and_answer(slots, _answer(slots)) if Slot.CHOICES in slots else ([], _answer(slots))
    if is_asked and (reply := _reply(slots, answer)):
        yield [Turn(USER, asked + choices), Turn(ASSISTANT, reply)] if asked else [Turn(ASSISTANT, reply)]
    elif path.count(".") < _MAX_DEPTH:
        for member, inner in _inner(item, path):
            yield from _exchanges(member, inner, _slots(member, inner), asked, is_asked, prose)


def _answers_prose(slots: Slots, read: Sequence[tuple[str, str]]) -> bool:
    """A plain `answer` shows that the prose before it is a question, whatever that is called."""
    is_plain = any(plain_name(field.path) in _PLAIN_ANSWERS for field in slots.get(Slot.ANSWER, ()))
    return is_plain and bool(read) and "." not in read[0][0] and may_be_asked(read[0][0])


def answered_questions(record: dict[Any, Any], read: Sequence[tuple[str, str]]) -> list[Chat]:
    """Make a chat of each question that the record answers. `read` is the record's prose."""
    slots = _slots(record, ROOT)
    opening = _opening(slots)
    is_asked = opening[-1].role == USER if opening and opening[-1].role != SYSTEM else _answers_prose(slots, read)
    exchanges = list(_exchanges(record, ROOT, slots, [], is_asked, {path for path, _ in read}))
    has_tools = exchanges and any(plain_name(key) in TOOL_FIELDS for key in record)
    tools = tools_in(fields_of(record)) if has_tools else []
    return [Chat([*opening, *turns], tools) for turns in exchanges]


def lacks_answer(record: dict[Any, Any]) -> bool:
    """Tell whether the record has a question, and a place for the answer that is left blank."""
    slots = _slots(record, ROOT)
    has_place = any(slot is Slot.ANSWER for _, slot in _slotted_keys(tuple(record)))
    has_text = any(plain_name(key) == "text" and value for key, value in record.items())
    return has_place and Slot.QUESTION in slots and Slot.ANSWER not in slots and not has_text
