"""A text is a file, a record or a row of ids, as one tokenizer cuts it. It gives the tokens of any range of itself.

Offsets are in bytes of UTF-8, or in tokens where there are only ids.
"""

import re
from abc import ABC, abstractmethod
from collections.abc import Callable, Iterator, Sequence
from enum import Enum, auto
from functools import cached_property
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from tokui.core.progress import Monitor
from tokui.core.text import CONTINUATION_BYTES, is_partial
from tokui.tasks.view.window import Read, Windows, character_start, encodable
from tokui.tokenizer.chat_template.preview import ChatPreview
from tokui.tokenizer.pipeline import WORD_END
from tokui.tokenizer.tokenizer import Tokenizer
from tokui.tokenizer.vocab import Token

Offsets = NDArray[np.int64]
SECTIONS_IN_A_STRETCH = 64  # Whatever goes through a whole text takes this many sections at a time.


class Place(NamedTuple):
    record: int = 0
    """A plain file is one record."""
    offset: int = 0
    nth: int = 0
    """Several tokens can start at one offset, as when a normalizer makes three letters of one sign."""


class Kind(Enum):
    TEXT = auto()
    SPECIAL = auto()
    UNKNOWN = auto()
    CUT = auto()
    """The token has part of a character."""
    CHANGED = auto()
    """The token is other than the text that it stands for."""
    DROPPED = auto()
    """No token stands for this text."""


class PlacedToken(NamedTuple):
    place: Place
    end: int
    id: int | None
    """Text that was dropped has none."""
    data: bytes
    source: bytes
    """It stands for these bytes of the text, within the range that was asked for."""
    kind: Kind
    is_masked: bool = False
    """A model is not trained to predict it."""
    ends_document: bool = False

    @property
    def begins_oddity(self) -> bool:
        """A character that is cut, unknown or changed begins here. Dropping plain spaces is not odd."""
        if self.kind is Kind.CUT:
            return is_partial(self.data.lstrip(CONTINUATION_BYTES))
        return self.kind not in (Kind.TEXT, Kind.SPECIAL) and bool(self.source.strip())


