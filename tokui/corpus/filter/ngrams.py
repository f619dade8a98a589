"""Turn texts into arrays of code points, and hash their character n-grams.

A long text is taken a slice at a time, so that the arrays stay small.
"""

from collections.abc import Iterator
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

_MULTIPLIER = 0x9E3779B97F4A7C15

SLICE = 1 << 17  # Characters.

Hashes = NDArray[np.uint64]


class TextArray:
    """Holds the code points of several texts end to end. None of the texts may be empty."""

    def __init__(self, texts: list[str]) -> None:
        self.texts = texts
        self.codes = np.frombuffer("".join(texts).encode("utf-32-le", "surrogatepass"), "<u4")
        self.lengths = np.fromiter(map(len, texts), np.int64, len(texts))
        self.starts = np.cumsum(self.lengths) - self.lengths

    def counts(self, mask: NDArray[np.bool_]) -> NDArray[np.int64]:
        """Count the marked characters of each text."""
        return np.add.reduceat(mask.view(np.uint8), self.starts, dtype=np.int32).astype(np.int64)

    def ngrams(self, n: int) -> tuple[Hashes, NDArray[np.int64]]:
        """Return the n-grams' hashes, and how many each text has. A text shorter than `n` has none."""
        hashes = np.concatenate((self.codes, np.zeros(n, np.uint32))).astype(np.uint64)
        width = 1
        while width < n:  # Two windows, which may overlap, make a wider one.
            shift = min(width, n - width)
            hashes = hashes[:-shift] * np.uint64(_MULTIPLIER) + hashes[shift:]
            hashes ^= hashes >> np.uint64(29)
            width += shift
        counts = np.maximum(0, self.lengths - n + 1)
        inside = np.repeat(np.tile([True, False], len(counts)), np.stack((counts, self.lengths - counts), 1).ravel())
        return hashes[: len(inside)][inside], counts


class Slices(NamedTuple):
    """Holds several short texts, or one slice of a long text."""

    owners: list[int]
    """Each is from the text at this place among those that were given."""
    texts: list[str]
    offset: int = 0
    is_last: bool = True

    def array(self) -> TextArray:
        return TextArray(self.texts)


def slices_of(text: str, start: int = 0, end: int | None = None, overlap: int = 0) -> Iterator[str]:
    """Each slice runs `overlap` characters into the next. There is always at least one."""
    end = len(text) if end is None else end
    for place in range(start, max(start + 1, end - overlap), SLICE):
        yield text[place : min(end, place + SLICE + overlap)]


def stripped_slices(text: str, start: int = 0, end: int | None = None, overlap: int = 0) -> Iterator[str]:
    """Return the slices of `text[start:end].strip()`, without copying it whole."""
    end = len(text) if end is None else end
    if end - start <= SLICE:
        return iter([text[start:end].strip()])
    while start < end and text[start].isspace():
        head = text[start : min(end, start + SLICE)]
        start += len(head) - len(head.lstrip())
    while start < end and text[end - 1].isspace():
        tail = text[max(start, end - SLICE) : end]
        end -= len(tail) - len(tail.rstrip())
    return slices_of(text, start, end, overlap)


def sliced(texts: list[str], overlap: int = 0) -> Iterator[Slices]:
    """Group the short texts and slice the long ones, keeping their order."""
    short: list[int] = []
    for owner, text in enumerate(texts):
        if len(text) <= SLICE:
            short.append(owner)
            continue
        if short:
            yield Slices(short, [texts[place] for place in short])
            short = []
        for number, part in enumerate(slices_of(text, overlap=overlap)):
            offset = number * SLICE
            yield Slices([owner], [part], offset, is_last=offset + len(part) == len(text))
    if short:
        yield Slices(short, [texts[place] for place in short])


def is_long(text: str) -> bool:
    return len(text) > SLICE
