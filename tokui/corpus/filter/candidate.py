"""A candidate is a document as the filters see it: its text, its form, and what else tells it from another."""

from collections.abc import Sequence
from enum import IntEnum
from typing import Any, NamedTuple

from tokui.corpus.documents import Document
from tokui.corpus.examples import DocumentKind, example_of
from tokui.corpus.field_paths import lowered
from tokui.corpus.readers.text import CODE, is_bound
from tokui.corpus.records import Unread

# Beside a chat or a pair of answers, these make another example of the same words.
_TELLING_FIELDS = frozenset(
    (
        *("label", "labels", "kto_tag", "preference", "winner", "winner_model_a", "winner_model_b", "choice"),
        *("better_response_id", "safer_response_id", "image", "images", "audio", "audios", "video", "videos"),
    )
)


class Form(IntEnum):
    TEXT = 0
    CODE = 1
    """It is a whole file of code or markup."""
    EXCHANGE = 2
    """It is a chat, a question with its answer, or a prompt with its completion."""
    PASSAGE = 3
    """It is a paragraph or a line of a long text."""
    BOUND = 4
    """It is a passage that belongs to those around it, as a heading or a line of dialogue does."""
    UNREAD = 5
    """It is a record that could not be read."""


class Candidate(NamedTuple):
    text: str
    form: Form = Form.TEXT
    marks: str = ""
    """A duplicate must have the same marks too, which stand for labels, images and the like."""
    turns: Sequence[str] = ()
    """An exchange has the text of each turn here, in order."""
    has_rejected: bool = False


def _labels(record: Any) -> list[tuple[str, Any]]:
    fields = lowered(record) if isinstance(record, dict) else {}
    return [(name, fields[name]) for name in sorted(fields.keys() & _TELLING_FIELDS) if fields[name] is not None]


def _form_of_plain_text(document: Document) -> Form:
    if not document.parts:
        return Form.TEXT
    if document.parts == CODE:
        return Form.CODE
    return Form.BOUND if is_bound(document.text) else Form.PASSAGE


def candidate_of(document: Document, field: str | None) -> Candidate:
    text, record, parts = document.text, document.record, document.parts
    if record is None:
        return Candidate(text, _form_of_plain_text(document))
    if isinstance(record, Unread):
        return Candidate(text, Form.UNREAD)
    if not parts or (len(parts) == 1 and "." not in parts[0][0]):
        return Candidate(text)
    example, labels = example_of(document, field), _labels(record)
    if example.kind is DocumentKind.TEXT and not example.rejected:
        return Candidate(text, marks=repr(labels) if labels and len(parts) > 1 else "")
    learned = [place for place, segment in enumerate(example.segments) if segment.is_learned]
    marks = repr([len(learned), example.rejected, labels])
    return Candidate(text, Form.EXCHANGE, marks, [turn for _, turn in parts], example.rejected > 0)
