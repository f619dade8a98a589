"""A long text is worked on a slice at a time, since its arrays and copies would take many times its size."""

from collections.abc import Iterator
from typing import NamedTuple

from tokui.corpus.cleaning.ngrams import Batch

SLICE = 1 << 17  # Characters.


class Slices(NamedTuple):
    """Short texts, or one slice of a long text."""

    owners: list[int]
    """The place of each one's text among those that were given."""
    texts: list[str]
    offset: int = 0
    is_last: bool = True

    def batch(self) -> Batch:
        return Batch(self.texts)


def slices_of(text: str, start: int = 0, end: int | None = None, overlap: int = 0) -> Iterator[str]:
    """Each runs `overlap` characters into the next. There is always one."""
    end = len(text) if end is None else end
    for place in range(start, max(start + 1, end - overlap), SLICE):
        yield text[place : min(end, place + SLICE + overlap)]


def stripped_slices(text: str, start: int = 0, end: int | None = None, overlap: int = 0) -> Iterator[str]:
    """Those of `text[start:end].strip()`."""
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
    """In the order of the texts."""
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
