"""Turn the records of a file into documents: by `--field`, by a known shape, or else by a search for prose.

The search judges a batch of records at a time. A record that gives no text is skipped and counted.
"""

from collections import defaultdict
from collections.abc import Iterator
from typing import Any, NamedTuple

from tokui.core.errors import TokuiError
from tokui.core.i18n import tr
from tokui.corpus.chat.turns import TREE, nodes_in
from tokui.corpus.coverage import BATCH_CHARACTERS, BATCH_RECORDS, MAX_PATHS, TEXT, Coverage, CoverageCounter
from tokui.corpus.documents import Document
from tokui.corpus.field_paths import ANY_KEY, FieldText, field_parts, leaves
from tokui.corpus.fields.extras import extras_in, without_copies
from tokui.corpus.fields.shapes import is_blank_shape, record_parts, shape_parts, text_of, text_parts
from tokui.corpus.prose import is_prose, is_repetitive, is_sentence
from tokui.corpus.records import Bad, Beside, Inside, NoCorpus, Place, Records, Skip, place_text
from tokui.corpus.report import NAMED_SKIPS, Report

HOPELESS = 10_000  # After this many records without any text, the rest is not worth reading.
NAMED_FIELDS = 20

_OPENING = 2  # A file is cut into spans only if so many records at its start need no search.
WRAPPER_PROSE = 200  # A wrapper's own prose is a document from this many characters on.


class ProseSearch:
    """This searches one file. It looks at every batch, so it finds a field that starts late, or with short values."""

    def __init__(self) -> None:
        self._prose: set[str] = set()
        self._labels: set[str] = set()

    def _prose_among(self, columns: dict[str, list[str]], is_beside_prose: bool) -> set[str]:
        return {
            path
            for path, values in columns.items()
            if path in self._prose
            or is_prose(path, values, is_label=path in self._labels, is_beside_prose=is_beside_prose)
        }

    def _judge(self, columns: dict[str, list[str]]) -> set[str]:
        repetitive = {path for path, values in columns.items() if is_repetitive(values)}
        varied = {path: values for path, values in columns.items() if path not in repetitive}
        if len(self._labels) < MAX_PATHS and self._prose_among(varied, False):
            self._labels |= repetitive  # Where everything repeats, that says nothing.
        prose = self._prose_among(columns, False) and self._prose_among(columns, True)
        if len(self._prose) < MAX_PATHS:
            self._prose |= prose
        return prose

    def parts(self, batch: list[list[FieldText]], may_be_lone: bool) -> list[list[FieldText]]:
        """Choose, from all the strings of each record, those to read. A sentence is read wherever it stands."""
        columns = defaultdict(list)
        for strings in batch:
            for path, text in strings:
                columns[path].append(text)
        prose = self._judge(columns)
        found = [[part for part in strings if part[0] in prose or is_sentence(part[1])] for strings in batch]
        if may_be_lone and not any(found):
            candidates = [path for path in columns if "." not in path] or list(columns)
            if len(candidates) == 1 and candidates[0].lower() != "id":
                self._prose.update(candidates)  # A file of names or of formulas has no prose, and is a corpus.
                return self.parts(batch, False)
        return found


class Skips:
    """This counts the records that give no text. Those before the first text count only if the file has any."""

    def __init__(self, name: str, field: str | None, report: Report) -> None:
        self._name, self._field, self._report = name, field, report
        self._early: list[tuple[Place, str]] = []
        self._early_count = 0
        self._fields: dict[str, None] = {}
        self.has_text = False

    def _count(self, place: Place, reason: str) -> None:
        self._report.skip_record(Skip(self._name, place, reason))

    def found_text(self) -> None:
        if not self.has_text:
            self.has_text = True
            for place, reason in self._early:
                self._count(place, reason)
            self._report.skipped += self._early_count - len(self._early)

    def skip(self, place: Place, record: Any) -> None:
        reason = record.reason if isinstance(record, Bad) else tr("no text in it")
        if self.has_text:
            self._count(place, reason)
            return
        self._early_count += 1
        if len(self._early) < NAMED_SKIPS:
            self._early.append((place, reason))
        if isinstance(record, dict) and len(self._fields) < NAMED_FIELDS:
            self._fields |= dict.fromkeys(map(str, list(record)[:NAMED_FIELDS]))
        is_wrapped = isinstance(place, Inside) and place.outer is not None  # Another list may follow.
        if self._early_count > HOPELESS and not is_wrapped:
            self.finish()

    def finish(self) -> None:
        if self._early and not self.has_text:
            raise NoCorpus(self._why_no_text())

    def _why_no_text(self) -> str:
        name, fields = self._name, ", ".join(self._fields)
        if not fields:
            place, reason = self._early[0]
            return tr(
                "{name} has no usable record ({name}, {place}: {reason}). If it is text, use --format text.",
                name=name,
                place=place_text(place),
                reason=reason,
            )
        if self._field:
            return tr(
                "{name} has no text in {field!r}. Its fields are {fields}: choose one with --field.",
                name=name,
                field=self._field,
                fields=fields,
            )
        return tr(
            "{name} has no field that is clearly the text. Its fields are {fields}: choose one with --field.",
            name=name,
            fields=fields,
        )


class _PendingRecord(NamedTuple):
    place: Place
    record: Any
    parts: list[FieldText]
    strings: list[FieldText]
    """A record that is yet to be searched has all its strings here."""


