"""The `--repeats` filter cuts out the lines and long passages that an earlier document has.

Of all windows of 24 characters, one in eight is chosen by its hash and remembered, with its place in a copy of the text
on disk. Where one comes again, comparing with that copy gives the passage's exact ends.
"""

import re
from array import array
from collections.abc import Iterator
from itertools import accumulate, chain

import numpy as np

from tokui.corpus.filter.dedup.exact import FirstSeen, fingerprint
from tokui.corpus.filter.ngrams import Slices, sliced, stripped_slices
from tokui.corpus.spool import Spool

LEAST_LINE_BYTES, LEAST_PASSAGE = 24, 64
WINDOW, ONE_IN = 24, 8
LONGEST_READ = 1 << 18  # Characters.
_LINE = re.compile(".+")
_Cut = tuple[int, int]


class RepeatDedup:
    def __init__(self) -> None:
        self._lines, self._windows, self._copy = FirstSeen(), FirstSeen(), Spool(hashed=False)

    def _codes(self, start: int, count: int) -> np.ndarray:
        return np.frombuffer(self._copy.read(4 * start, 4 * count), "<u4")

    def _agreement(self, ours: int, theirs: int, most: int, forwards: bool) -> int:
        """Count the characters for which the copy is the same from two places."""
        agreed, size = 0, 256
        while agreed < most:
            size = min(4 * size, most - agreed, LONGEST_READ)
            offset = agreed if forwards else -agreed - size
            differs = self._codes(ours + offset, size) != self._codes(theirs + offset, size)
            if differs.any():
                return agreed + int(differs[:: 1 if forwards else -1].argmax())
            agreed += size
        return agreed

    def _seen_again(self, slices: Slices, starts: list[int]) -> Iterator[tuple[int, int, int]]:
        """For each window that an earlier text has, give its text, its place in the copy, and its first place."""
        hashes, counts = slices.array().ngrams(WINDOW)
        chosen = np.flatnonzero((hashes >> np.uint64(20)) % np.uint64(ONE_IN) == 0)
        rows = np.cumsum(counts).searchsorted(chosen, "right")
        owners = np.array(slices.owners)[rows]
        places = chosen - (np.cumsum(counts) - counts)[rows] + np.array(starts)[owners] + slices.offset
        firsts = self._windows.settle(hashes[chosen], places)
        again = firsts < np.array(starts)[owners]
        return zip(owners[again].tolist(), places[again].tolist(), firsts[again].tolist(), strict=True)

    def _passages(self, texts: list[str], starts: list[int]) -> list[list[_Cut]]:
        cuts: list[list[_Cut]] = [[] for _ in texts]
        reached = 0
        for slices in sliced(texts, WINDOW - 1):
            for owner, place, first in self._seen_again(slices, starts):
                if place + WINDOW > reached:
                    start, end = starts[owner], starts[owner + 1]
                    before = self._agreement(place, first, min(place - start, first), forwards=False)
                    reached = place + self._agreement(place, first, min(end - place, start - first), forwards=True)
                    if reached - place + before >= LEAST_PASSAGE:
                        cuts[owner].append((place - before - start, reached - start))
        return cuts

    def _add_lines(self, texts: list[str], starts: list[int], cuts: list[list[_Cut]]) -> None:
        lines, prints = array("q"), bytearray()
        for owner, text in enumerate(texts):
            for start, end in map(re.Match.span, _LINE.finditer(text)):
                slices = stripped_slices(text, start, end)
                if len((head := next(slices)).encode(errors="replace")) >= LEAST_LINE_BYTES:
                    lines.extend((owner, start, end + 1))
                    prints += fingerprint(chain([head], slices))
        rows = np.array(lines, np.int64).reshape(-1, 3)
        owners = np.array(starts)[rows[:, 0]]
        firsts = self._lines.settle(np.frombuffer(prints, "<u8"), owners)
        for owner, start, end in rows[firsts != owners].tolist():
            cuts[owner].append((start, end))

    def cut(self, texts: list[str]) -> list[tuple[str, list[str]]]:
        """Return what is left of each text, and what was cut from it."""
        starts = list(accumulate(map(len, texts), initial=self._copy.size // 4))
        for slices in sliced(texts):
            self._copy.append(slices.array().codes.tobytes())
        self._copy.finish()
        cuts = self._passages(texts, starts)
        self._add_lines(texts, starts, cuts)
        return [_without(text, found) for text, found in zip(texts, cuts, strict=True)]


def _without(text: str, cuts: list[_Cut]) -> tuple[str, list[str]]:
    kept, cut, place = [], [], 0
    for start, end in sorted(cuts):
        # A passage often starts with the end of the line before, which belongs to that line.
        if text[start : start + 1] == "\n" and text[end - 1 : end] == "\n":
            start += 1
        if end > place:
            kept.append(text[place:start])
            cut.append(text[max(start, place) : end])
            place = end
    return "".join([*kept, text[place:]]), cut
