"""Blocks hold the encoded documents on disk, numbered in the corpus's order, until they are written out."""

from collections.abc import Iterable, Iterator
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from tokui.tasks.prepare.tape import read_range

Numbers = NDArray[np.int64]
BLOCK = 1 << 20  # Bytes of ids.


class EncodedDocuments(NamedTuple):
    """Holds the ids of several documents end to end, as a file does."""

    ids: bytes
    lengths: Numbers
    """The lengths are in tokens."""
    goes_on: bool = False
    """The first document continues the last one before."""

    def picked(self, places: NDArray[np.intp]) -> "EncodedDocuments":
        width = len(self.ids) // max(1, int(self.lengths.sum()))
        lengths = self.lengths[places]
        ends = np.cumsum(self.lengths)[places] * width
        ranges = zip((ends - lengths * width).tolist(), ends.tolist(), strict=True)
        return EncodedDocuments(b"".join([self.ids[start:end] for start, end in ranges]), lengths)


def joined(parts: list[EncodedDocuments]) -> EncodedDocuments:
    lengths = np.concatenate([part.lengths for part in parts])
    begins = np.concatenate([np.arange(len(part.lengths)) >= part.goes_on for part in parts])
    begins[0] = True
    ids = b"".join(part.ids for part in parts)
    return EncodedDocuments(ids, np.add.reduceat(lengths, np.flatnonzero(begins)), parts[0].goes_on)


class Block(NamedTuple):
    """A block has documents of one source. Only unshuffled plain text goes on from one block to the next."""

    path: str
    first: int
    source: int
    documents: int
    tokens: int
    start: int
    """The documents' lengths start here in the file, and their ids follow."""
    size: int
    """The ids take this many bytes."""
    goes_on: bool

    @property
    def numbers(self) -> Numbers:
        return np.arange(self.first, self.first + self.documents, dtype=np.int64)

    def lengths(self) -> Numbers:
        return np.frombuffer(read_range(self.path, self.start, 8 * self.documents), np.int64)

    def read(self) -> EncodedDocuments:
        return EncodedDocuments(
            read_range(self.path, self.start + 8 * self.documents, self.size), self.lengths(), self.goes_on
        )


def _grouped(
    encoded: Iterable[tuple[int, EncodedDocuments]], keeps_whole: bool
) -> Iterator[tuple[int, EncodedDocuments]]:
    parts: list[EncodedDocuments] = []
    current = size = 0
    for source, documents in encoded:
        if parts and not (keeps_whole and documents.goes_on) and (source != current or size >= BLOCK):
            yield current, joined(parts)
            parts, size = [], 0
        parts.append(documents)
        current, size = source, size + len(documents.ids)
    if parts:
        yield current, joined(parts)


def write_blocks(
    path: Path, encoded: Iterable[tuple[int, EncodedDocuments]], *, keeps_whole: bool
) -> list[tuple[Any, ...]]:
    """Return the fields of each `Block` from `source` on."""
    rows = []
    with path.open("wb") as file:
        for source, (ids, lengths, goes_on) in _grouped(encoded, keeps_whole):
            rows.append((source, len(lengths), int(lengths.sum()), file.tell(), len(ids), goes_on))
            file.write(lengths.tobytes())
            file.write(ids)
    return rows
