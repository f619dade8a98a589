"""Find the text in the records of a file."""

from collections.abc import Iterator
from typing import Any

from tokui.core.errors import TokuiError
from tokui.core.messages import tr
from tokui.corpus.documents import Document
from tokui.corpus.parsing.records import Bad, NoCorpus, Place, Records, place_text
from tokui.corpus.parsing.shapes import SHAPES, lowered, paths_in, strings_in, value_at
from tokui.corpus.report import Report, Topic

HOPELESS = 10_000  # Records without any text, after which the rest is not worth reading.
SENTENCE_BYTES = 24  # A column's name of this length is more likely a first row.
NAMED_FIELDS = 20
TEXT_FIELD = "text"  # A record that has it needs no guess.
TOOLS_FIELD = "tools"  # It is long in many chats, and is left out on purpose.


def _string_fields(record: dict[Any, Any]) -> dict[str, str]:
    return {name: value for name, value in reversed(lowered(record).items()) if isinstance(value, str)}


class TextFinder:
    """For the records of one file. A lone string field counts only if the first record has it alone."""

    def __init__(self, file_name: str, field: str | None, report: Report) -> None:
        self._file_name, self._field, self._report = file_name, field, report
        self._lone_field: str | None = None
        self._may_be_lone = self._is_first = True
        self.fields_seen: dict[str, None] = {}
        """Those of records without text."""

    def text_of(self, record: Any) -> str:
        is_plain = self._field is None and not self._is_first and type(record) is dict
        if is_plain and type(text := record.get(TEXT_FIELD)) is str and text:
            return text
        parts = self._parts_of(record)
        text = "\n".join(strings_in(list(parts.values())))
        if text and self._is_first:
            self._is_first = False
            used = [name for name, value in parts.items() if name and value is not None]
            if self._field is None and used:
                for doubt in self._doubts(record, used, text):
                    self._report.warn(doubt, Topic.FIELDS, used)
            self._report.fields |= dict.fromkeys(used)
        if not text and isinstance(record, dict) and len(self.fields_seen) < NAMED_FIELDS:
            self.fields_seen |= dict.fromkeys(map(str, list(record)[:NAMED_FIELDS]))
        return text

    def _doubts(self, record: dict[Any, Any], used: list[str], text: str) -> Iterator[str]:
        """Why the fields that the text was taken from may be the wrong ones."""
        if self._lone_field and len(self._lone_field.encode(errors="replace")) >= SENTENCE_BYTES:
            yield tr(
                "{name}: {header!r} is taken for a header. If it is text, use --format text.",
                name=self._file_name,
                header=self._lone_field[:20],
            )
        fields = _string_fields(record)
        longer = [name for name, value in fields.items() if len(value) > len(text) and name != TOOLS_FIELD]
        if longer and used != [TEXT_FIELD]:
            yield tr(
                "{name}: the text comes from {used}, but {longer} is longer. --field {both} takes that too.",
                name=self._file_name,
                used=", ".join(used),
                longer=longer[0],
                both=",".join([longer[0], *used]),
            )

    def _parts_of(self, record: Any) -> dict[str, Any]:
        """The values that make up the text, by name."""
        if self._field is not None:
            is_one_name = isinstance(record, dict) and self._field in record
            paths = [self._field] if is_one_name else paths_in(self._field)
            return {path: value_at(record, path) for path in paths}
        if not isinstance(record, dict):
            return {"": record}
        fields = lowered(record)
        if shapes := [parts for name, parts in SHAPES.items() if name in fields]:
            self._may_be_lone = False
            found = ({part: fields.get(part) for part in parts} for parts in shapes)
            return next((parts for parts in found if strings_in(list(parts.values()))), {})
        return self._lone_part(_string_fields(record))

    def _lone_part(self, texts: dict[str, str]) -> dict[str, Any]:
        if self._may_be_lone and texts:
            self._may_be_lone = False
            if len(texts) == 1:
                (self._lone_field,) = texts
        lone = self._lone_field
        if lone is None or lone not in texts:
            return {}
        if any(len(text) > len(texts[lone]) for text in texts.values()):  # It was null or absent in the first record.
            message = tr(
                "{name} has the fields {fields}: choose the text with --field.",
                name=self._file_name,
                fields=", ".join(texts),
            )
            raise TokuiError(message)
        return {lone: texts[lone]}


def _skip(name: str, place: Place, reason: str, report: Report) -> None:
    report.skip_record(tr("{name}, {place}: skipped, {reason}.", name=name, place=place_text(place), reason=reason))


def _why_no_text(name: str, field: str | None, fields_seen: list[str], first_skip: tuple[Place, str]) -> str:
    if not fields_seen:
        place, reason = first_skip
        return tr(
            "{name} has no usable record ({name}, {place}: {reason}). If it is text, use --format text.",
            name=name,
            place=place_text(place),
            reason=reason,
        )
    if field:
        return tr(
            "{name} has no text in {field!r}. Its fields are {fields}: choose one with --field.",
            name=name,
            field=field,
            fields=", ".join(fields_seen),
        )
    return tr(
        "{name} has no field that is clearly the text. Its fields are {fields}: choose one with --field.",
        name=name,
        fields=", ".join(fields_seen),
    )


def record_documents(name: str, records: Records, field: str | None, report: Report) -> Iterator[Document]:
    finder, has_text = TextFinder(name, field, report), False
    early_skips: list[tuple[Place, str]] = []  # Before the first text. They count only if the file has any.
    for place, record in records:
        is_bad = isinstance(record, Bad)
        if not is_bad and (text := finder.text_of(record)):
            if not has_text:
                has_text = True
                for early_place, reason in early_skips:
                    _skip(name, early_place, reason, report)
            yield Document(text, record)
            continue
        reason = record.reason if is_bad else tr("no text in it")
        if has_text:
            _skip(name, place, reason, report)
        elif len(early_skips) < HOPELESS:
            early_skips.append((place, reason))
        else:
            break
    if early_skips and not has_text:
        raise NoCorpus(_why_no_text(name, field, list(finder.fields_seen), early_skips[0]))
