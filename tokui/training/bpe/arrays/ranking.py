"""Find the best pairs without looking at all of them.

A heap holds every pair that ranks above a threshold. Counts only fall while merging, so an entry is
corrected when it surfaces. When the heap runs dry, one pass over the table lowers the threshold.
"""

import heapq
from collections.abc import Callable, Iterable, Iterator
from itertools import islice
from typing import Protocol

import numpy as np

from tokui.tokenizer.vocab import Pair
from tokui.training.bpe.arrays import packing
from tokui.training.bpe.arrays.batches import Born, PairBatch, merge_batch
from tokui.training.bpe.arrays.cells import CellArray
from tokui.training.bpe.arrays.pairs import Ints, token_of
from tokui.training.merges import Allows, AllowsAfter, Merge

BAND = 2048
RIVALS = 2  # A merge records the pair that tied with it, and whether there was another.
LAST_TIE = np.iinfo(np.int64).max
Entry = tuple[int, int, int]
"""An entry is minus the count, the tie-break key and the row, so the least entry is the best pair."""


def _entries(counts: Ints, ties: Ints, rows: Ints) -> Iterator[Entry]:
    return zip((-counts).tolist(), ties.tolist(), rows.tolist(), strict=True)


def _tokens(tie: int) -> Pair:
    left, right = packing.tie_pair(tie)
    return token_of(left), token_of(right)


class PairRanking(Protocol):
    """It orders the table's rows by some score. `CountRanking` says what each method is for."""

    def allows(self, row: int) -> bool: ...

    def top(self, limit: int) -> list[int]: ...

    def ordered(self, rows: Ints, limit: int) -> list[int]: ...

    def merge_best(self, most: int, least_count: int, allows_after: AllowsAfter) -> list[Merge]: ...

    def add_born(self, first_born: int) -> None: ...

    def reset(self) -> None: ...

    def forget_best(self) -> None: ...

    def forget_refusals(self) -> None: ...


