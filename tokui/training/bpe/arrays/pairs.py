"""The table of pairs has for each one its count, and the sites where it occurred when it was born.

A pair is born by one merge and only loses occurrences after that. Rows are ordered by the pair's newer symbol, so a
merge appends rows and undoing it truncates them. Sites that went stale stay listed.
"""

from typing import Any, NamedTuple, TypeVar

import numpy as np
from numpy.typing import DTypeLike, NDArray

from tokui.tokenizer.vocab import Pair
from tokui.training.bpe.arrays import packing

Ints = NDArray[np.integer[Any]]
Numbers = TypeVar("Numbers", int, Ints)
EDGE = 0  # The symbol between words. It never pairs.
MAX_NARROW_SYMBOL = np.iinfo(np.int16).max
NARROW_LABEL, WIDE_LABEL = 16, 32


def symbol_of(token: Numbers) -> Numbers:
    return token + 1


def token_of(symbol: Numbers) -> Numbers:
    return symbol - 1


def cell_type(last_symbol: int) -> type[np.signedinteger[Any]]:
    return np.int16 if last_symbol <= MAX_NARROW_SYMBOL else np.int32


def run_starts(values: Ints) -> NDArray[np.intp]:
    """Give where each run of equal values starts, and where the last one ends."""
    changes = np.empty(len(values) + 1, bool)
    np.not_equal(values[1:], values[:-1], out=changes[1:-1])
    changes[0] = changes[-1] = True
    return changes.nonzero()[0]


def _grown(array: Ints, used: int, needed: int) -> Ints:
    grown = np.empty(2 * needed, array.dtype)
    grown[:used] = array[:used]
    return grown


class Runs(NamedTuple):
    """These sites are ready to be listed, in a run for each pair."""

    sites: Ints
    starts: Ints
    """This is where each run starts, and where the last one ends."""
    destinations: Ints
    """This is where each run goes among the table's sites."""


class PairTable:
    """Rows are in the order of their keys, which `packing` draws."""

    def __init__(self, cells: Ints, weights: Ints, total_weight: int) -> None:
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

    def pair(self, row: int) -> tuple[int, int]:
        newer, label = packing.key_parts(self.keys.item(row), self.label_bits)
        older, newer_is_right = packing.label_parts(label)
        return (older, newer) if newer_is_right else (newer, older)

    def tokens(self, row: int) -> Pair:
        left, right = self.pair(row)
        return token_of(left), token_of(right)

    def pairs(self, rows: Ints | slice) -> tuple[Ints, Ints]:
        newer, labels = packing.key_parts(self.keys[rows], self.label_bits)
        older, newer_is_right = packing.label_parts(labels)
        return np.where(newer_is_right, older, newer), np.where(newer_is_right, newer, older)

    def rows(self, keys: Ints) -> NDArray[np.intp]:
        return self.keys[: self.size].searchsorted(keys)

    def find(self, left: int, right: int) -> int | None:
        """Give the row of a pair that occurs now."""
        label = packing.label(min(left, right), left < right)
        key = self.keys.dtype.type(packing.key(max(left, right), label, self.label_bits))
        row = int(self.keys[: self.size].searchsorted(key))
        return row if row < self.size and self.keys[row] == key and self.counts[row] > 0 else None

    def sites_of(self, row: int) -> Ints:
        return self.sites[self.bounds.item(row) : self.bounds.item(row + 1)]

    def weigh(self, sites: Ints) -> Ints:
        """Words that occur more than once come first. `weights` covers their cells, and ends in a 1."""
        return self.weights.take(sites, mode="clip")

    def weigh_runs(self, sites: Ints, starts: Ints) -> Ints:
        """Give the weight of the sites from each start to the next.

        In Chinese few words repeat, so few are looked up.
        """
        repeated = np.flatnonzero(sites < len(self.weights))
        extra = np.zeros(len(repeated) + 1, np.int64)
        np.cumsum(self.weights.take(sites.take(repeated)) - 1, out=extra[1:])
        through = extra.take(repeated.searchsorted(starts)) + starts
        return through[1:] - through[:-1]

    def total_weight(self, ordered_sites: Ints) -> int:
        repeated = int(ordered_sites.searchsorted(len(self.weights)))
        return int(self.weights.take(ordered_sites[:repeated]).sum()) + len(ordered_sites) - repeated

    def list_sites(self, runs: Runs) -> None:
        places = np.repeat(runs.destinations - runs.starts[:-1], np.diff(runs.starts))
        places += np.arange(len(runs.sites))
        self.sites[places] = runs.sites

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
