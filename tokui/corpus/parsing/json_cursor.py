"""Step through JSON of any size. Python's parser takes one value at a time, and this finds where each starts."""

import json
import re
from collections.abc import Iterator
from typing import IO, Any

from tokui.core.messages import tr
from tokui.corpus.parsing import lines
from tokui.corpus.parsing.records import NoCorpus, Records, undecodable

DECODER = json.JSONDecoder(strict=False)
LONG = object()
"""Stands in for a list or an object that is better taken apart than held whole."""
LONG_CHARACTERS = 1 << 20
_BETWEEN_VALUES = re.compile(r"[\s,\ufeff]*")
_LONGEST_WORD = 16  # A literal or an escape that the end of a buffer cuts starts within this many characters of it.


def _is_cut(buffer: str, fault: int) -> bool:
    """Only a fault near the end of the buffer, or a string that stays open, can be cured by reading on."""
    if len(buffer) - fault < _LONGEST_WORD:
        return True
    if buffer[fault] != '"':
        return False
    try:
        DECODER.raw_decode(buffer, fault)
    except json.JSONDecodeError as error:
        return error.pos == fault
    return False


class Cursor:
    def __init__(self, name: str, text: IO[str], encoding: str) -> None:
        self.name, self._text, self._encoding = name, text, encoding
        self._buffer, self._place, self._dropped = "", 0, 0
        self.line = 1

    @property
    def offset(self) -> int:
        return self._dropped + self._place

    def _read_on(self) -> bool:
        if more := self._text.read(max(lines.BLOCK, len(self._buffer) - self._place)):
            self._dropped += self._place
            self._buffer, self._place = self._buffer[self._place :] + more, 0
        return bool(more)

    def _move_to(self, place: int) -> None:
        self.line += self._buffer.count("\n", self._place, place)
        self._place = place

    def _invalid(self, fault: int, is_cut: bool) -> NoCorpus:
        where = {"name": self.name, "line": self.line + self._buffer.count("\n", self._place, fault)}
        rest = self._buffer[fault:].rstrip()
        if is_cut and (rest.startswith('"') or not rest.endswith(("}", "]"))):
            return NoCorpus(tr("{name}, line {line} is not valid JSON: the file is cut short. Mend it there.", **where))
        return NoCorpus(tr("{name}, line {line} is not valid JSON. Mend it there.", **where))

    def mark(self) -> str:
        """Go to the next value or bracket, and give its first character. It is empty at the end of the file."""
        while True:
            self._move_to(_BETWEEN_VALUES.match(self._buffer, self._place).end())  # type: ignore[union-attr]
            if self._place < len(self._buffer) or not self._read_on():
                return self._buffer[self._place : self._place + 1]

    def value(self, may_be_long: bool = False) -> Any:
        """The one at the mark. After LONG, the cursor still stands before it."""
        while True:
            buffer, place, fault = self._buffer, self._place, None
            try:
                value, end = DECODER.raw_decode(buffer, place)
            except RecursionError:
                raise NoCorpus(
                    tr("{name}, line {line} is nested too deeply.", name=self.name, line=self.line)
                ) from None
            except ValueError as error:  # A number with too many digits has no `pos`.
                fault, end = getattr(error, "pos", len(buffer)), len(buffer)
            if end - place > lines.MAX_RECORD:
                raise lines.too_large(self.name)
            is_cut = len(buffer) - end < _LONGEST_WORD if fault is None else _is_cut(buffer, fault)
            if may_be_long and end - place >= LONG_CHARACTERS and buffer[place] in "[{":
                return LONG
            if is_cut and self._read_on():
                continue
            if fault is not None:
                raise self._invalid(fault, is_cut)
            self._move_to(end)
            text = buffer[place:end]
            return value if lines.undecoded_at(text) is None else undecodable(self._encoding, text)

    def first_inside(self) -> Any:
        """The first item or key of a LONG value, or LONG again. The cursor stays."""
        start = _BETWEEN_VALUES.match(self._buffer, self._place + 1).end()  # type: ignore[union-attr]
        try:
            return DECODER.raw_decode(self._buffer[start : start + LONG_CHARACTERS // 2])[0]
        except (ValueError, RecursionError):
            return LONG

    def _inside(self, closing: str) -> Iterator[None]:
        self._place += 1
        while self.mark() != closing:
            yield
        self._place += 1

    def items(self) -> Records:
        """Those of the list at the mark."""
        for _ in self._inside("]"):
            yield self.line, self.value()

    def members(self) -> Iterator[str]:
        """The keys of the object at the mark. The caller takes each one's value before it asks for the next."""
        for _ in self._inside("}"):
            key = self.value()
            if not isinstance(key, str) or self.mark() != ":":
                raise self._invalid(self._place, is_cut=not self.mark())
            self._place += 1
            self.mark()
            yield key