class CountRanking:
    """It goes by the counts of the whole corpus, unless `counts` gives those of one language."""

    def __init__(
        self, array: CellArray, shortest_first: bool, allows: Allows, counts: Callable[[], Ints] | None = None
    ) -> None:
        self._array, self._table = array, array.table
        self._counts = counts or (lambda: array.table.counts)
        self._shortest_first, self._allows = shortest_first, allows
        self._bound = int(self._counts()[: self._table.size].max(initial=1))
        self._refused = np.zeros(0, bool)
        """It marks the rows that are refused. Under --script most are, and asking again after each undo would be slow.
        """
        self.reset()

    def allows(self, row: int) -> bool:
        return self._allows(self._table.tokens(row))

    def forget_refusals(self) -> None:
        """Call after a pair has become allowed."""
        self._refused = np.zeros(0, bool)
        self.reset()

    def reset(self) -> None:
        """Call after counts have risen."""
        self._refused = self._refused[: self._table.size]
        self._heap: list[Entry] = []
        self.forget_best()
        self._floor, self._floor_tie = int(np.iinfo(self._counts().dtype).max), -1

    def forget_best(self) -> None:
        """Call after a pair has been ruled out."""
        self._best: list[int] = []
        self._allowed: set[int] = set()
        """These rows have been at the top, where most are again after a step."""

    def add_born(self, first_born: int) -> None:
        """Call after each merge, or batch of them."""
        table, self._best = self._table, []
        rows = first_born + (self._counts()[first_born : table.size] >= self._floor).nonzero()[0]
        if len(rows):
            counts, ties = self._counts()[rows], self._ties(rows)
            ranks_above = (counts > self._floor) | (ties <= self._floor_tie)
            self.put_back(_entries(counts[ranks_above], ties[ranks_above], rows[ranks_above]))

    def best_first(self) -> Iterator[Entry]:
        """Give the allowed pairs, in order. They leave the heap, and `put_back` returns them."""
        heap, counts = self._heap, self._counts()
        while heap or self._lower_threshold():
            entry = negated, tie, row = heapq.heappop(heap)
            if (count := counts.item(row)) != -negated:
                if count > self._floor or (count == self._floor and tie <= self._floor_tie):
                    heapq.heappush(heap, (-count, tie, row))
            elif row in self._allowed or self._allows(_tokens(tie)):
                yield entry
            else:
                self._refuse(row)

    def put_back(self, entries: Iterable[Entry]) -> None:
        for entry in entries:
            heapq.heappush(self._heap, entry)

    def top(self, limit: int) -> list[int]:
        """Give the rows of the best allowed pairs, in order."""
        if limit > len(self._best):  # One step asks several times.
            found = list(islice(self.best_first(), limit))
            self.put_back(found)
            self._best = [row for _, _, row in found]
            self._allowed.update(self._best)
        return self._best[: max(0, limit)]

    def merge_best(self, most: int, least_count: int, allows_after: AllowsAfter) -> list[Merge]:
        """Make the best merge, and up to `most` in all where single steps would surely make the same."""
        array = self._array
        size, found = self._next_batch(most, least_count)
        counts = [-negated for negated, _, _ in found]
        pairs = [_tokens(tie) for _, tie, _ in found[: size + 1]]
        first_born = self._table.size
        born = merge_batch(array, [row for _, _, row in found[:size]])
        if born and self.has_refused:
            last_rival = found[size - 1 + RIVALS] if size + RIVALS <= len(found) else (0, 0, 0)
            sure = self.sure_part(size, counts[size - 1], last_rival, born, first_born, allows_after(pairs[:size]))
            for _ in range(sure, size):
                array.undo()
            self.put_back(found[sure:size])
            size = sure
        self.add_born(first_born)
        merges = []
        for place, applied in enumerate(array.applied[-size:]):
            rivals = counts[place + 1 : place + 1 + RIVALS].count(counts[place])
            rival = pairs[place + 1] if rivals else None
            merges.append(
                Merge(*pairs[place], counts[place], applied.weight, False, applied.one_word, rival, rivals > 1)
            )
        return merges

    def _next_batch(self, most: int, least_count: int) -> tuple[int, list[Entry]]:
        """Give how many of the best pairs single steps would merge next, and those pairs with the RIVALS after them.

        No merge of a batch changes the count of another. A pair that it makes never outranks the pair that it replaces,
        and that one clashes with the batch, so it comes after all of it. A merge's rivals must be as sure as that:
        either they fit the batch too, or the first pair that does not has a lower count.
        """
        batch, pairs = PairBatch(self._array), self.best_first()
        found: list[Entry] = []
        for entry in pairs:
            found.append(entry)
            if len(found) > most + RIVALS or not batch.takes(entry[2], *packing.tie_pair(entry[1])):
                break
        fitting = len(batch.rows)
        found += islice(pairs, max(0, 1 + RIVALS - len(found)))
        outside = -found[fitting][0] if len(found) > fitting else 0
        size = 1
        for negated, _, _ in found[1 : min(most, fitting)]:
            if -negated < least_count or (size + RIVALS >= fitting and -negated == outside):
                break
            size += 1
        self.put_back(found[size:])
        return size, found

    @property
    def has_refused(self) -> bool:
        return len(self._refused) > 0

    def sure_part(self, size: int, least_count: int, last: Entry, born: Born, first_born: int, allows: Allows) -> int:
        """Give how many merges of a batch stand. A refused pair was passed over, but may bear one that is allowed.

        Such a pair spoils the later merges if it reaches `least_count` and outranks `last`.
        """
        suspects = np.flatnonzero((born.counts >= least_count) & (born.makers < size - 1))
        entries = _entries(born.counts[suspects], self._ties(first_born + suspects), first_born + suspects)
        for maker, entry in zip(born.makers[suspects].tolist(), entries, strict=True):
            if entry < last and allows(self._table.tokens(entry[2])):
                return maker + 1
        return size

    def ordered(self, rows: Ints, limit: int) -> list[int]:
        """Give the best of some rows, in order, whether they are allowed or not."""
        counts = self._counts()[rows]
        if len(rows) > limit:
            cut = np.partition(counts, -limit)[-limit]
            tied = rows[counts == cut]
            if len(tied) > limit:
                tied = tied[np.argpartition(self._ties(tied), limit)[:limit]]
            rows = np.concatenate((rows[counts > cut], tied))
        return rows[np.lexsort((self._ties(rows), -self._counts()[rows]))[:limit]].tolist()

    def _refuse(self, row: int) -> None:
        if row >= len(self._refused):
            self._refused = np.pad(self._refused, (0, 2 * self._table.size - len(self._refused)))
        self._refused[row] = True

    def _ties(self, rows: Ints) -> Ints:
        left, right = (side.astype(np.int64) for side in self._table.pairs(rows))
        length = self._array.lengths[left] + self._array.lengths[right] if self._shortest_first else np.int64(0)
        return packing.tie(np.minimum(length, packing.LONGEST_TIE), left, right)

    def _below_threshold(self) -> Ints:
        counts = self._counts()[: self._table.size]
        contends, refused = counts >= self._bound, self._refused[: len(counts)]
        contends[: len(refused)] &= ~refused
        rows = np.flatnonzero(contends)
        found = counts[rows]
        level = rows[found == self._floor]
        return np.concatenate((rows[found < self._floor], level[self._ties(level) > self._floor_tie]))

    def _lower_threshold(self) -> bool:
        """Fill the empty heap with the next band of pairs, and tell whether there were any."""
        if (self._floor, self._floor_tie) == (1, LAST_TIE):
            return False
        while len(rows := self._below_threshold()) <= BAND and self._bound > 1:
            self._bound //= 2
        band = np.array(self.ordered(rows, BAND), np.intp)
        self._heap += _entries(self._counts()[band], self._ties(band), band)
        if len(rows) <= BAND:
            self._floor, self._floor_tie = 1, LAST_TIE
        else:
            self._floor, self._floor_tie = -self._heap[-1][0], self._heap[-1][1]
            self._bound = self._floor
        return bool(self._heap)


def best_allowed(ranking: PairRanking, rows: Ints, limit: int) -> list[int]:
    reach = 2 * limit
    while True:
        best = list(islice(filter(ranking.allows, ranking.ordered(rows, reach)), limit))
        if len(best) == limit or reach >= len(rows):
            return best
        reach *= 4
