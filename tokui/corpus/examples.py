"""A document as a model is trained on it: what kind it is, which parts are context and which are to be learned.

A tokenizer's trainer wants only the text, so this is worked out when a job asks for it.
"""

import re
from collections.abc import Iterator, Sequence
from enum import Enum, auto
from typing import Any, NamedTuple

from tokui.corpus.chats.fields import fields_of
from tokui.corpus.chats.named import chats_named
from tokui.corpus.chats.questions import answered_questions, is_answer_path, lacks_answer
from tokui.corpus.chats.value import Chat, Kind
from tokui.corpus.documents import Document
from tokui.corpus.paths import Part, paths_in
from tokui.corpus.sources.suffixes import FORMATS, suffixes_of

_REJECTED = re.compile(r"(?:^|_)(?:rejected|non_preferred)(?:_|$)")
_LABELS = ("label", "kto_tag")


class DocumentKind(Enum):
    FILE = auto()
    """Plain text: a file, or a run of one."""
    TEXT = auto()
    """A record of text, all of which is learned."""
    CHAT = auto()
    """A conversation, or a question with its answer."""
    COMPLETION = auto()
    """A prompt that its completion continues."""


class Segment(NamedTuple):
    text: str
    is_learned: bool


class Example(NamedTuple):
    kind: DocumentKind
    segments: Sequence[Segment]
    """Joined, they are its text for a model that has no chat template. Rejected answers are not among them."""
    chats: Sequence[Chat] = ()
    """The same for a chat template. A passage with several questions makes a chat of each."""
    rejected: int = 0
    """The number of answers that the record marks as bad. Where its only answer is one, there are no segments."""
    beside: int = 0
    """The characters of prose that the record has beside its chats."""

    @property
    def text(self) -> str:
        return "".join([segment.text for segment in self.segments])


def _top(path: str) -> str:
    return path.partition(".")[0].strip().lower()


def _is_rejected(path: str) -> bool:
    return bool(_REJECTED.search(_top(path)))


def _is_labelled_bad(document: Document) -> bool:
    """A table has no booleans, so there the word counts."""
    fields = fields_of(document.record) if isinstance(document.record, dict) else {}
    labels = [fields[name].value for name in _LABELS if name in fields]
    if labels and FORMATS.get(suffixes_of(document.file).contents) in ("csv", "tsv"):
        return any(str(label).strip().lower() == "false" for label in labels)
    return any(label is False for label in labels)


def _by_line(segments: Sequence[Segment]) -> list[Segment]:
    """The newline after an answer is its end, so it is learned with the answer."""
    ended = [Segment(text + "\n", is_learned) for text, is_learned in segments[:-1]]
    return [*ended, *segments[-1:]]


def _spoken(chats: Sequence[Chat], read: set[str]) -> Iterator[Segment]:
    """The words of the fields that were read. A field that opens several chats comes once."""
    taken: set[str] = set()
    for chat in chats:
        answers = (part for turn in chat.turns if turn.is_learned for part in turn.parts)
        learned = {id(part) for part in answers if part.kind is not Kind.RESULT}
        parts = [part for part in chat.parts() if part.text and part.path not in taken and _top(part.path) in read]
        taken.update(part.path for part in parts)
        yield from (Segment(part.text, id(part) in learned) for part in parts)


def _beside(parts: Sequence[Part], chats: Sequence[Chat]) -> list[str]:
    used = [part for chat in chats for part in chat.parts()]
    paths, texts = {part.path for part in used}, {part.text for part in used}
    return [text for path, text in parts if path not in paths and text not in texts]


def _conversation(chats: list[Chat], parts: Sequence[Part], rejected: int) -> Example:
    if rejected:
        chats = [chat for chat in chats if not any(_is_rejected(part.path) for part in chat.parts())]
    beside = _beside(parts, chats)
    spoken = _spoken(chats, {_top(path) for path, _ in parts})
    segments = _by_line([*spoken, *(Segment(text, False) for text in beside)])
    return Example(DocumentKind.CHAT, segments, chats, rejected, sum(map(len, beside)))


def _completion(parts: Sequence[Part], record: Any) -> Example | None:
    """The completion follows its prompt with nothing between, and any other prose comes before them."""
    fields = fields_of(record)
    prompt, completion = fields.get("prompt"), fields.get("completion")
    if not (prompt and completion and isinstance(prompt.value, str) and isinstance(completion.value, str)):
        return None
    paths = {path for path, _ in parts}
    if not completion.value or completion.path not in paths or (prompt.value and prompt.path not in paths):
        return None
    before = [text + "\n" for path, text in parts if path not in (prompt.path, completion.path)]
    segments = [Segment("".join([*before, prompt.value]), False), Segment(completion.value, True)]
    return Example(DocumentKind.COMPLETION, segments)


def _named_fields(record: dict[Any, Any], field: str | None) -> dict[Any, Any]:
    """A `--field` that reaches into a field gives text, and no question."""
    if field is None:
        return record
    names = [path.lower() for path in paths_in(field)]
    if any("." in name for name in names):
        return {}
    return {key: value for key, value in record.items() if str(key).strip().lower() in names}


def _record_example(document: Document, field: str | None) -> Example:
    record = document.record
    parts = [part for part in document.parts if not _is_rejected(part[0])]
    rejected = len({_top(path) for path, _ in document.parts if _is_rejected(path)})
    if field is not None and not any(is_answer_path(path) for path, _ in parts):
        parts, rejected = list(document.parts), 0  # The rejected answers were asked for by name.
    if chats := chats_named(record, field):
        return _conversation(chats, parts, rejected)
    if isinstance(record, dict):
        if completion := _completion(parts, record):
            return completion
        named = _named_fields(record, field)
        if chats := answered_questions(named, parts):
            segments = _by_line([Segment(text, is_answer_path(path)) for path, text in parts])
            return Example(DocumentKind.CHAT, segments, chats, rejected, sum(map(len, _beside(parts, chats))))
        if lacks_answer(named):
            return Example(DocumentKind.CHAT, _by_line([Segment(text, False) for _, text in parts]), (), rejected)
    return Example(DocumentKind.TEXT, _by_line([Segment(text, True) for _, text in parts]), (), rejected)


def example_of(document: Document, field: str | None) -> Example:
    """`field` is the `--field` that the document was read with."""
    if document.record is None:
        return Example(DocumentKind.FILE, [Segment(document.text, True)])
    if not document.parts:
        return Example(DocumentKind.TEXT, [Segment(document.text, True)])
    example = _record_example(document, field)
    if example.kind is not DocumentKind.TEXT and _is_labelled_bad(document):
        return Example(example.kind, (), (), example.rejected + 1)
    return example
