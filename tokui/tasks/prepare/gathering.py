"""The first pass: keep the text on disk and count it, since the cut and the `char` vocabulary need all of it."""

from array import array
from bisect import bisect_left, bisect_right
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from enum import Enum, auto
from itertools import groupby
from operator import itemgetter
from typing import NamedTuple

from tokui.core.errors import TokuiError
from tokui.core.messages import tr
from tokui.corpus.documents import Document, Sourced, utf8
from tokui.corpus.options import ReadOptions
from tokui.corpus.report import Report
from tokui.corpus.spool import END, Spool
from tokui.tasks.prepare.chats import Templating
from tokui.tasks.prepare.layouts import LAYOUTS
from tokui.tasks.prepare.options import PrepareOptions
from tokui.tasks.prepare.passages import Passages
from tokui.tokenizer.chunking import PART
from tokui.tokenizer.definition import usual_roles
from tokui.tokenizer.value import Tokenizer


class Content(Enum):
    PLAIN = auto()
    """Text that goes on in the next section, if that is plain too."""
    RECORDS = auto()
    """Short records, with END after each."""
    LONG_RECORD = auto()
    PASSAGES = auto()
    """Plain text that moves as records do, with END after each."""
    LONG_PASSAGE = auto()

    @property
    def is_plain(self) -> bool:
        return self not in (Content.RECORDS, Content.LONG_RECORD)


@dataclass(slots=True)
class _Section:
    """About `PART` characters of the spool, or one longer document."""

    content: Content
    start: int
    end: int
    characters: int = 0
    documents: int = 0


class Stretch(NamedTuple):
    """A range of the spool's bytes, all for one of the two files."""

    is_val: bool
    content: Content
    start: int
    end: int


def end_of_record(tokenizer: Tokenizer | None) -> str:
    """A newline for `char`, and for a tokenizer that names no end."""
    roles = {**usual_roles([token.content for token in tokenizer.added]), **tokenizer.roles} if tokenizer else {}
    return roles.get("eos_token") or roles.get("sep_token") or "\n"


def _plain_file_of(document: Document) -> str | None:
    return document.file if document.record is None else None


