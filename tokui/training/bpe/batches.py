"""Make many small merges in one round of array operations, since each operation has a fixed cost.

Pairs can go together if no token is the left of one and the right of another. They then share no cell, so no merge
changes another's count. The table is left just as single merges would leave it, and they are undone one by one.
"""

from collections.abc import Iterable
from typing import NamedTuple

import numpy as np

from tokui.tokenizer.tokens import Pair
from tokui.training.bpe import packing
from tokui.training.bpe.engine import Applied, Engine, Sites
from tokui.training.bpe.pairs import EDGE, Ints, run_starts

MAX_PAIRS = 1 << packing.MAKER_BITS
MAX_SITES = 1 << 14  # More fall out of the cache, and gain nothing.


class Batch:
    """Pairs that can be merged together, in order."""

    def __init__(self, engine: Engine) -> None:
        self._bounds = engine.table.bounds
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
    """The pairs that a batch made, in the order of their rows."""

    makers: Sites
    """For each, the place in the batch of the merge that made it."""
    counts: Ints
    """Before the later merges of the batch took any away."""


def _live_sites(engine: Engine, rows: Sites, lefts: Sites, rights: Sites) -> tuple[Sites, Sites]:
    """Where the pairs stand, and the place in the batch of the pair at each."""
    table, cells = engine.table, engine.cells
    starts = table.bounds[rows].astype(np.intp)
    sizes = table.bounds[rows + 1] - starts
    makers = np.repeat(np.arange(len(rows)), sizes)
    sites = table.sites[np.arange(len(makers)) + (starts - np.cumsum(sizes) + sizes)[makers]].astype(np.intp)
    is_live = cells.take(sites) == np.repeat(lefts, sizes)
    is_live &= cells.take(sites + np.repeat(engine.lengths[lefts], sizes)) == np.repeat(rights, sizes)
    return sites.compress(is_live), makers.compress(is_live)


def _write(engine: Engine, sites: Sites, symbols: Sites, left_lengths: Sites) -> tuple[Sites, Sites]:
    """Put the new tokens in, and give their neighbours. A merge sees the tokens of earlier merges, not later ones."""
    cells, ends = engine.cells, sites + engine.lengths[symbols]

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


def _add_pairs(engine: Engine, entries: Ints, first: int, lefts: Sites, rights: Sites) -> Born:
    """Append the new pairs, and take their occurrences from the pairs that they replace."""
    table = engine.table
    if not len(entries):
        return Born(np.zeros(0, np.intp), np.zeros(0, np.int64))
    entries.sort()
    pairs, sites = packing.halves_in_place(entries)
    pairs = pairs.astype(np.intp)
    starts = run_starts(pairs)
    makers, labels = packing.maker_parts(pairs[starts[:-1]])
    counts = table.append_sites(packing.key(first + makers, labels, table.label_bits), sites, starts)

    neighbours, is_before = packing.label_parts(labels)
    neighbours = np.where(neighbours == first + makers, lefts[makers], neighbours)  # Two new tokens in a row.
    old_lefts, old_rights = (
        np.where(is_before, neighbours, rights[makers]),
        np.where(is_before, lefts[makers], neighbours),
    )
    keys = packing.key_of_pairs(old_lefts, old_rights, table.label_bits).astype(table.keys.dtype)
    order = keys.argsort()  # Searching in order stays in the cache.
    np.subtract.at(table.counts, table.rows(keys[order]), counts[order].astype(table.counts.dtype))
    return Born(makers, counts)


def merge_batch(engine: Engine, batch: list[int]) -> Born | None:
    """`engine.applied` gains an entry for each row. A lone merge may be large, so the engine makes it, in blocks."""
    if len(batch) == 1:
        engine.merge(batch[0])
        return None
    table, rows, first, first_born = engine.table, np.array(batch), engine.symbols, engine.table.size
    lefts, rights = (symbols.astype(np.intp) for symbols in table.pairs(rows))
    engine.add_symbols((engine.lengths[lefts] + engine.lengths[rights]).tolist())
    sites, makers = _live_sites(engine, rows, lefts, rights)
    before, after = _write(engine, sites, first + makers, engine.lengths[lefts][makers])
    entries_after = packing.made_by(makers, packing.entry(after, False, sites))
    entries_before = packing.made_by(makers, packing.entry(before, True, sites - engine.lengths[before]))
    entries = np.concatenate((entries_after.compress(after != EDGE), entries_before.compress(before != EDGE)))
    born = _add_pairs(engine, entries, first, lefts, rights)

    starts = run_starts(makers)
    weights = table.weigh_runs(sites, starts)
    table.counts[rows] -= weights.astype(table.counts.dtype)
    firsts_born = first_born + born.makers.searchsorted(np.arange(len(rows)))
    in_one_piece = map(engine.in_one_piece, sites[starts[:-1]].tolist(), sites[starts[1:] - 1].tolist())
    engine.applied += map(Applied, batch, firsts_born.tolist(), weights.tolist(), in_one_piece)
    return born


def merge_known(engine: Engine, pairs: Iterable[Pair]) -> int:
    """Merge the first of these pairs of symbols, as many as occur and go together, and give their number."""
    batch, symbols = Batch(engine), engine.symbols
    for left, right in pairs:
        row = engine.table.find(left, right) if max(left, right) < symbols else None
        if row is None or not batch.takes(row, left, right):
            break
    if batch.rows:
        merge_batch(engine, batch.rows)
    return len(batch.rows)
