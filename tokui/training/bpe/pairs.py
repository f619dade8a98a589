"""The table of pairs: for each one its count, and the sites where it occurred when it was born.

A pair is born by one merge and only loses occurrences after that. Rows are ordered by the pair's newer
symbol, so a merge appends rows and undoing it truncates them. Sites that went stale stay listed.
"""

from functools import partial
from typing import Any, TypeVar

import numpy as np
from numpy.typing import DTypeLike, NDArray

from tokui.core.parallel import in_order
from tokui.core.progress import Monitor, Stage
from tokui.training.bpe import packing

Ints = NDArray[np.integer[Any]]
Numbers = TypeVar("Numbers", int, Ints)
EDGE = 0  # The symbol between pieces. It never pairs.
MAX_NARROW_SYMBOL = np.iinfo(np.int16).max
NARROW_LABEL, WIDE_LABEL = 16, 32
INDEX_BLOCK = 1 << 18


def symbol_of(token: Numbers) -> Numbers:
    return token + 1


def token_of(symbol: Numbers) -> Numbers:
    return symbol - 1


def cell_type(last_symbol: int) -> type[np.signedinteger[Any]]:
    return np.int16 if last_symbol <= MAX_NARROW_SYMBOL else np.int32


def run_starts(values: Ints) -> NDArray[np.intp]:
    """Where each run of equal values starts, and where the last one ends."""
    changes = np.empty(len(values) + 1, bool)
    np.not_equal(values[1:], values[:-1], out=changes[1:-1])
    changes[0] = changes[-1] = True
    return changes.nonzero()[0]


def _grown(array: Ints, used: int, needed: int) -> Ints:
    grown = np.empty(2 * needed, array.dtype)
    grown[:used] = array[:used]
    return grown


