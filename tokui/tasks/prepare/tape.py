"""The tape is the corpus's text between reading and tokenizing: a file for each shard, read as one run of bytes.

A text lies there as UTF-8. A chat or a completion is a row of runs, each after a byte that no UTF-8 holds.
"""

import re
from bisect import bisect_left, bisect_right
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from enum import IntEnum, auto
from typing import NamedTuple

from tokui.corpus.documents import utf8
from tokui.tokenizer.control_tokens import TextRun

TEMPLATED, UNTEMPLATED, COMPLETION = b"\xfc", b"\xfd", b"\xfe"
"""A document that is a row of runs starts with one of these."""
STRUCTURED = (TEMPLATED, UNTEMPLATED, COMPLETION)
_RUN, _CONTROL, _LEARNED = 0xF8, 1, 2
_RUNS = re.compile(rb"([\xf8-\xfb])([^\xf8-\xfb]*)")


class Content(IntEnum):
    RECORDS = auto()
    """END follows each record."""
    FILES = auto()
    """These are short files or passages of plain text, and END follows each."""
    LONG_RECORD = auto()
    LONG_FILE = auto()
    """A long file may go on in the next section."""

    @property
    def is_plain(self) -> bool:
        return self in (Content.FILES, Content.LONG_FILE)

    @property
    def is_long(self) -> bool:
        return self in (Content.LONG_RECORD, Content.LONG_FILE)


@dataclass(slots=True)
class Section:
    """A section of the tape holds short documents of one source, or a long one, or a part of a long one."""

    source: int
    content: Content
    start: int
    end: int
    characters: int = 0
    documents: int = 0
    """This many documents begin in it."""
    file: int = 0
    """This number tells the first few files of a source apart."""
    is_val: bool = False
    """It is from a dataset's own validation split."""


class Stretch(NamedTuple):
    """A stretch is a section or a part of one, which is all for train or all for val."""

    is_val: bool
    source: int
    content: Content
    start: int
    end: int
    opens: bool = True
    closes: bool = True
    """`opens` says that a document begins at its start, and `closes` that one ends at its end."""


def packed(kind: bytes, runs: Iterable[TextRun]) -> bytes:
    marked = (bytes([_RUN + _CONTROL * run.is_control + _LEARNED * run.is_learned]) + utf8(run.text) for run in runs)
    return kind + b"".join(marked)


def unpacked(data: bytes) -> list[TextRun]:
    return [
        TextRun(text.decode(), bool(mark[0] & _CONTROL), bool(mark[0] & _LEARNED)) for mark, text in _RUNS.findall(data)
    ]


def read_range(path: str, start: int, size: int) -> bytes:
    with open(path, "rb") as file:
        file.seek(start)
        return file.read(size)


class Tape(NamedTuple):
    paths: Sequence[str]
    starts: Sequence[int]
    """Each file starts at one of these places, and the last is where they all end."""

    def around(self, start: int, end: int) -> "Tape":
        """Return a tape with only the files that this range needs, at the same places."""
        first, last = bisect_right(self.starts, start) - 1, bisect_left(self.starts, end)
        return Tape(self.paths[first:last], self.starts[first : last + 1])

    def read(self, start: int, end: int) -> bytes:
        paths, starts = self.around(start, end)
        parts = []
        for path, first in zip(paths, starts, strict=False):
            skipped = max(0, start - first)
            parts.append(read_range(path, skipped, end - first - skipped))
        return b"".join(parts)