class Gathered:
    def __init__(self, tokenizer: Tokenizer | None, reading: ReadOptions, options: PrepareOptions) -> None:
        """Without a tokenizer, it collects the distinct characters."""
        self._tokenizer = tokenizer
        self._sections: list[_Section] = []
        self._seen_ascii = b""
        self.spool = Spool(hashed=False)
        self.ending = end_of_record(tokenizer)
        self.distinct: set[str] = set()
        self.characters = self.records = 0
        self.templating = Templating(tokenizer, reading.field) if tokenizer and tokenizer.chat_template else None
        self.in_passages = options.shuffle or reading.upsample
        """Otherwise plain text is one stream."""
        self._keeps_files_whole = reading.document == "file"
        self._breaks_at_files = LAYOUTS[options.layout].keeps_documents
        self._source_starts: list[int] = []
        self._breaks = array("q")
        """Where in the stream another source starts, or another document."""

    def _texts(self, document: Document, report: Report) -> list[str]:
        try:
            chats = self.templating.texts(document.record) if self.templating else []
        except TokuiError as error:
            number = self.records + report.skipped + 1
            report.skip_record(tr("Record {number}: skipped. {problem}", number=number, problem=error))
            return []
        return chats or [document.text]

    def _ended(self, text: str) -> str:
        """Templates follow their last end token with a newline, and some corpora end records with it already."""
        if self.ending == "\n":
            return text.removesuffix("\n") + "\n"
        return text.rstrip() if text.rstrip().endswith(self.ending) else text + self.ending

    def _note_characters(self, data: bytes) -> None:
        # Deleting the ASCII that is known already is far quicker than making a set of all the text.
        if rest := data.translate(None, self._seen_ascii):
            new = set(rest.decode()) - self.distinct
            self.distinct |= new
            self._seen_ascii += "".join(filter(str.isascii, new)).encode()

    def _is_closed(self, section: _Section) -> bool:
        return section.characters >= PART or section.start < self._source_starts[-1]

    def _keep(self, content: Content, data: bytes, characters: int) -> None:
        section = self._sections[-1] if self._sections else None
        if section is None or section.content is not content or self._is_closed(section):
            section = _Section(content, self.spool.size, self.spool.size)
            self._sections.append(section)
        self.spool.append(data if content is Content.PLAIN else data + END)
        section.end = self.spool.size
        section.characters += characters
        section.documents += 1
        self.characters += characters
        if self._tokenizer is None:
            self._note_characters(data)

    def _add_records(self, documents: Iterable[Document], report: Report) -> None:
        for document in documents:
            for text in map(self._ended, self._texts(document, report)):
                self._keep(Content.LONG_RECORD if len(text) > PART else Content.RECORDS, utf8(text), len(text))
                self.records += 1

    def _cut_file(self, documents: Iterable[Document], passages: Passages) -> Iterator[bytes]:
        for document in documents:
            yield from [document.data] if self._keeps_files_whole else passages.add(document.data)
        yield from passages.end_file()

    def _add_plain(self, documents: Iterable[Document], passages: Passages) -> None:
        if self.in_passages:
            for passage in self._cut_file(documents, passages):
                characters = len(passage.decode())
                self._keep(Content.LONG_PASSAGE if characters > PART else Content.PASSAGES, passage, characters)
            return
        if self._breaks_at_files or self.spool.size == self._source_starts[-1]:
            self._breaks.append(self.spool.size)
        for document in documents:
            self._keep(Content.PLAIN, document.data, len(document.text))

    def add(self, documents: Iterable[Sourced], report: Report) -> None:
        for source, sourced in groupby(documents, itemgetter(0)):
            self._source_starts += [self.spool.size] * (source + 1 - len(self._source_starts))
            passages = Passages()
            for file, own in groupby(map(itemgetter(1), sourced), _plain_file_of):
                if file is None:
                    self._add_records(own, report)
                else:
                    self._add_plain(own, passages)
        self.spool.finish()
        if not self.characters:
            raise TokuiError(" ".join([tr("No record could be prepared."), *report.warnings[:1]]))

    def source_at(self, place: int) -> int:
        return bisect_right(self._source_starts, place) - 1

    def breaks_in(self, start: int, end: int) -> tuple[int, ...]:
        return tuple(self._breaks[bisect_left(self._breaks, start) : bisect_left(self._breaks, end)])

    def stretch_of(self, number: int, is_val: bool) -> Stretch:
        """The record or passage with that number."""
        for section in self._sections:
            if number < section.documents:
                break
            number -= section.documents
        documents = self.spool.read(section.start, section.end - section.start).split(END)
        start = section.start + sum(len(document) + len(END) for document in documents[:number])
        return Stretch(is_val, section.content, start, start + len(documents[number]) + len(END))

    def _train_bytes(self, section: _Section, before: int, cut: int) -> int:
        """Plain text is cut at the exact character. A record goes to the side that holds its middle, but the first
        one is always for training, and the last for validation."""
        data = self.spool.read(section.start, section.end - section.start)
        if section.content is Content.PLAIN:
            return len(data.decode()[: cut - before].encode())
        size = 0
        for record in data.split(END)[:-1]:
            after = before + len(record.decode())
            if before > 0 and (after == self.characters or before + after >= 2 * cut):
                break
            size, before = size + len(record) + len(END), after
        return size

    def stretches(self, val_fraction: float) -> Iterator[Stretch]:
        cut, before = int(self.characters * (1 - val_fraction)), 0
        for section in self._sections:
            after = before + section.characters
            if val_fraction == 0 or after < cut:
                split = section.end
            elif before > cut:
                split = section.start
            else:
                split = section.start + self._train_bytes(section, before, cut)
            if section.start < split:
                yield Stretch(False, section.content, section.start, split)
            if split < section.end:
                yield Stretch(True, section.content, split, section.end)
            before = after