class PairTable:
    """Rows are in the order of their keys, which `packing` draws."""

    def __init__(self, cells: Ints, weights: Ints, total_weight: int, monitor: Monitor) -> None:
        self.weights = weights
        self.label_bits, key_type = (NARROW_LABEL, np.int32) if cells.dtype == np.int16 else (WIDE_LABEL, np.int64)
        # Pages that are never written cost no memory, so the arrays start roomy.
        rows = len(cells) // 4 + 1024
        count_type: DTypeLike = np.int32 if total_weight < 1 << 31 else np.int64
        self.keys: Ints = np.empty(rows, key_type)
        self.counts: Ints = np.empty(rows, count_type)
        self.bounds: Ints = np.zeros(rows + 1, np.uint32 if 3 * len(cells) < 1 << 32 else np.int64)
        self.sites: Ints = np.empty(3 * len(cells), np.uint32)  # A merge frees a cell and adds two sites at most.
        self.size = 0
        self._block = max(INDEX_BLOCK, len(cells) // 256)  # Larger blocks write longer runs of each pair's sites.
        self._index(cells, monitor)

    def pair(self, row: int) -> tuple[int, int]:
        newer, label = packing.key_parts(self.keys.item(row), self.label_bits)
        older, newer_is_right = packing.label_parts(label)
        return (older, newer) if newer_is_right else (newer, older)

    def pairs(self, rows: Ints | slice) -> tuple[Ints, Ints]:
        newer, labels = packing.key_parts(self.keys[rows], self.label_bits)
        older, newer_is_right = packing.label_parts(labels)
        return np.where(newer_is_right, older, newer), np.where(newer_is_right, newer, older)

    def rows(self, keys: Ints) -> NDArray[np.intp]:
        return self.keys[: self.size].searchsorted(keys)

    def find(self, left: int, right: int) -> int | None:
        """The row of a pair that occurs now."""
        label = packing.label(min(left, right), left < right)
        key = self.keys.dtype.type(packing.key(max(left, right), label, self.label_bits))
        row = int(self.keys[: self.size].searchsorted(key))
        return row if row < self.size and self.keys[row] == key and self.counts[row] > 0 else None

    def sites_of(self, row: int) -> Ints:
        return self.sites[self.bounds.item(row) : self.bounds.item(row + 1)]

    def weigh(self, sites: Ints) -> Ints:
        """Pieces that occur more than once come first. `weights` covers their cells, and ends in a 1."""
        return self.weights.take(sites, mode="clip")

    def total_weight(self, ordered_sites: Ints) -> int:
        repeated = int(ordered_sites.searchsorted(len(self.weights)))
        return int(self.weights.take(ordered_sites[:repeated]).sum()) + len(ordered_sites) - repeated

    def append(self, keys: Ints, counts: Ints, ends: Ints) -> None:
        """Add rows whose sites are already in place, up to `ends`."""
        start, end = self.size, self.size + len(keys)
        if end > len(self.keys):
            self.keys, self.counts = _grown(self.keys, start, end), _grown(self.counts, start, end)
            self.bounds = _grown(self.bounds, start + 1, end + 1)
        self.keys[start:end], self.counts[start:end], self.bounds[start + 1 : end + 1] = keys, counts, ends
        self.size = end

    def widen(self) -> None:
        newer, labels = packing.key_parts(self.keys[: self.size].astype(np.int64), NARROW_LABEL)
        self.keys = np.empty(len(self.keys), np.int64)
        self.keys[: self.size] = packing.key(newer, labels, WIDE_LABEL)
        self.label_bits = WIDE_LABEL

    def _block_keys(self, cells: Ints, start: int) -> tuple[Ints, NDArray[np.intp]]:
        window = cells[start : start + self._block + 1].astype(self.keys.dtype)
        left, right = window[:-1], window[1:]
        places = np.flatnonzero((left != EDGE) & (right != EDGE))
        return packing.key_of_pairs(left, right, self.label_bits).take(places), places

    def _block_sizes(self, cells: Ints, start: int) -> tuple[Ints, Ints]:
        keys = np.sort(self._block_keys(cells, start)[0])
        starts = run_starts(keys)
        return keys[starts[:-1]], np.diff(starts)

    def _block_sites(self, cells: Ints, start: int) -> tuple[Ints, Ints, Ints, Ints]:
        """The rows that occur in a block, where each one's sites start, their weights, and the sites."""
        keys, places = self._block_keys(cells, start)
        if self.label_bits == NARROW_LABEL:
            keys, places = packing.halves(np.sort(packing.joined(keys.astype(np.int64), places)))
            keys = keys.astype(np.int32)
        else:
            order = keys.argsort(kind="stable")
            keys, places = keys[order], places[order]
        starts, sites = run_starts(keys), places + start
        weighted = start < len(self.weights) and len(sites)
        counts = np.add.reduceat(self.weigh(sites), starts[:-1], dtype=np.int64) if weighted else np.diff(starts)
        return self.rows(keys[starts[:-1]]), starts, counts, sites.astype(np.uint32)

    def _index(self, cells: Ints, monitor: Monitor) -> None:
        """A counting sort in two passes, so that no temporary is as large as the corpus."""
        blocks = range(0, len(cells) - 1, self._block)
        seen: list[tuple[Ints, Ints]] = [(self.keys[:0], np.zeros(0, np.int64))]
        for done, block in enumerate(in_order(partial(self._block_sizes, cells), blocks), 1):
            monitor.report(Stage.INDEXING, done, 3 * len(blocks))
            seen.append(block)
            if done == len(blocks) or sum(len(keys) for keys, _ in seen) > 3 * len(seen[0][0]) + INDEX_BLOCK:
                keys, sizes = (np.concatenate(column) for column in zip(*seen, strict=True))
                order = keys.argsort(kind="stable")
                firsts = run_starts(keys[order])[:-1]
                seen = [(keys[order[firsts]], np.add.reduceat(sizes[order], firsts))]
        keys, sizes = seen[0]
        self.append(keys, np.zeros_like(sizes), np.cumsum(sizes))

        cursors = self.bounds[: self.size].astype(np.int64)
        for done, (rows, starts, counts, sites) in enumerate(in_order(partial(self._block_sites, cells), blocks)):
            monitor.report(Stage.INDEXING, len(blocks) + 2 * done, 3 * len(blocks))
            sizes = np.diff(starts)
            self.sites[np.repeat(cursors[rows] - starts[:-1], sizes) + np.arange(len(sites))] = sites
            cursors[rows] += sizes
            self.counts[rows] += counts