class Text(ABC):
    """A text is read in sections, which start where a line does if one starts near."""

    section_size = 1 << 12
    is_bare_chat = False
    """It is a chat that did not go through a template."""

    def __init__(self, record: int, size: int, tokenizer: Tokenizer) -> None:
        self.record, self.size, self.tokenizer = record, size, tokenizer

    @abstractmethod
    def tokens(self, start: int, end: int, monitor: Monitor) -> list[PlacedToken]:
        """Give the tokens that overlap a range."""

    @abstractmethod
    def data(self, start: int, end: int) -> bytes: ...

    @abstractmethod
    def line_starts(self, start: int, end: int) -> Offsets:
        """Give the offset after each line end within a range."""

    def characters(self, start: int, end: int) -> str:
        """Give the characters that a range touches, whole."""
        first = next(
            (offset for offset in range(start, max(-1, start - 4), -1) if self._aligned(offset) == offset), start
        )
        return self.data(first, self._aligned(end)).decode(errors="replace")

    def starts(self, start: int, end: int, monitor: Monitor) -> Offsets:
        """Give the offset of each token that starts in a range."""
        offsets = (token.place.offset for token in self.tokens(start, end, monitor) if token.id is not None)
        return np.array([offset for offset in offsets if offset >= start], np.int64)

    def may_hold(self, token: int, start: int, end: int, monitor: Monitor) -> bool:
        """A text that can rule a token out of a range quickly does so."""
        return True

    def may_be_odd(self, start: int, end: int) -> bool:
        return True

    @abstractmethod
    def _aligned(self, offset: int) -> int:
        """Move an offset forward, out of any character that it is inside."""

    @property
    def sections(self) -> int:
        return -(-self.size // self.section_size)

    def section_start(self, section: int) -> int:
        start = section * self.section_size
        if start == 0 or start >= self.size:
            return min(start, self.size)
        lines = self.line_starts(start, min(self.size, start + self.section_size))
        return int(lines[0]) if len(lines) else self._aligned(start)

    def section_of(self, offset: int) -> int:
        offset = max(0, min(offset, self.size - 1))
        section = offset // self.section_size
        return section if self.section_start(section) <= offset else section - 1

    def stretches(self, start: int, end: int) -> Iterator[tuple[int, int]]:
        step = SECTIONS_IN_A_STRETCH * self.section_size
        for first in range(start, end, step):
            yield self._aligned(first), self._aligned(min(first + step, end))


def _kind_of(token: Token, source: bytes) -> Kind:
    """The space that starts a word, and the mark that ends one, change nothing."""
    if token.kind != "text":
        return Kind.SPECIAL if token.kind == "special" else Kind.UNKNOWN
    if token.data == source:
        return Kind.CUT if not source.isascii() and is_partial(source) else Kind.TEXT
    is_same = token.data.removesuffix(WORD_END.encode()).strip(b" ") == source.strip(b" ")
    return Kind.TEXT if is_same else Kind.CHANGED


def _character_offsets(data: bytes) -> list[int]:
    if data.isascii():
        return list(range(len(data) + 1))
    codes = np.frombuffer(data.decode(errors="surrogateescape").encode("utf-32-le", "surrogatepass"), "<u4")
    lengths = 1 + np.searchsorted([0x80, 0x800, 0x10000], codes, "right")
    lengths[(codes >= 0xDC80) & (codes < 0xDD00)] = 1
    return [0, *np.cumsum(lengths).tolist()]


class _Span(NamedTuple):
    start: int
    end: int
    number: int | None
    """This says which token has these bytes, if any has."""


def _spans(data: bytes, tokens: Sequence[Token]) -> Iterator[_Span]:
    """Share the bytes out among the tokens.

    A token's own bytes come before its offsets, which cannot point inside a character, and may leave out its space.
    """
    offsets, done = _character_offsets(data), 0
    for number, token in enumerate(tokens):
        start, end = offsets[token.start], offsets[token.end]
        is_due = done + len(token.data) >= start and (done < end or start == end)
        if is_due and data.startswith(token.data, done):
            start, end = done, done + len(token.data)
        elif start > done:
            yield _Span(done, start, None)
        if number + 1 < len(tokens) and data[start:end] != token.data:  # NFC's offsets leave out the marks it joins.
            end += len(re.split(rb"\s", data[end : offsets[tokens[number + 1].start]], maxsplit=1)[0])
        start = max(start, done)
        done = max(start, end)
        yield _Span(start, done, number)
    if done < len(data):
        yield _Span(done, len(data), None)


class PlainText(Text):
    def __init__(self, record: int, size: int, tokenizer: Tokenizer, read: Read) -> None:
        super().__init__(record, size, tokenizer)
        self._read, self._windows = read, Windows(read, tokenizer)

    def _aligned(self, offset: int) -> int:
        return character_start(self._read, offset)

    def data(self, start: int, end: int) -> bytes:
        return self._read(start, end)

    def line_starts(self, start: int, end: int) -> Offsets:
        return np.flatnonzero(np.frombuffer(self._read(start, end), np.uint8) == ord("\n")) + start + 1

    def tokens(self, start: int, end: int, monitor: Monitor) -> list[PlacedToken]:
        first, last = self._windows.around(start, end, self.size, monitor)
        data = self._read(first, last)
        return self._placed(data, first, self.tokenizer.tokenize(encodable(data)), range(start, end))

    def _placed(
        self, data: bytes, base: int, tokens: Sequence[Token], wanted: range, learned: Sequence[bool] = ()
    ) -> list[PlacedToken]:
        """`data` starts at the offset `base`. A token without bytes may stand at the very end of the text."""
        low, high = wanted.start - base, wanted.stop - base + (wanted.stop >= self.size)
        placed: list[PlacedToken] = []
        for start, end, number in _spans(data, tokens):
            if start >= high:
                break
            if start < low and end <= low:
                continue
            start = max(start, low) if number is None else start
            is_twin = bool(placed) and placed[-1].place.offset == base + start
            place = Place(self.record, base + start, placed[-1].place.nth + 1 if is_twin else 0)
            own = data[max(start, low) : min(end, high)]
            if number is None:
                placed.append(PlacedToken(place, base + end, None, b"", own, Kind.DROPPED))
            else:
                token, is_masked = tokens[number], bool(learned) and not learned[number]
                kind = _kind_of(token, data[start:end])
                placed.append(PlacedToken(place, base + end, token.id, token.data, own, kind, is_masked))
        return placed

    def _keeps_bytes(self, text: str) -> bool:
        pipeline = self.tokenizer.pipeline
        return pipeline.is_byte_level and pipeline.normalizing()(text) == text

    def _ids_around(self, start: int, end: int, monitor: Monitor) -> tuple[int, bytes, Offsets]:
        first, last = self._windows.around(start, end, self.size, monitor)
        data = self._read(first, last)
        return first, data, np.asarray(self.tokenizer.encode_many([encodable(data)])[0], np.int64)

    def starts(self, start: int, end: int, monitor: Monitor) -> Offsets:
        """Where the tokens' bytes join to the text, their lengths give the offsets, and far faster."""
        if self.tokenizer.pipeline.may_keep_bytes:
            first, data, ids = self._ids_around(start, end, monitor)
            if (starts := self.tokenizer.byte_table.byte_starts(ids, data)) is not None:
                starts += first
                return starts[starts.searchsorted(start) : starts.searchsorted(end)].astype(np.int64, copy=False)
        return super().starts(start, end, monitor)

    def may_hold(self, token: int, start: int, end: int, monitor: Monitor) -> bool:
        return token in self._ids_around(start, end, monitor)[2]

    def may_be_odd(self, start: int, end: int) -> bool:
        data = self._read(start, end)
        return not (data.isascii() and self._keeps_bytes(data.decode()))


class ChatText(PlainText):
    """A chat has gone through the template, and all but the assistant's part is masked."""

    def __init__(self, record: int, tokenizer: Tokenizer, chats: Sequence[ChatPreview]) -> None:
        self._chats, self._data = chats, "".join(chat.text for chat in chats).encode()
        data = self._data
        super().__init__(record, len(data), tokenizer, lambda start, end: data[start:end])

    @cached_property
    def _all(self) -> list[PlacedToken]:
        tokens: list[Token] = []
        before = 0
        for chat in self._chats:
            tokens += [token._replace(start=before + token.start, end=before + token.end) for token in chat.tokens]
            before += len(chat.text)
        for number, token in enumerate(tokens):
            if token.kind == "special":  # It may have been encoded under an alias.
                tokens[number] = token._replace(data=self.tokenizer.vocabulary.data(token.id))
        learned = [is_learned for chat in self._chats for is_learned in chat.is_assistant]
        return self._placed(self._data, 0, tokens, range(self.size), learned)

    def tokens(self, start: int, end: int, monitor: Monitor) -> list[PlacedToken]:
        found = []
        for token in self._all:
            offset = token.place.offset
            if (offset < end or end >= self.size) and (offset >= start or token.end > start):
                found.append(token._replace(source=self._data[max(offset, start) : min(token.end, end)]))
        return found

    def starts(self, start: int, end: int, monitor: Monitor) -> Offsets:
        return Text.starts(self, start, end, monitor)

    def may_hold(self, token: int, start: int, end: int, monitor: Monitor) -> bool:
        return True


class IdText(Text):
    """Prepared data has only ids. A line of it ends with a token that holds a line end, or that ends a document."""

    section_size = 1 << 10

    def __init__(
        self,
        record: int,
        size: int,
        tokenizer: Tokenizer,
        read: Callable[[int, int], Sequence[int]],
        masked: Sequence[bool] = (),
    ) -> None:
        super().__init__(record, size, tokenizer)
        self._read, self._masked = read, masked
        self._last_id = tokenizer.id_of(tokenizer.end_token) if tokenizer.end_token else None

    def _data(self, token: int) -> bytes:
        """WordPiece keeps no spaces, so one is put before each word."""
        data, listed = self.tokenizer.token_bytes(token), self.tokenizer.vocabulary.listed
        if data is None:
            return "\ufffd".encode()
        return b" " + data if listed.spelling.prefix and not listed.continues(token) else data

    def _kind(self, token: int, data: bytes) -> Kind:
        if token == self.tokenizer.unknown_id or token not in self.tokenizer.vocabulary:
            return Kind.UNKNOWN
        if self.tokenizer.vocabulary.kind(token) == "special":
            return Kind.SPECIAL
        return Kind.CUT if is_partial(data) else Kind.TEXT

    def tokens(self, start: int, end: int, monitor: Monitor) -> list[PlacedToken]:
        placed = []
        for offset, token in enumerate(self._read(start, end), start):
            place, source, data = Place(self.record, offset), self._data(token), self.tokenizer.token_bytes(token)
            kind, is_masked = self._kind(token, source), bool(self._masked) and self._masked[offset]
            is_last = token == self._last_id
            placed.append(PlacedToken(place, offset + 1, token, data or b"", source, kind, is_masked, is_last))
        return placed

    def _aligned(self, offset: int) -> int:
        ahead = map(self._data, self._read(offset, min(self.size, offset + 16)))
        return offset + next((more for more, data in enumerate(ahead) if data[:1].lstrip(CONTINUATION_BYTES)), 0)

    def data(self, start: int, end: int) -> bytes:
        return b"".join(map(self._data, self._read(start, min(end, self.size))))

    def line_starts(self, start: int, end: int) -> Offsets:
        ids = self._read(start, min(end, self.size))
        ending = [token for token in set(ids) if token == self._last_id or b"\n" in self._data(token)]
        return np.flatnonzero(np.isin(ids, ending)) + start + 1

    def starts(self, start: int, end: int, monitor: Monitor) -> Offsets:
        return np.arange(start, min(end, self.size))

    def may_hold(self, token: int, start: int, end: int, monitor: Monitor) -> bool:
        return token in self._read(start, min(end, self.size))
