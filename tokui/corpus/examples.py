"""A document as a model is trained on it: what kind it is, which parts are context and which are to be learned.

A tokenizer's trainer wants only the text, so this is worked out when a job asks for it.
"""

from collections.abc import Iterator, Sequence
from enum import Enum, auto
from functools import lru_cache
from itertools import takewhile
from typing import Any, NamedTuple

from tokui.corpus.chat.dialects import ALL_TALKS, BESIDE_TURNS, TALKS, chats_in, chats_named
from tokui.corpus.chat.instructions import answered_questions, is_answer_path, lacks_answer, may_be_asked
from tokui.corpus.chat.message import ASSISTANT, ROLES, Chat, PartKind
from tokui.corpus.chat.preferences import LABELS, Preference, is_verdict, preference_in
from tokui.corpus.chat.slots import KNOWN_NAMES, Slot, plain_name, slot_at, slot_of
from tokui.corpus.chat.turns import holds_turns, is_turn, transcript_turns
from tokui.corpus.documents import Document
from tokui.corpus.field_paths import FieldText, leaves, paths_in, unpacked
from tokui.corpus.sources.filenames import FORMATS, suffixes_of

_OPENING = (Slot.SYSTEM, Slot.HISTORY, Slot.PASSAGE, Slot.QUESTION, Slot.CHOICES)
_OWN_TEXTS = ("text", "content")


class DocumentKind(Enum):
    FILE = auto()
    """It is plain text, either a file or a part of one."""
    TEXT = auto()
    """It is a record of text, all of which is learned."""
    CHAT = auto()
    """It is a conversation, or a question with its answer."""
    COMPLETION = auto()
    """It is a prompt, which its completion continues."""


class Segment(NamedTuple):
    text: str
    is_learned: bool


class Example(NamedTuple):
    kind: DocumentKind
    segments: Sequence[Segment]
    """Joined, they are its text for a model that has no chat template. Rejected answers are not among them."""
    chats: Sequence[Chat] = ()
    """A chat template takes these instead. A passage with several questions makes a chat of each."""
    rejected: int = 0
    """The record marks this many answers as bad. If its only answer is one of them, there are no segments."""
    beside: int = 0
    """The record has this many characters of prose beside its chats."""

    @property
    def text(self) -> str:
        return "".join([segment.text for segment in self.segments])


@lru_cache(KNOWN_NAMES)
def _top(path: str) -> str:
    return plain_name(path.partition(".")[0])


@lru_cache(KNOWN_NAMES)
def _is_table(file: str) -> bool:
    return FORMATS.get(suffixes_of(file).contents) in ("csv", "tsv")


def _is_labelled_bad(record: dict[Any, Any], is_table: bool) -> bool:
    """A table has no booleans, so there the word counts."""
    labels = [value for key, value in record.items() if plain_name(key) in LABELS]
    return any(str(label).strip().lower() == "false" if is_table else label is False for label in labels)


def _has_rejected(value: Any) -> bool:
    return isinstance(value, dict) and any(slot_of(key) is Slot.REJECTED for key in value)


def _from_cell(cell: Any) -> Any:
    """A table has messages as a string of JSON. Other JSON may be just what a model is to write."""
    value = unpacked(cell)
    is_request = isinstance(value, dict) and holds_turns(value.get("messages"))
    return value if is_request or is_turn(value) or holds_turns(value) or _has_rejected(value) else cell


def _with_pair_lifted(record: dict[Any, Any]) -> dict[Any, Any]:
    """A pair of answers may be an object within the record."""
    for key, value in record.items():
        if type(value) is dict and slot_of(key) is not Slot.REJECTED and _has_rejected(value):
            return {name: member for name, member in record.items() if name != key} | value
    return record


def _by_line(segments: Sequence[Segment]) -> list[Segment]:
    """The newline after an answer is its end, so it is learned with the answer."""
    ended = [Segment(text + "\n", is_learned) for text, is_learned in segments[:-1]]
    return [*ended, *segments[-1:]]


def _text(parts: Sequence[FieldText], rejected: int = 0) -> Example:
    return Example(DocumentKind.TEXT, _by_line([Segment(text, True) for _, text in parts]), (), rejected)


def _spoken(chats: Sequence[Chat], read: set[str] | None) -> Iterator[Segment]:
    """Yield the words of the fields that were `read`, or of all. What opens several chats comes once."""
    taken: set[int] = set()
    for chat in chats:
        learned = {id(part) for turn in chat.turns if turn.is_learned for part in turn.parts}
        for part in chat.parts():
            if part.text and id(part) not in taken and (read is None or _top(part.path) in read):
                taken.add(id(part))
                yield Segment(part.text, id(part) in learned and part.kind is not PartKind.RESULT)


