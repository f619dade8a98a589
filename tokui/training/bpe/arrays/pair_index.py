"""Put pairs into the table: all those of step 0, and later those that merges have made."""

from abc import ABC, abstractmethod
from collections.abc import Callable, Iterable, Iterator
from typing import NamedTuple

import numpy as np

from tokui.core.parallel import Item, Result, in_order, side_by_side
from tokui.core.progress import Monitor, Stage
from tokui.training.bpe.arrays import packing
from tokui.training.bpe.arrays.pairs import EDGE, NARROW_LABEL, Ints, PairTable, Runs, run_starts

BLOCK = 1 << 18
FEW_SYMBOLS = 512  # As at byte level. A grid then has a place for every possible pair.


class _Found(NamedTuple):
    """These are the pairs of one block, by row."""

    rows: Ints
    starts: Ints
    """This is where each row's sites start, and where the last one's end."""
    sites: Ints


class _Index(ABC):
    def __init__(self, table: PairTable, cells: Ints, monitor: Monitor) -> None:
        self._table, self._cells, self._monitor = table, cells, monitor
        self._block = max(BLOCK, len(cells) // 256)  # Larger blocks write longer runs of each pair's sites.

    @abstractmethod
    def _sizes(self) -> tuple[Ints, Ints]:
        """Give the keys of all pairs, in order, and how many sites each has."""

    @abstractmethod
    def _found(self, start: int) -> _Found: ...

    def _in_order(self, work: Callable[[Item], Result], items: Iterable[Item]) -> Iterator[Result]:
        return in_order(work, items, size=len(self._cells))

    def _blocks(self, done: float, share: float) -> Iterator[int]:
        for start in range(0, len(self._cells) - 1, self._block):
            self._monitor.report(Stage.INDEXING, int(done * len(self._cells) + share * start), len(self._cells))
            yield start

    def _weighed(self, start: int) -> tuple[_Found, Ints]:
        found, table = self._found(start), self._table
        if start >= len(table.weights) or not len(found.sites):
            return found, np.diff(found.starts)
        return found, table.weigh_runs(found.sites, found.starts)

    def _counted_runs(self) -> Iterator[Runs]:
        table = self._table
        cursors = table.bounds[: table.size].astype(np.int64)
        for (rows, starts, sites), counts in self._in_order(self._weighed, self._blocks(1 / 3, 2 / 3)):
            yield Runs(sites, starts, cursors[rows])
            cursors[rows] += np.diff(starts)
            table.counts[rows] += counts

    def fill(self) -> None:
        keys, sizes = self._sizes()
        self._table.append(keys, np.zeros_like(sizes), np.cumsum(sizes))
        for _ in self._in_order(self._table.list_sites, self._counted_runs()):
            pass


class _BySorting(_Index):
    def _keys(self, start: int) -> tuple[Ints, Ints]:
        window = self._cells[start : start + self._block + 1].astype(self._table.keys.dtype)
        left, right = window[:-1], window[1:]
        places = np.flatnonzero((left != EDGE) & (right != EDGE))
        return packing.key_of_pairs(left, right, self._table.label_bits).take(places), places

    def _block_sizes(self, start: int) -> tuple[Ints, Ints]:
        keys = np.sort(self._keys(start)[0])
        starts = run_starts(keys)
        return keys[starts[:-1]], np.diff(starts)

    @staticmethod
    def _summed(seen: list[tuple[Ints, Ints]]) -> tuple[Ints, Ints]:
        keys, sizes = (np.concatenate(column) for column in zip(*seen, strict=True))
        order = keys.argsort(kind="stable")
        firsts = run_starts(keys[order])[:-1]
        return keys[order[firsts]], np.add.reduceat(sizes[order], firsts)

    def _sizes(self) -> tuple[Ints, Ints]:
        seen: list[tuple[Ints, Ints]] = [(self._table.keys[:0], np.zeros(0, np.int64))]
        for block in self._in_order(self._block_sizes, self._blocks(0, 1 / 3)):
            seen.append(block)
            if sum(len(keys) for keys, _ in seen) > 3 * len(seen[0][0]) + BLOCK:
                seen = [self._summed(seen)]
        return self._summed(seen)

    def _found(self, start: int) -> _Found:
        keys, places = self._keys(start)
        if self._table.label_bits == NARROW_LABEL:
            keys, places = packing.halves(np.sort(packing.joined(keys.astype(np.int64), places)))
            keys = keys.astype(np.int32)
        else:
            order = keys.argsort(kind="stable")
            keys, places = keys[order], places[order]
        starts = run_starts(keys)
        return _Found(self._table.rows(keys[starts[:-1]]), starts, (places + start).astype(np.uint32))


class _ByGrid(_Index):
    """Counting needs no sort, and a row and a place fit in 32 bits together, which sort three times as fast."""

    def _squares(self, start: int) -> Ints:
        window = self._cells[start : start + self._block + 1]
        squares = window[:-1] * np.intp(FEW_SYMBOLS)
        squares += window[1:]
        return squares

    def _block_sizes(self, start: int) -> Ints:
        return np.bincount(self._squares(start), minlength=FEW_SYMBOLS**2)

    def _sizes(self) -> tuple[Ints, Ints]:
        grid = np.zeros((FEW_SYMBOLS, FEW_SYMBOLS), np.int64)
        for sizes in self._in_order(self._block_sizes, self._blocks(0, 1 / 3)):
            grid += sizes.reshape(grid.shape)
        grid[EDGE, :] = grid[:, EDGE] = 0
        lefts, rights = grid.nonzero()
        keys = packing.key_of_pairs(lefts, rights, self._table.label_bits)
        order = keys.argsort()

        self._place_bits = min(BLOCK.bit_length() - 1, 32 - len(keys).bit_length())
        self._block = 1 << self._place_bits
        self._places = np.arange(self._block, dtype=np.uint32)
        self._rows = np.full(grid.shape, len(keys), np.uint32)  # Pairs with an edge sort last.
        self._rows[lefts[order], rights[order]] = np.arange(len(keys))
        self._rows <<= self._place_bits
        return keys[order], grid[lefts, rights][order]

    def _found(self, start: int) -> _Found:
        packed = self._rows.take(self._squares(start))
        packed |= self._places[: len(packed)]
        packed.sort()
        packed = packed[: packed.searchsorted(self._rows[EDGE, EDGE])]
        rows = packed >> self._place_bits
        starts = run_starts(rows)
        packed &= self._block - 1
        packed += start
        return _Found(rows[starts[:-1]], starts, packed)


def index_pairs(table: PairTable, cells: Ints, symbols: int, monitor: Monitor) -> None:
    (_ByGrid if symbols <= FEW_SYMBOLS else _BySorting)(table, cells, monitor).fill()


class Births(NamedTuple):
    """These are the new pairs of one stretch, in the order of their rows."""

    names: Ints
    """A name is the high half of an entry: the merge that made the pair, and its label."""
    starts: Ints
    """This is where each one's sites start, and where the last one's end."""
    counts: Ints
    sites: Ints


def births_of(table: PairTable, sorted_entries: Ints) -> Births:
    names, sites = packing.halves_in_place(sorted_entries)
    if not len(sites):
        return Births(names, names, names, sites)
    starts, sites = run_starts(names), np.ascontiguousarray(sites)
    return Births(names[starts[:-1]].astype(np.intp), starts, table.weigh_runs(sites, starts), sites)


def _interleaved(table: PairTable, stretches: list[Births], used: int) -> tuple[Ints, Ints, Ints]:
    """Each pair lists the sites of the first stretch, and then those of the next."""
    names = np.concatenate([births.names for births in stretches])
    order = names.argsort(kind="stable")
    sizes = np.concatenate([np.diff(births.starts) for births in stretches])[order]
    ends = used + np.cumsum(sizes)
    beginnings = np.empty_like(sizes)
    beginnings[order] = ends - sizes
    cuts = np.cumsum([len(births.names) for births in stretches[:-1]])
    placed = zip(stretches, np.split(beginnings, cuts), strict=True)
    side_by_side(table.list_sites, [Runs(births.sites, births.starts, places) for births, places in placed])
    names = names[order]
    starts = run_starts(names)
    counts = np.add.reduceat(np.concatenate([births.counts for births in stretches])[order], starts[:-1])
    return names[starts[:-1]], counts, ends[starts[1:] - 1]


def add_births(table: PairTable, stretches: list[Births], first_symbol: int) -> tuple[Ints, Ints]:
    """Give, for each new row, the place in the batch of the merge that made it, and its label."""
    stretches, used = [births for births in stretches if len(births.sites)], table.bounds.item(table.size)
    if not stretches:
        return np.zeros(0, np.intp), np.zeros(0, np.intp)
    if len(stretches) == 1:
        names, starts, counts, sites = stretches[0]
        table.sites[used : used + len(sites)] = sites
        ends = starts[1:] + used
    else:
        names, counts, ends = _interleaved(table, stretches, used)
    makers, labels = packing.maker_parts(names)
    table.append(packing.key(first_symbol + makers, labels, table.label_bits), counts, ends)
    return makers, labels
