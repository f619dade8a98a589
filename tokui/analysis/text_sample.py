"""A sample of a corpus of any length, for the measures that cannot go through all of it."""

import heapq
import random
from collections.abc import Iterable

SAMPLE_CHARACTERS, EXCERPT = 1_000_000, 5000


class TextSample:
    """Keep excerpts from all over a stream of texts, in bounded memory. The same texts give the same sample."""

    def __init__(self) -> None:
        self._draw, self._size, self._count, self._cutoff = random.Random(0).random, 0, 0, 0.0
        self._kept: list[tuple[float, int, str]] = []

    def add(self, texts: Iterable[str]) -> None:
        for text in texts:
            for start in range(0, len(text), EXCERPT):
                if (key := self._draw()) > self._cutoff:
                    self._count += 1
                    excerpt = text[start : start + EXCERPT]
                    heapq.heappush(self._kept, (key, self._count, excerpt))
                    self._size += len(excerpt)
                    while self._size > SAMPLE_CHARACTERS:
                        self._cutoff, _, dropped = heapq.heappop(self._kept)
                        self._size -= len(dropped)

    def split(self) -> tuple[list[str], list[str]]:
        """Return the first nine tenths of the characters, and the rest."""
        fitted, scored, room = [], [], self._size * 9 // 10
        for _, _, text in sorted(self._kept, key=lambda entry: entry[1]):
            fitted.append(text[:room])
            scored.append(text[room:])
            room = max(0, room - len(text))
        return list(filter(None, fitted)), list(filter(None, scored))