def _beside(parts: Sequence[FieldText], chats: Sequence[Chat]) -> list[FieldText]:
    used = [part for chat in chats for part in chat.parts()]
    paths = {part.path for part in used}
    if not (others := [part for part in parts if part[0] not in paths]):
        return []
    paths |= {part.path.partition(".")[0] for part in used}  # A table has a list as one string.
    texts = {part.text for part in used}
    return [(path, text) for path, text in others if path not in paths and text not in texts]


def _conversation(chats: list[Chat], parts: Sequence[FieldText], read: set[str] | None, rejected: int) -> Example:
    """Prose beside a rejected answer may quote it or judge it, so it is only counted."""
    beside = _beside(parts, chats)
    segments = list(_spoken(chats, read))
    if beside and not rejected:
        before = len(list(takewhile(set(beside).__contains__, parts)))
        others = [Segment(text, False) for _, text in beside]
        segments = [*others[:before], *segments, *others[before:]]
    return Example(DocumentKind.CHAT, _by_line(segments), chats, rejected, sum([len(text) for _, text in beside]))


def _completion(record: dict[Any, Any], parts: Sequence[FieldText]) -> Example | None:
    """The completion follows its prompt with nothing between, also where a `--field` names the two."""
    names = [plain_name(path) for path, _ in parts]
    if "completion" not in names or not any(plain_name(key) == "prompt" for key in record):
        return None
    at = names.index("completion")
    if not isinstance(record.get(parts[at][0]), str) or names.count("prompt") > 1:
        return None
    goes_on = at > 0 and names[at - 1] == "prompt"
    context = "".join([text + "\n" for _, text in parts[:at]])
    after = [Segment(text, False) for _, text in parts[at + 1 :]]
    segments = [Segment(context[:-1] if goes_on else context, False), *_by_line([Segment(parts[at][1], True), *after])]
    return Example(DocumentKind.COMPLETION, segments)


def _opening(record: dict[Any, Any], parts: Sequence[FieldText], preference: Preference) -> dict[Any, Any]:
    """Keep the fields that ask. Any other may hold one of the answers again, or a judge's words."""
    names = (*TALKS, *BESIDE_TURNS)
    opening = {key: value for key, value in record.items() if slot_of(key) in _OPENING or plain_name(key) in names}
    for key, value in record.items():
        if isinstance(value, dict) and holds_turns(value.get("messages")):  # This is a request to OpenAI's API.
            opening = {name: member for name, member in opening.items() if name != key} | value
    if any(value and slot_of(key) is not Slot.SYSTEM for key, value in opening.items()):
        return opening
    answers = [text for _, text in leaves([preference.good, preference.bad])]
    before = takewhile(lambda part: slot_at(part[0]) not in (Slot.ANSWER, Slot.REJECTED), parts)
    prose = [text for path, text in before if may_be_asked(path) and not any(answer in text for answer in answers)]
    return opening | {"prompt": prose} if prose else opening


def _as_rounds(opening: dict[Any, Any], answer: Any) -> tuple[dict[Any, Any], Any]:
    """An arena may have a list of prompts, and from each model a list of as many answers."""
    prompts, answers = unpacked(opening.get("prompt")), unpacked(answer)
    are_lists = isinstance(prompts, list) and isinstance(answers, list) and 0 < len(prompts) == len(answers)
    if not are_lists or not all(isinstance(text, str) for text in (*prompts, *answers)):
        return opening, answer
    *history, (prompt, answer) = zip(prompts, answers, strict=True)
    return opening | {"prompt": prompt, "history": list(map(list, history))}, answer


def _chats_with(answer: Any, opening: dict[Any, Any], bad: list[Any]) -> list[Chat]:
    """The record's own turns may end with a bad answer, which is known by comparing them."""
    if turns := transcript_turns("chosen", answer):
        return [Chat(turns)]
    opening, answer = _as_rounds(opening, answer)
    pair = opening | {"chosen": answer}
    is_flat = all(isinstance(value, str) and not value.startswith("[") for value in pair.values())
    if not is_flat and (chats := chats_in(pair | {"rejected": bad[0]} if bad else pair)):
        return [chat for chat in chats if any(_top(part.path) == "chosen" for part in chat.parts())]
    if isinstance(answer, str) and any(transcript_turns("", value) for value in opening.values()):
        pair["chosen"] = answer.strip()  # The space was the one after "Assistant:".
    return answered_questions(pair, leaves(opening))


