"""From the records of a file to its documents: by `--field`, by a known shape, or else by a search for prose."""

from collections.abc import Iterator
from typing import Any, NamedTuple

from tokui.core.errors import TokuiError
from tokui.corpus.account import Account
from tokui.corpus.documents import Document
from tokui.corpus.parsing.fields import field_parts, picks_items
from tokui.corpus.parsing.records import Bad, Beside, Records
from tokui.corpus.parsing.searching import ProseSearch
from tokui.corpus.parsing.shapes import is_blank_shape, shape_parts
from tokui.corpus.parsing.skipping import Skips
from tokui.corpus.parsing.tally import BATCH_CHARACTERS, BATCH_RECORDS, TEXT, Tally
from tokui.corpus.paths import Part, leaves
from tokui.corpus.places import Place
from tokui.corpus.report import Report


class _Waiting(NamedTuple):
    place: Place
    record: Any
    parts: list[Part]
    strings: list[Part]
    """All of them, if it is yet to be searched."""


class _Finder:
    def __init__(self, name: str, field: str | None, account: Account, skips: Skips) -> None:
        self._name, self._field, self._skips = name, field, skips
        self._search = ProseSearch()
        self._size = 0
        self.tally = Tally(account, is_partial=field is not None and picks_items(field))
        self.waiting: list[_Waiting] = []
        """Records that are judged together, and any that came between them."""
        self.has_shapes = False

    def _known_parts(self, record: Any) -> list[Part]:
        if isinstance(record, Bad):
            return []
        if self._field is not None:
            return field_parts(record, self._field)
        return [] if isinstance(record, Beside) else shape_parts(record)

    def take(self, place: Place, record: Any) -> bool:
        """Whether it is time to `release` what waits."""
        parts = self._known_parts(record)
        self.has_shapes = self.has_shapes or bool(parts)
        needs_search = not parts and self._field is None and not isinstance(record, Bad | Beside)
        strings = leaves(record) if needs_search else []
        self.waiting.append(_Waiting(place, record, parts, strings))
        self._size += sum([len(text) for _, text in parts or strings])
        return not self.waiting[0].strings or len(self.waiting) >= BATCH_RECORDS or self._size >= BATCH_CHARACTERS

    def _searched(self, batch: list[_Waiting]) -> list[_Waiting]:
        if self.has_shapes:  # A row whose `text` is empty is an empty row.
            batch = [entry._replace(strings=[]) if is_blank_shape(entry.record) else entry for entry in batch]
        may_be_lone = not self.has_shapes and not self._skips.has_text
        found = self._search.parts([entry.strings for entry in batch], may_be_lone)
        return [entry._replace(parts=entry.parts or parts) for entry, parts in zip(batch, found, strict=True)]

    def release(self) -> Iterator[Document]:
        batch, self.waiting, self._size = self.waiting, [], 0
        for place, record, parts, strings in self._searched(batch) if batch and batch[0].strings else batch:
            if strings:
                self.tally.note_strings(strings, parts)
            elif not isinstance(record, Bad):
                self.tally.note(dict(record) if isinstance(record, Beside) else record, parts)
            if parts:
                self._skips.found_text()
                yield Document("\n".join([text for _, text in parts]), record, file=self._name, parts=parts)
            elif not isinstance(record, Beside):
                self._skips.skip(place, record)


def needs_no_search(record: Any, field: str | None) -> bool:
    return not isinstance(record, Bad) and bool(shape_parts(record) if field is None else field_parts(record, field))


def record_documents(
    name: str, records: Records, field: str | None, report: Report, *, goes_on: bool = False
) -> Iterator[Document]:
    """Where it `goes_on`, the file has had records that needed no search."""
    skips = Skips(name, field, report)
    finder = _Finder(name, field, report.account, skips)
    skips.has_text = finder.has_shapes = goes_on
    is_plain, note_plain = goes_on and field in (None, TEXT), finder.tally.note_plain
    try:
        for place, record in records:
            if is_plain and type(record) is dict and type(text := record.get(TEXT)) is str and text:
                note_plain(record, len(text))
                yield Document(text, record, False, b"", name)
                continue
            if finder.take(place, record):
                yield from finder.release()
            is_plain = field in (None, TEXT) and finder.has_shapes and not finder.waiting
        yield from finder.release()
    except TokuiError:
        yield from finder.release()  # A file that breaks off is no file of another kind, to be skipped.
        raise
    finally:
        finder.tally.flush()
    skips.finish()
