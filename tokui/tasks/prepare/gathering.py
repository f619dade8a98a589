"""The first pass: keep a share's text on disk and count it, since the cut and the `char` vocabulary need all of it."""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from enum import IntEnum, auto
from functools import cached_property
from itertools import groupby
from operator import itemgetter
from pathlib import Path
from typing import IO, Any, NamedTuple

from tokui.core.errors import TokuiError
from tokui.corpus.documents import Document, Sourced, utf8
from tokui.corpus.options import ReadOptions
from tokui.corpus.report import Report
from tokui.corpus.spool import END
from tokui.tasks.prepare.chats import Templating
from tokui.tasks.prepare.layouts import LAYOUTS
from tokui.tasks.prepare.options import PrepareOptions
from tokui.tasks.prepare.passages import Passages
from tokui.tokenizer.chat.losses import Losses
from tokui.tokenizer.chunking import PART
from tokui.tokenizer.definition import usual_roles
from tokui.tokenizer.value import Tokenizer

TEXT = "text"


class Content(IntEnum):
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
class Section:
    """About `PART` characters of one source, or one longer document."""

    source: int
    content: Content
    start: int
    end: int
    characters: int = 0
    documents: int = 0


class Kept(NamedTuple):
    """What a share's text holds, in what JSON can store. Places count from the share's start."""

    sections: list[list[int]]
    breaks: list[int]
    """Where in the stream of plain text another document starts."""
    distinct: str
    chats: int
    losses: dict[str, int]
    report: dict[str, Any]


def end_of_record(tokenizer: Tokenizer | None) -> str:
    """A newline for `char`, and for a tokenizer that names no end."""
    roles = {**usual_roles([token.content for token in tokenizer.added]), **tokenizer.roles} if tokenizer else {}
    return roles.get("eos_token") or roles.get("sep_token") or "\n"


def _plain_file_of(document: Document) -> str | None:
    return document.file if document.record is None else None


@dataclass(frozen=True)
class Gathering:
    """What every share needs."""

    tokenizer: Tokenizer | None
    """Without one, the distinct characters are collected."""
    reading: ReadOptions
    options: PrepareOptions

    @cached_property
    def templating(self) -> Templating | None:
        tokenizer = self.tokenizer
        return Templating(tokenizer, self.reading.field) if tokenizer and tokenizer.chat_template else None

    @property
    def in_passages(self) -> bool:
        """Otherwise plain text is one stream."""
        return self.options.shuffle or self.reading.upsample


class _Keeper:
    def __init__(self, gathering: Gathering, file: IO[bytes], report: Report) -> None:
        self._gathering, self._file, self._report = gathering, file, report
        self._ending = end_of_record(gathering.tokenizer)
        self._sections: list[Section] = []
        self._breaks: list[int] = []
        self._distinct: set[str] = set()
        self._seen_ascii = b""
        self._source = self._size = self._chats = 0
        self._losses = Losses()

    def _texts(self, document: Document) -> list[str]:
        templating = self._gathering.templating
        try:
            chats = templating.texts(document.record, self._losses) if templating else []
        except TokuiError as error:
            self._report.refuse_record(str(error))
            return []
        self._chats += len(chats)
        return chats or [document.text]

    def _ended(self, text: str) -> str:
        """Templates follow their last end token with a newline, and some corpora end records with it already."""
        if self._ending == "\n":
            return text.removesuffix("\n") + "\n"
        return text.rstrip() if text.rstrip().endswith(self._ending) else text + self._ending

    def _note_characters(self, data: bytes) -> None:
        # Deleting the ASCII that is known already is far quicker than making a set of all the text.
        if rest := data.translate(None, self._seen_ascii):
            new = set(rest.decode()) - self._distinct
            self._distinct |= new
            self._seen_ascii += "".join(filter(str.isascii, new)).encode()

    def _is_closed(self, section: Section) -> bool:
        return section.characters >= PART or section.source != self._source

    def _keep(self, content: Content, data: bytes, characters: int) -> None:
        section = self._sections[-1] if self._sections else None
        if section is None or section.content is not content or self._is_closed(section):
            section = Section(self._source, content, self._size, self._size)
            self._sections.append(section)
        self._size += self._file.write(data if content is Content.PLAIN else data + END)
        section.end = self._size
        section.characters += characters
        section.documents += 1
        if self._gathering.tokenizer is None:
            self._note_characters(data)

    def _add_records(self, documents: Iterable[Document]) -> None:
        for document in documents:
            for text in map(self._ended, self._texts(document)):
                self._keep(Content.LONG_RECORD if len(text) > PART else Content.RECORDS, utf8(text), len(text))
                self._report.records += 1

    def _cut_file(self, documents: Iterable[Document], passages: Passages) -> Iterator[bytes]:
        keeps_files_whole = self._gathering.reading.document == "file"
        for document in documents:
            yield from [document.data] if keeps_files_whole else passages.add(document.data)
        yield from passages.end_file()

    def _add_plain(self, documents: Iterable[Document], passages: Passages) -> None:
        if self._gathering.in_passages:
            for passage in self._cut_file(documents, passages):
                characters = len(passage.decode())
                self._keep(Content.LONG_PASSAGE if characters > PART else Content.PASSAGES, passage, characters)
            return
        if LAYOUTS[self._gathering.options.layout].keeps_documents and not self._report.goes_on:
            self._breaks.append(self._size)
        for document in documents:
            self._keep(Content.PLAIN, document.data, len(document.text))

    def add(self, source: int, documents: Iterable[Document], passages: Passages) -> None:
        self._source = source
        for file, own in groupby(documents, _plain_file_of):
            if file is None:
                self._add_records(own)
            else:
                self._add_plain(own, passages)

    def kept(self) -> Kept:
        sections = [
            [own.source, own.content, own.start, own.end, own.characters, own.documents] for own in self._sections
        ]
        losses = {piece.value: characters for piece, characters in self._losses.items()}
        return Kept(sections, self._breaks, "".join(self._distinct), self._chats, losses, self._report.stored())


def gather(gathering: Gathering, documents: Iterable[Sourced], report: Report, bytes_before: int, folder: Path) -> Kept:
    """`bytes_before` is how much of their source came in earlier shares."""
    with (folder / TEXT).open("wb", 1 << 20) as file:
        keeper = _Keeper(gathering, file, report)
        for source, sourced in groupby(documents, itemgetter(0)):
            keeper.add(source, map(itemgetter(1), sourced), Passages(bytes_before))
    return keeper.kept()
