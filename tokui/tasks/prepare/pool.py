"""Encoded documents on disk, numbered in the corpus's order, until they are split and put in another order."""

from collections.abc import Iterable, Iterator
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from tokui.corpus.spool import Spool

Numbers = NDArray[np.int64]
BLOCK = 1 << 20  # Bytes of ids.


class Documents(NamedTuple):
    """Their ids end to end, as a file holds them."""

    ids: bytes
    lengths: Numbers
    """In tokens."""
    goes_on: bool = False
    """The first of them is more of the last one before."""

    def picked(self, places: NDArray[np.intp]) -> "Documents":
        width = len(self.ids) // max(1, int(self.lengths.sum()))
        lengths = self.lengths[places]
        ends = np.cumsum(self.lengths)[places] * width
        ranges = zip((ends - lengths * width).tolist(), ends.tolist(), strict=True)
        return Documents(b"".join([self.ids[start:end] for start, end in ranges]), lengths)


def joined(parts: list[Documents]) -> Documents:
    lengths = np.concatenate([part.lengths for part in parts])
    begins = np.concatenate([np.arange(len(part.lengths)) >= part.goes_on for part in parts])
    return Documents(b"".join(part.ids for part in parts), np.add.reduceat(lengths, np.flatnonzero(begins)))


class Block(NamedTuple):
    """Some whole documents of one source."""

    source: int
    first: int
    documents: int
    tokens: int
    start: int
    """Where their lengths lie in the spool. Their ids follow."""
    size: int
    """Of the ids, in bytes."""

    @property
    def numbers(self) -> Numbers:
        return np.arange(self.first, self.first + self.documents, dtype=np.int64)


def _grouped(encoded: Iterable[tuple[int, Documents]]) -> Iterator[tuple[int, Documents]]:
    parts: list[Documents] = []
    current = size = 0
    for source, documents in encoded:
        if parts and not documents.goes_on and (source != current or size >= BLOCK):
            yield current, joined(parts)
            parts, size = [], 0
        parts.append(documents)
        current, size = source, size + len(documents.ids)
    if parts:
        yield current, joined(parts)


class Pool:
    """Memory holds nothing for a single document."""

    def __init__(self, encoded: Iterable[tuple[int, Documents]], sources: int) -> None:
        self._spool = Spool(hashed=False)
        self.by_source: list[list[Block]] = [[] for _ in range(sources)]
        first = 0
        for source, (ids, lengths, _) in _grouped(encoded):
            block = Block(source, first, len(lengths), int(lengths.sum()), self._spool.size, len(ids))
            self.by_source[source].append(block)
            self._spool.append(lengths.tobytes())
            self._spool.append(ids)
            first += block.documents
        self._spool.finish()

    def lengths(self, block: Block) -> Numbers:
        return np.frombuffer(self._spool.read(block.start, 8 * block.documents), np.int64)

    def read(self, block: Block) -> Documents:
        return Documents(self._spool.read(block.start + 8 * block.documents, block.size), self.lengths(block))