def _preferred(record: dict[Any, Any], parts: Sequence[FieldText], preference: Preference) -> Example:
    good, bad = preference
    opening = _opening(record, parts, preference)
    chats = [chat for answer in good for chat in _chats_with(answer, opening, bad)]
    if not good:
        return Example(DocumentKind.CHAT, (), (), len(bad))
    if not chats:
        return _text(leaves(good), len(bad))
    answers = {text for _, text in leaves([good, bad])}
    said = [part.text for chat in chats for part in chat.parts()]
    others = (text for path, text in parts if slot_at(path) not in (Slot.ANSWER, Slot.REJECTED, *_OPENING))
    beside = sum(len(text) for text in others if text not in answers and text not in said)
    return Example(DocumentKind.CHAT, _by_line(list(_spoken(chats, None))), chats, len(bad), beside)


def _named_fields(record: dict[Any, Any], field: str | None) -> dict[Any, Any]:
    """A `--field` that reaches into a field gives text, and no question."""
    if field is None:
        return record
    names = [plain_name(path) for path in paths_in(field)]
    if any("." in name for name in names):
        return {}
    return {key: value for key, value in record.items() if plain_name(key) in names}


def _without_unread_text(record: dict[Any, Any], parts: Sequence[FieldText]) -> dict[Any, Any]:
    """A `text` that the reader left is a copy of the other fields."""
    if not any(plain_name(key) in _OWN_TEXTS for key in record):
        return record
    unread = set(_OWN_TEXTS) - {_top(path) for path, _ in parts}
    return {key: value for key, value in record.items() if plain_name(key) not in unread}


def _has_roles(chats: list[Chat]) -> bool:
    """Among three people, or in one person's notes, nobody is the assistant."""
    roles = {turn.role for chat in chats for turn in chat.turns}
    return ASSISTANT in roles or (bool(roles) and roles <= ROLES.keys())


@lru_cache(KNOWN_NAMES)
def _are_nameless(keys: tuple[Any, ...]) -> bool:
    """Tell whether no name is that of a question, an answer or a speaker, as with a `title` and a `text`."""
    return not any(slot_of(key) is not Slot.OTHER or plain_name(key) in (*ALL_TALKS, *ROLES) for key in keys)


def _verdicts(record: dict[Any, Any]) -> dict[Any, Any]:
    """The fields that judge the answers count even if no `--field` names them."""
    return {key: value for key, value in record.items() if is_verdict(key) and slot_of(key) is Slot.OTHER}


def _record_example(record: dict[Any, Any], read: Sequence[FieldText], field: str | None) -> Example:
    record = _without_unread_text(record, read)
    named = _named_fields(record, field)
    pair = _with_pair_lifted(named)
    if preference := preference_in(pair if field is None else _verdicts(record) | pair):
        return _preferred(pair, read, preference)
    parts = [part for part in read if slot_at(part[0]) is not Slot.REJECTED]
    rejected = len({_top(path) for path, _ in read if slot_at(path) is Slot.REJECTED}) if len(parts) < len(read) else 0
    if rejected and field is not None and not any(is_answer_path(path) for path, _ in parts):
        parts, rejected = list(read), 0  # The rejected answers were asked for by name.
    if chats := chats_named(record, field):
        if rejected:
            chats = [chat for chat in chats if all(slot_at(part.path) is not Slot.REJECTED for part in chat.parts())]
        if chats and not _has_roles(chats):
            return _text(parts, rejected)
        return _conversation(chats, parts, {_top(path) for path, _ in parts} if field else None, rejected)
    if not rejected and (completion := _completion(record, parts)):
        return completion
    if chats := answered_questions(named, parts):
        return _conversation(chats, parts, None, rejected)
    if lacks_answer(named):
        return _conversation([], parts, None, rejected)
    if rejected:
        parts = [part for part in parts if slot_at(part[0]) is not Slot.OTHER or may_be_asked(part[0])]
    return _text(parts, rejected)


def example_of(document: Document, field: str | None) -> Example:
    """`field` is the `--field` that the document was read with."""
    record, parts = document.record, document.parts
    if record is None:
        return Example(DocumentKind.FILE, [Segment(document.text, True)])
    if not parts:
        return Example(DocumentKind.TEXT, [Segment(document.text, True)])
    if not isinstance(record, dict):
        chats = chats_named(record, field)
        return _conversation(chats, parts, None, 0) if _has_roles(chats) else _text(parts)
    is_table = _is_table(document.file)
    if not is_table and _are_nameless(tuple(record)) and all(path in record for path, _ in parts):
        return _text(parts)
    if is_table:
        record = {key: _from_cell(cell) for key, cell in record.items()}
    example = _record_example(record, parts, field)
    if example.kind is not DocumentKind.TEXT and not example.rejected and _is_labelled_bad(record, is_table):
        return Example(example.kind, (), (), 1)
    return example
