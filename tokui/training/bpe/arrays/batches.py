"""Make many small merges in one round of array operations, since each operation has a fixed cost.

Pairs can go together if no token is the left of one and the right of another. They then share no cell, so no merge
changes another's count. The table is left just as single merges would leave it, and they are undone one by one.
"""

from functools import partial, reduce
from itertools import pairwise
from typing import NamedTuple

import numpy as np

from tokui.core.parallel import side_by_side
from tokui.training.bpe.arrays import packing
from tokui.training.bpe.arrays.cells import Applied, CellArray, Sites
from tokui.training.bpe.arrays.pair_index import Births, add_births, births_of
from tokui.training.bpe.arrays.pairs import EDGE, Ints, PairTable

MAX_PAIRS = 1 << packing.MAKER_BITS
MAX_SITES = 1 << 16  # More fall out of the cache, and gain nothing.


class PairBatch:
    """It collects pairs that can be merged together, in order."""

    def __init__(self, array: CellArray) -> None:
        self._bounds = array.table.bounds
        self._lefts: set[int] = set()
        self._rights: set[int] = set()
        self._room = MAX_SITES
        self.rows: list[int] = []

    def takes(self, row: int, left: int, right: int) -> bool:
        """Add a pair if it fits. The first always does, and one like (a, a), whose sites overlap, stays alone."""
        self._room -= MAX_SITES + 1 if left == right else self._bounds.item(row + 1) - self._bounds.item(row)
        if self.rows and (
            self._room < 0 or left in self._rights or right in self._lefts or len(self.rows) == MAX_PAIRS
        ):
            return False
        self.rows.append(row)
        self._lefts.add(left)
        self._rights.add(right)
        return True


class Born(NamedTuple):
    """A batch made these pairs, which are in the order of their rows."""

    makers: Ints
    """Each pair was made by the merge at this place in the batch."""
    counts: Ints
    """These are the counts before the later merges of the batch took any away."""


class MergedPairs(NamedTuple):
    lefts: Sites
    rights: Sites
    first_symbol: int


class _Merged(NamedTuple):
    """A batch did this in one stretch. Where a pair did not stand, its first site comes after its last."""

    weights: Ints
    firsts: Sites
    lasts: Sites
    births: Births


def _stretches(array: CellArray, rows: Sites) -> list[tuple[Ints, Ints]]:
    """Give for each thread where its part of each row's sites starts and ends."""
    table = array.table
    starts, ends = table.bounds[rows].astype(np.intp), table.bounds[rows + 1].astype(np.intp)
    sizes = ends - starts
    cuts = np.array(array.cuts(table.sites_of(rows.item(sizes.argmax())), int(sizes.sum())), table.sites.dtype)
    if not len(cuts):
        return [(starts, ends)]
    places = np.array([table.sites_of(row).searchsorted(cuts) for row in rows.tolist()])
    return list(pairwise([starts, *(starts + places.T), ends]))


def _live_sites(array: CellArray, pairs: MergedPairs, starts: Ints, ends: Ints) -> tuple[Sites, Sites]:
    """Give where the pairs stand, and the place in the batch of the pair at each."""
    listed, cells = array.table.sites, array.cells
    parts = [listed[start:end] for start, end in zip(starts.tolist(), ends.tolist(), strict=True)]
    sites = np.concatenate(parts, dtype=np.intp)
    makers = np.repeat(np.arange(len(starts)), ends - starts)
    standing = np.flatnonzero(cells.take(sites) == pairs.lefts.take(makers))
    sites, makers = sites.take(standing), makers.take(standing)
    after = sites + array.lengths[pairs.lefts].take(makers)
    standing = np.flatnonzero(cells.take(after) == pairs.rights.take(makers))
    return sites.take(standing), makers.take(standing)


def _write(array: CellArray, sites: Sites, symbols: Sites, left_lengths: Sites) -> tuple[Sites, Sites]:
    """Put the new tokens in, and give their neighbours. A merge sees the tokens of earlier merges, not later ones."""
    cells, ends = array.cells, sites + array.lengths[symbols]

    def neighbours() -> tuple[Ints, Ints]:
        before = cells.take(sites - 1)
        return np.maximum(before, ~before), cells.take(ends)

    old = neighbours()
    narrow = symbols.astype(cells.dtype)
    cells[sites + left_lengths] = cells[ends - 1] = ~narrow
    cells[sites] = narrow
    before, after = (
        np.where(new <= narrow, new, was).astype(np.intp) for new, was in zip(neighbours(), old, strict=True)
    )
    before[before == symbols] = EDGE  # That pair is the earlier token's `after`.
    return before, after


