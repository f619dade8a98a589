"""Find the best pairs without looking at all of them.

A heap holds every pair that ranks above a threshold. Counts only fall while merging, so an entry is
corrected when it surfaces. When the heap runs dry, one pass over the table lowers the threshold.
"""

import heapq
from collections.abc import Callable

import numpy as np

from tokui.training.bpe import packing
from tokui.training.bpe.engine import Engine
from tokui.training.bpe.pairs import Ints

BAND = 2048
_LAST_TIE = np.iinfo(np.int64).max
Entry = tuple[int, int, int]
"""Minus the count, the tie-break key, and the row: the least entry is the best pair."""


class Ranking:
    def __init__(self, engine: Engine, shortest_first: bool, allows: Callable[[int], bool]) -> None:
        self._engine, self._table = engine, engine.table
        self._shortest_first, self.allows = shortest_first, allows
        self._bound = int(self._table.counts[: self._table.size].max(initial=1))
        self._refused = np.zeros(0, bool)
        """By row. Under --script most pairs are, and asking again after each undo would be slow."""
        self.reset()

    def forget_refusals(self) -> None:
        """Call after a pair has become allowed."""
        self._refused = np.zeros(0, bool)
        self.reset()

    def reset(self) -> None:
        """Call after counts have risen."""
        self._refused = self._refused[: self._table.size]
        self._heap: list[Entry] = []
        self.forget_best()
        self._floor, self._floor_tie = int(np.iinfo(self._table.counts.dtype).max), -1

    def forget_best(self) -> None:
        """Call after a pair has been ruled out."""
        self._best: list[int] = []
        self._allowed: set[int] = set()
        """Rows that have been at the top, where most are again after a step."""

    def add_born(self, first_born: int) -> None:
        """Call after each merge."""
        table, self._best = self._table, []
        rows = (table.counts[first_born : table.size] >= self._floor).nonzero()[0]
        for offset in rows.tolist():
            row = first_born + offset
            self._offer((-table.counts.item(row), self._tie_key(*table.pair(row)), row))

    def top(self, limit: int) -> list[int]:
        """The rows of the best allowed pairs, in order."""
        if 0 <= limit <= len(self._best):  # One step asks several times.
            return self._best[:limit]
        found: list[Entry] = []
        heap, counts = self._heap, self._table.counts
        while len(found) < limit and (heap or self._lower_threshold()):
            entry = negated, tie, row = heapq.heappop(heap)
            if (count := counts.item(row)) != -negated:
                self._offer((-count, tie, row))
            elif row in self._allowed or self.allows(row):
                found.append(entry)
            else:
                self._refuse(row)
        for entry in found:
            heapq.heappush(heap, entry)
        self._best = [row for _, _, row in found]
        self._allowed.update(self._best)
        return self._best[:limit]

    def ordered(self, rows: Ints, limit: int) -> list[int]:
        """The best of some rows, in order, whether they are allowed or not."""
        counts = self._table.counts[rows]
        if len(rows) > limit:
            cut = np.partition(counts, -limit)[-limit]
            tied = rows[counts == cut]
            if len(tied) > limit:
                tied = tied[np.argpartition(self._ties(tied), limit)[:limit]]
            rows = np.concatenate((rows[counts > cut], tied))
        return rows[np.lexsort((self._ties(rows), -self._table.counts[rows]))[:limit]].tolist()

    def _refuse(self, row: int) -> None:
        if row >= len(self._refused):
            self._refused = np.pad(self._refused, (0, 2 * self._table.size - len(self._refused)))
        self._refused[row] = True

    def _offer(self, entry: Entry) -> None:
        if entry <= (-self._floor, self._floor_tie, entry[2]):
            heapq.heappush(self._heap, entry)

    def _tie_key(self, left: int, right: int) -> int:
        length = self._engine.lengths.item(left) + self._engine.lengths.item(right) if self._shortest_first else 0
        return packing.tie(min(length, packing.LONGEST_TIE), left, right)

    def _ties(self, rows: Ints) -> Ints:
        left, right = (side.astype(np.int64) for side in self._table.pairs(rows))
        length = self._engine.lengths[left] + self._engine.lengths[right] if self._shortest_first else np.int64(0)
        return packing.tie(np.minimum(length, packing.LONGEST_TIE), left, right)

    def _below_threshold(self) -> Ints:
        counts = self._table.counts[: self._table.size]
        contends, refused = counts >= self._bound, self._refused[: len(counts)]
        contends[: len(refused)] &= ~refused
        rows = np.flatnonzero(contends)
        found = counts[rows]
        level = rows[found == self._floor]
        return np.concatenate((rows[found < self._floor], level[self._ties(level) > self._floor_tie]))

    def _lower_threshold(self) -> bool:
        """Fill the empty heap with the next band of pairs. False where there are no more."""
        if (self._floor, self._floor_tie) == (1, _LAST_TIE):
            return False
        while len(rows := self._below_threshold()) <= BAND and self._bound > 1:
            self._bound //= 2
        band = np.array(self.ordered(rows, BAND), np.intp)
        counts = self._table.counts[band]
        self._heap += zip((-counts).tolist(), self._ties(band).tolist(), band.tolist(), strict=True)
        if len(rows) <= BAND:
            self._floor, self._floor_tie = 1, _LAST_TIE
        else:
            self._floor, self._floor_tie = -self._heap[-1][0], self._heap[-1][1]
            self._bound = self._floor
        return bool(self._heap)
