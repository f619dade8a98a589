"""The first pass: keep the text on disk and count it, since the cut and the `char` vocabulary need all of it."""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from enum import Enum, auto
from typing import NamedTuple

from tokui.core.errors import TokuiError
from tokui.core.messages import tr
from tokui.corpus.documents import Document, utf8
from tokui.corpus.report import Report
from tokui.corpus.spool import END, Spool
from tokui.tasks.prepare.chats import Templating
from tokui.tokenizer.chunking import PART
from tokui.tokenizer.definition import usual_roles
from tokui.tokenizer.value import Tokenizer


class Content(Enum):
    PLAIN = auto()
    """Text that goes on in the next section, if that is plain too."""
    RECORDS = auto()
    """Short records, with END after each."""
    LONG_RECORD = auto()


@dataclass(slots=True)
class _Section:
    """About `PART` characters of the spool, or one longer document."""

    content: Content
    start: int
    end: int
    characters: int = 0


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


class Gathered:
    def __init__(self, tokenizer: Tokenizer | None, field: str | None) -> None:
        """Without a tokenizer, it collects the distinct characters."""
        self._tokenizer = tokenizer
        self._sections: list[_Section] = []
        self._seen_ascii = b""
        self.spool = Spool(hashed=False)
        self.ending = end_of_record(tokenizer)
        self.distinct: set[str] = set()
        self.characters = self.records = 0
        self.templating = Templating(tokenizer, field) if tokenizer and tokenizer.chat_template else None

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

    def _keep(self, content: Content, data: bytes, characters: int) -> None:
        section = self._sections[-1] if self._sections else None
        if section is None or section.content is not content or section.characters >= PART:
            section = _Section(content, self.spool.size, self.spool.size)
            self._sections.append(section)
        self.spool.append(data if content is Content.PLAIN else data + END)
        section.end = self.spool.size
        section.characters += characters
        self.characters += characters
        if self._tokenizer is None:
            self._note_characters(data)

    def add(self, documents: Iterable[Document], report: Report) -> None:
        for document in documents:
            if document.record is None:
                self._keep(Content.PLAIN, document.data, len(document.text))
                continue
            for text in map(self._ended, self._texts(document, report)):
                self._keep(Content.LONG_RECORD if len(text) > PART else Content.RECORDS, utf8(text), len(text))
                self.records += 1
        self.spool.finish()
        if not self.characters:
            raise TokuiError(" ".join([tr("No record could be prepared."), *report.warnings[:1]]))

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