def _strings_of_tree(record: dict[Any, Any]) -> list[FieldText]:
    """The ids of its nodes are not the names of fields."""
    return leaves({**record, TREE: {ANY_KEY: list(nodes_in(record).values())}})


def _own_prose(wrapper: Beside) -> list[FieldText]:
    """A few words about the records are no document, but an article above its comments is."""
    parts = without_copies(extras_in(wrapper, ()))
    return parts if sum(len(text) for _, text in parts) >= WRAPPER_PROSE else []


class _Finder:
    def __init__(self, name: str, field: str | None, coverage: Coverage, skips: Skips, goes_on: bool) -> None:
        self._name, self._field, self._skips = name, field, skips
        self._search = ProseSearch()
        self._size = 0
        self._taken = _OPENING if goes_on else 0
        self._may_be_cut = True
        """If the file may be read in spans, what is read of a record must not depend on the others."""
        self.counter = CoverageCounter(coverage, field)
        self.waiting: list[_PendingRecord] = []
        """These records are judged together, with any that came between them."""
        self._has_shapes = goes_on

    @property
    def is_ready(self) -> bool:
        """Tell whether a record with a `text` can be taken the quick way."""
        return self._field in (None, TEXT) and self._has_shapes and self._taken >= _OPENING and not self.waiting

    def _known_parts(self, record: Any) -> list[FieldText]:
        if isinstance(record, Bad):
            return []
        if self._field is not None:
            return field_parts(record, self._field)
        return _own_prose(record) if isinstance(record, Beside) else record_parts(record)

    def take(self, place: Place, record: Any) -> bool:
        """Take in a record, and tell whether it is time to `release` those that wait."""
        parts = self._known_parts(record)
        is_known = bool(parts) and not isinstance(record, Beside)
        self._has_shapes = self._has_shapes or is_known
        needs_search = not parts and self._field is None and not isinstance(record, Bad | Beside)
        strings = leaves(record) if needs_search else []
        self.waiting.append(_PendingRecord(place, record, parts, strings))
        self._taken += 1
        if self._taken <= _OPENING and not is_known:
            self._may_be_cut = False
        if self._may_be_cut:
            return True
        self._size += sum([len(text) for _, text in parts or strings])
        return not self.waiting[0].strings or len(self.waiting) >= BATCH_RECORDS or self._size >= BATCH_CHARACTERS

    def _is_empty_row(self, entry: _PendingRecord) -> bool:
        """Tell whether the record's `text` is empty, and no sentence stands in for that."""
        if not (self._has_shapes and entry.strings and is_blank_shape(entry.record)):
            return False
        return not any(is_sentence(text) for _, text in extras_in(entry.record, ()))

    def _searched(self, batch: list[_PendingRecord]) -> list[_PendingRecord]:
        batch = [entry._replace(strings=[]) if self._is_empty_row(entry) else entry for entry in batch]
        may_be_lone = not self._has_shapes and not self._skips.has_text
        search = ProseSearch() if self._may_be_cut else self._search
        found = map(without_copies, search.parts([entry.strings for entry in batch], may_be_lone))
        return [entry._replace(parts=entry.parts or parts) for entry, parts in zip(batch, found, strict=True)]

    def document(self, record: Any, parts: list[FieldText]) -> Document:
        if len(parts) == 1:
            path, text = parts[0]
            return Document(text, record, False, b"", self._name, "", () if path == TEXT else parts)
        text = text_of(record, parts) if self._field is None else "\n".join([text for _, text in parts])
        return Document(text, record, False, b"", self._name, "", parts)

    def release(self) -> Iterator[Document]:
        batch, self.waiting, self._size = self.waiting, [], 0
        for place, record, parts, strings in self._searched(batch) if batch and batch[0].strings else batch:
            if type(record) is dict and TREE in record and self._field is None and nodes_in(record):
                self.counter.note_strings(_strings_of_tree(record), parts)
            elif strings:
                self.counter.note_strings(strings, parts)
            elif not isinstance(record, Bad):
                self.counter.note(dict(record) if isinstance(record, Beside) else record, parts)
            if parts:
                self._skips.found_text()
                yield self.document(record, parts)
            elif not isinstance(record, Beside):
                self._skips.skip(place, record)


def needs_no_search(record: Any, field: str | None) -> bool:
    return not isinstance(record, Bad) and bool(shape_parts(record) if field is None else field_parts(record, field))


def record_documents(
    name: str, records: Records, field: str | None, report: Report, *, goes_on: bool = False
) -> Iterator[Document]:
    """With `goes_on`, these records follow earlier ones of the file that needed no search."""
    skips = Skips(name, field, report)
    finder = _Finder(name, field, report.coverage, skips, goes_on)
    skips.has_text = goes_on
    is_plain, note_plain = finder.is_ready, finder.counter.note_plain
    try:
        for place, record in records:
            if is_plain and type(record) is dict and type(text := record.get(TEXT)) is str and text:
                if len(record) > 1 and field is None and (parts := text_parts(record, text)):
                    finder.counter.note(record, parts)
                    yield finder.document(record, parts)
                    continue
                note_plain(record, len(text))
                yield Document(text, record, False, b"", name)
                continue
            if finder.take(place, record):
                yield from finder.release()
            is_plain = finder.is_ready
        yield from finder.release()
    except TokuiError:
        yield from finder.release()  # A file that breaks off is no file of another kind, to be skipped.
        raise
    finally:
        finder.counter.flush()
    skips.finish()
