"""Merge a pair throughout the corpus, and take the merge back. Each touches only the pair's own sites.

`cells` holds every distinct word once, between edges. A token spans one cell for each base symbol, and
keeps its symbol in the first cell and ~symbol in the last, so neighbours are found without links:

    | 0 | the | ? | ~the | y | 0 |      would be a token of three cells, then one of one cell
"""

from dataclasses import dataclass
from functools import partial
from typing import NamedTuple, Protocol

import numpy as np
from numpy.typing import NDArray

from tokui.core.parallel import side_by_side
from tokui.core.progress import Monitor
from tokui.core.system import cores, give_back_memory
from tokui.training.bpe.arrays import packing
from tokui.training.bpe.arrays.pair_index import Births, add_births, births_of, index_pairs
from tokui.training.bpe.arrays.pairs import EDGE, MAX_NARROW_SYMBOL, Ints, PairTable, symbol_of

BLOCK = 1 << 14  # Sites at a time: their cells stay in the cache from one array operation to the next.
STRETCH = 6000  # The fewest sites that are worth a thread.
SEARCHED = 1024  # Cells in which an edge is looked for.
MAX_THREADS = 4
LARGE = 1 << 18  # Cells of a corpus whose counting leaves much memory behind.
_FIRST_ENTRY = packing.entry(EDGE + 1, False, 0)  # Those before it have an edge for a neighbour.
ABSENT = -1  # A merge whose pair does not occur has this row.


@dataclass
class EncodedWords:
    cells: Ints
    weights: Ints
    token_counts: list[int]
    block_languages: Ints | None = None
    """Where the words are of several languages, this has the language of each block of cells."""
    language_lengths: tuple[int, ...] = ()


class MergeObserver(Protocol):
    def merged(self, count: int) -> None:
        """The last so many merges have just been made, together."""

    def undoing(self) -> None:
        """The last merge is about to be taken back."""


Sites = NDArray[np.intp]


class Applied(NamedTuple):
    row: int
    first_born: int
    weight: int
    one_word: bool
    """All occurrences lay in one distinct word."""


class _Merged(NamedTuple):
    weight: int
    first: int
    last: int
    births: Births


