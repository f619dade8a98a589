"""The first pass: keep the text on disk and count it, since the cut and the `char` vocabulary need all of it."""

from collections.abc import Iterable, Iterator
from typing import NamedTuple

from tokui.core.errors import TokuiError
from tokui.core.messages import tr
from tokui.corpus.documents import Document, utf8
from tokui.corpus.parsing.chats import chats_in
from tokui.corpus.report import Report
from tokui.corpus.spool import END, Spool
from tokui.tokenizer.value import Tokenizer

_RECORD, _PLAIN = b"R", b"T"


class Stretch(NamedTuple):
    is_val: bool
    is_record: bool
    text: str


def end_of_record(tokenizer: Tokenizer | None) -> str:
    """A newline for `char`, and for a tokenizer that names no end."""
    roles = tokenizer.roles if tokenizer else {}
    return next((text for role in ("eos_token", "sep_token") if (text := roles.get(role))), "\n")


class Gathered:
    def __init__(self, tokenizer: Tokenizer | None) -> None:
        """Without an tokenizer, it collects the distinct characters."""
        self._tokenizer, self._spool, self.ending = tokenizer, Spool(hashed=False), end_of_record(tokenizer)
        self._seen_ascii = b""
        self.distinct: set[str] = set()
        self.characters = self.records = self.chats = 0

    def _texts(self, document: Document, report: Report) -> list[str]:
        if self._tokenizer and self._tokenizer.chat_template and (chats := chats_in(document.record)):
            from tokui.tokenizer.chat import render_chat

            try:
                texts = [render_chat(self._tokenizer, chat) for chat in chats]
            except TokuiError as error:
                number = self.records + report.skipped + 1
                report.skip_record(tr("Record {number}: skipped. {problem}", number=number, problem=error))
                return []
            self.chats += len(texts)
            return texts
        return [document.text]

    def _ended(self, text: str) -> str:
        """Templates follow their last end token with a newline, and some corpora end records with it already."""
        if self.ending == "\n":
            return text.removesuffix("\n") + "\n"
        return text.rstrip() if text.rstrip().endswith(self.ending) else text + self.ending

    def _keep(self, kind: bytes, text: str, data: bytes) -> None:
        self._spool.append(kind + data + END)
        self.characters += len(text)
        # Deleting the ASCII that is known already is far quicker than making a set of all the text.
        if self._tokenizer is None and (rest := data.translate(None, self._seen_ascii)):
            new = set(rest.decode()) - self.distinct
            self.distinct |= new
            self._seen_ascii += "".join(filter(str.isascii, new)).encode()

    def add(self, documents: Iterable[Document], report: Report) -> None:
        for document in documents:
            if document.record is None:
                self._keep(_PLAIN, document.text, document.data)
            else:
                for text in map(self._ended, self._texts(document, report)):
                    self._keep(_RECORD, text, utf8(text))
                    self.records += 1
        self._spool.finish()
        if not self.characters:
            raise TokuiError(" ".join(["No record could be prepared.", *report.warnings[:1]]))

    def stretches(self, val_fraction: float) -> Iterator[Stretch]:
        """Plain text is cut at the exact character. A record goes to the side that holds its middle."""
        cut, start = int(self.characters * (1 - val_fraction)), 0
        for chunk in self._spool.chunks(1 << 19):
            for entry in chunk.split(END)[:-1]:
                text = entry[1:].decode()
                if entry[:1] == _RECORD:
                    is_last = start + len(text) == self.characters
                    is_val = start > 0 and val_fraction > 0 and (is_last or 2 * start + len(text) >= 2 * cut)
                    yield Stretch(is_val, True, text)
                else:
                    halves = text[: max(0, cut - start)], text[max(0, cut - start) :]
                    yield from (Stretch(bool(side), False, half) for side, half in enumerate(halves) if half)
                start += len(text)
