"""Bound the number of merges that the corpus can still give.

Each later merge removes boundaries that all lie between the same two of today's tokens. It takes at least one of that
pair's sites, and at least `floor` of its count. So a pair is good for min(sites, count // floor) merges. In a run of
one token a merge removes only half of what it counts, but what it leaves is no more than it took.
"""

import numpy as np

from tokui.training.bpe.arrays.cells import Applied, CellArray
from tokui.training.bpe.arrays.pairs import Ints

BLOCK = 1 << 13


class MergesLeft:
    """It reads the table only until it has enough, and going forward no row twice but those that reach the floor."""

    def __init__(self, array: CellArray) -> None:
        self._array, self._table = array, array.table
        self._rows: Ints = np.zeros(0, np.intp)
        """These are the rows read so far that reached the floor. Each is good for a merge, so they are few."""
        self._read = 0
        self._floor = 0
        self._step = 0
        self._last: Applied | None = None

    def _counts_may_have_risen(self) -> bool:
        applied = self._array.applied
        return self._step > 0 and (len(applied) < self._step or applied[self._step - 1] is not self._last)

    def _worth(self, rows: Ints) -> int:
        sites = self._table.bounds[rows + 1] - self._table.bounds[rows]
        return int(np.minimum(sites, self._table.counts[rows] // self._floor).sum())

    def at_most(self, floor: int, enough: int) -> int:
        """Bound the merges whose count reaches `floor`, counting no further than `enough`."""
        table, applied, floor = self._table, self._array.applied, max(1, floor)
        if floor > np.iinfo(table.counts.dtype).max:
            return 0
        if floor != self._floor or self._counts_may_have_risen():
            self._rows, self._read, self._floor = self._rows[:0], 0, floor
        self._step, self._last = len(applied), applied[-1] if applied else None
        found = [self._rows[table.counts[self._rows] >= floor]]
        total = self._worth(found[0])
        while total < enough and self._read < table.size:
            start, self._read = self._read, min(table.size, self._read + BLOCK)
            found.append(start + np.flatnonzero(table.counts[start : self._read] >= floor))
            total += self._worth(found[-1])
        self._rows = np.concatenate(found)
        return min(total, enough)