class CellArray:
    def __init__(self, layout: EncodedWords, monitor: Monitor) -> None:
        self.cells = layout.cells
        self.table = PairTable(layout.cells, layout.weights, sum(layout.token_counts))
        self.symbols = symbol_of(len(layout.token_counts))
        index_pairs(self.table, self.cells, self.symbols, monitor)
        if len(self.cells) > LARGE:
            give_back_memory()
        self._threads = min(cores(), MAX_THREADS)
        self.lengths: Sites = np.ones(2 * self.symbols, np.intp)
        self.applied: list[Applied] = []
        self.observer: MergeObserver | None = None

    def live(self, listed: Ints, left: int, right: int) -> Sites:
        """Give those of a pair's listed sites where it still stands."""
        sites = listed.astype(np.intp)
        standing = self.cells.take(sites) == left
        standing &= self.cells[self.lengths.item(left) :].take(sites) == right
        return sites.compress(standing)

    def neighbours(self, sites: Sites, length: int) -> tuple[Ints, Ints]:
        """Give the symbols before and after spans of `length` cells."""
        before = self.cells.take(sites - 1)
        return np.maximum(before, ~before), self.cells[length:].take(sites)

    def merge(self, row: int) -> Applied:
        table = self.table
        left, right = table.pair(row)
        symbol = self.add_symbols([self.lengths.item(left) + self.lengths.item(right)])
        outcomes = side_by_side(partial(self._merge_stretch, left, right, symbol), self._stretches(table.sites_of(row)))
        merged = [outcome for outcome in outcomes if outcome]
        weight = sum(outcome.weight for outcome in merged)
        applied = Applied(row, table.size, weight, self.in_one_word(merged[0].first, merged[-1].last))
        add_births(table, [outcome.births for outcome in merged], symbol)
        self.applied.append(applied)
        self._shift_counts(np.subtract)
        if self.observer:
            self.observer.merged(1)
        return applied

    def merge_absent(self, left: int, right: int) -> Applied:
        """Only give the token its symbol."""
        self.add_symbols([self.lengths.item(left) + self.lengths.item(right)])
        self.applied.append(Applied(ABSENT, self.table.size, 0, False))
        if self.observer:
            self.observer.merged(1)
        return self.applied[-1]

    def undo(self) -> None:
        if self.observer:
            self.observer.undoing()
        if self.applied[-1].row == ABSENT:
            self.applied.pop()
            self.symbols -= 1
            return
        self._shift_counts(np.add)
        applied = self.applied.pop()
        left, right = self.table.pair(applied.row)
        self.symbols -= 1
        listed = self.table.sites_of(applied.row)
        for start in range(0, len(listed), BLOCK):
            sites = listed[start : start + BLOCK].astype(np.intp)
            sites = sites.compress(self.cells.take(sites) == self.symbols)
            self._write(sites, left)
            self._write(sites + self.lengths.item(left), right)
        self.table.size = applied.first_born

    def losses(self) -> tuple[Sites, Ints]:
        """Give the rows from which the last merge's new pairs took their occurrences, and how many. Rows may repeat."""
        table, applied = self.table, self.applied[-1]
        left, right = table.pair(applied.row)
        born = slice(applied.first_born, table.size)
        neighbour, is_before = packing.label_parts(packing.key_parts(table.keys[born], table.label_bits)[1])
        neighbour[neighbour == self.symbols - 1] = left  # Two new tokens in a row met at (right, left).
        lefts, rights = np.where(is_before, neighbour, right), np.where(is_before, left, neighbour)
        keys = packing.key_of_pairs(lefts, rights, table.label_bits)
        order = keys.argsort()  # Searching in order stays in the cache.
        return table.rows(keys[order]), table.counts[born][order]

    def _shift_counts(self, operation: np.ufunc) -> None:
        counts, applied = self.table.counts, self.applied[-1]
        counts[applied.row] = operation(counts[applied.row], applied.weight)
        if self.table.size > applied.first_born:
            operation.at(counts, *self.losses())

    def add_symbols(self, lengths: list[int]) -> int:
        """Add a symbol of each length, and give the first."""
        first, self.symbols = self.symbols, self.symbols + len(lengths)
        if self.symbols - 1 > MAX_NARROW_SYMBOL and self.cells.dtype == np.int16:
            self.cells = self.cells.astype(np.int32)
            self.table.widen()
        if self.symbols > len(self.lengths):
            self.lengths = np.pad(self.lengths, (0, self.symbols))
        self.lengths[first : self.symbols] = lengths
        return first

    def cuts(self, listed: Ints, all_sites: int) -> list[int]:
        """Find edges that part a merge's sites evenly, for a thread each. The stretches between them share no cell."""
        count = min(self._threads, all_sites // STRETCH)
        cuts: set[int] = set()
        for part in range(1, count):
            near = listed.item(len(listed) * part // count)
            edges = np.flatnonzero(self.cells[near : near + SEARCHED] == EDGE)
            cuts.update((near + edges[:1]).tolist())
        return sorted(cuts)

    def _stretches(self, listed: Ints) -> list[Ints]:
        cuts = self.cuts(listed, len(listed))
        return np.split(listed, listed.searchsorted(np.array(cuts, listed.dtype))) if cuts else [listed]

    def _merge_stretch(self, left: int, right: int, symbol: int, listed: Ints) -> _Merged | None:
        if left == right:
            listed = _every_second(self.live(listed, left, right), self.lengths.item(left))

        # A block's last neighbour may be merged by the next block, so reading runs one block behind writing.
        merged: list[Sites] = []
        entries: list[Ints] = []
        for start in range(0, len(listed), BLOCK):
            sites = self.live(listed[start : start + BLOCK], left, right)
            if len(sites):
                self.cells[self.lengths.item(left) :][sites] = ~symbol
                self._write(sites, symbol)
                if merged:
                    entries += self._entries(merged[-1], symbol)
                merged.append(sites)
        if not merged:
            return None
        entries += self._entries(merged[-1], symbol)
        weight = sum(map(self.table.total_weight, merged))
        found = np.concatenate(entries)
        found.sort()
        births = births_of(self.table, found[found.searchsorted(_FIRST_ENTRY) :])
        return _Merged(weight, merged[0].item(0), merged[-1].item(-1), births)

    def _write(self, sites: Sites, symbol: int) -> None:
        self.cells[self.lengths.item(symbol) - 1 :][sites] = ~symbol
        self.cells[sites] = symbol

    def _entries(self, sites: Sites, symbol: int) -> list[Ints]:
        """Give the pairs on both sides of new tokens."""
        before, after = (side.astype(np.intp) for side in self.neighbours(sites, self.lengths.item(symbol)))
        before[before == symbol] = EDGE  # That pair is the earlier token's `after`.
        return [packing.entry(after, False, sites), packing.entry(before, True, sites - self.lengths.take(before))]

    def in_one_word(self, first: int, last: int) -> bool:
        return first == last or (last - first < BLOCK and bool(self.cells[first:last].all()))


def _every_second(sites: Sites, width: int) -> Sites:
    """In a run of one token, pairs overlap. Take them from the left."""
    index = np.arange(len(sites))
    run_start = np.concatenate(([True], np.diff(sites) != width))
    return sites[(index - np.maximum.accumulate(np.where(run_start, index, 0))) % 2 == 0]