def _merge_stretch(array: CellArray, pairs: MergedPairs, stretch: tuple[Ints, Ints]) -> _Merged:
    sites, makers = _live_sites(array, pairs, *stretch)
    before, after = _write(array, sites, pairs.first_symbol + makers, array.lengths[pairs.lefts].take(makers))
    entries_after = packing.made_by(makers, packing.entry(after, False, sites))
    entries_before = packing.made_by(makers, packing.entry(before, True, sites - array.lengths.take(before)))
    entries = np.concatenate((entries_after.compress(after != EDGE), entries_before.compress(before != EDGE)))
    entries.sort()

    starts = makers.searchsorted(np.arange(len(pairs.lefts) + 1))
    firsts, lasts = np.full(len(pairs.lefts), len(array.cells)), np.zeros(len(pairs.lefts), np.intp)
    stood = np.flatnonzero(starts[:-1] < starts[1:])
    firsts[stood], lasts[stood] = sites[starts[stood]], sites[starts[stood + 1] - 1]
    return _Merged(array.table.weigh_runs(sites, starts), firsts, lasts, births_of(array.table, entries))


def losses_of(table: PairTable, pairs: MergedPairs, born: tuple[Ints, Ints, Ints]) -> tuple[Sites, Ints]:
    """Give the rows from which new pairs took their occurrences, and how many."""
    makers, labels, counts = born
    lefts, rights = pairs.lefts.take(makers), pairs.rights.take(makers)
    neighbours, is_before = packing.label_parts(labels)
    neighbours = np.where(neighbours == pairs.first_symbol + makers, lefts, neighbours)  # Two new tokens in a row.
    old_pairs = np.where(is_before, neighbours, rights), np.where(is_before, lefts, neighbours)
    keys = packing.key_of_pairs(*old_pairs, table.label_bits).astype(table.keys.dtype)
    order = keys.argsort()  # Searching in order stays in the cache.
    return table.rows(keys.take(order)), counts.take(order)


def _add_pairs(table: PairTable, pairs: MergedPairs, merged: list[_Merged]) -> Born:
    """Append the new pairs, and take their occurrences from the pairs that they replace."""
    first_born = table.size
    makers, labels = add_births(table, [stretch.births for stretch in merged], pairs.first_symbol)
    counts = table.counts[first_born : table.size].copy()
    cuts = pairwise(len(makers) * part // len(merged) for part in range(len(merged) + 1))
    parts = [(makers[start:end], labels[start:end], counts[start:end]) for start, end in cuts]
    for rows, lost in side_by_side(partial(losses_of, table, pairs), parts):
        np.subtract.at(table.counts, rows, lost)
    return Born(makers, counts)


def merge_batch(array: CellArray, batch: list[int]) -> Born | None:
    """`array.applied` gains an entry for each row. A lone merge may be large, so the array makes it, in blocks."""
    if len(batch) == 1:
        array.merge(batch[0])
        return None
    table, rows, first_born = array.table, np.array(batch), array.table.size
    lefts, rights = (symbols.astype(np.intp) for symbols in table.pairs(rows))
    pairs = MergedPairs(lefts, rights, array.add_symbols((array.lengths[lefts] + array.lengths[rights]).tolist()))
    merged = side_by_side(partial(_merge_stretch, array, pairs), _stretches(array, rows))
    born = _add_pairs(table, pairs, merged)

    weights = reduce(np.add, (stretch.weights for stretch in merged))
    firsts = reduce(np.minimum, (stretch.firsts for stretch in merged))
    lasts = reduce(np.maximum, (stretch.lasts for stretch in merged))
    table.counts[rows] -= weights.astype(table.counts.dtype)
    firsts_born = first_born + born.makers.searchsorted(np.arange(len(rows)))
    in_one_word = map(array.in_one_word, firsts.tolist(), lasts.tolist())
    array.applied += map(Applied, batch, firsts_born.tolist(), weights.tolist(), in_one_word)
    if array.observer:
        array.observer.merged(len(batch))
    return born
