"""A lattice has all the ways to cut some words into pieces. One pass finds the expected split, and one the best.

The words are longest first, so those that reach a column are the first few. A node is a word at a column, and each
pass does one column of all words at a time:

    column      0   1   2   3
    word 0      0   3   6   8       Node 6 is word 0 after two symbols. One symbol leads there from node 3,
    word 1      1   4   7           and an arc from node 0, if those two symbols are a piece.
    word 2      2   5

The corpus as lattices, in blocks that stay in the cache and are work for a thread each.
"""

from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass, replace
from functools import partial
from typing import NamedTuple, TypeVar

import numpy as np

from tokui.core.parallel import in_order
from tokui.core.progress import Monitor
from tokui.training.unigram.seed import Seed
from tokui.training.unigram.trie import NO_PIECE, Floats, Ints, Texts, Trie, ranges

LONGEST_WORD = 255  # Longer ones are cut, since each column takes a round of array operations.
# Scores are whole numbers over this. Their sums are then exact, so a tie is one for `tokenizers` too.
GRAIN = 4096
_PIECE_BITS, _LENGTH_BITS = 20, 8
_SCORE_SHIFT = _PIECE_BITS + _LENGTH_BITS
_LARGEST_EXPONENT = 700.0

BLOCK = 1 << 18  # Symbols.


class Expectation(NamedTuple):
    counts: Floats
    likelihood: float
    """This is the log of the words' probability, over all their splits."""


class _Column(NamedTuple):
    number: int
    nodes: slice
    before: slice
    """This is the nodes of the same words, one column earlier."""
    arcs: slice


@dataclass(frozen=True, eq=False)
class Lattice:
    weights: Ints
    """Each word occurs so often."""
    lengths: Ints
    firsts: Ints
    """These are each column's first node, and then the number of nodes."""
    symbols: Ints
    """This symbol leads to each node. It is also that piece's number."""
    arc_firsts: Ints
    """These are the first arc that ends in each column, and then the number of arcs."""
    arc_starts: Ints
    arc_words: Ints
    arc_lengths: Ints
    arc_pieces: Ints

    @classmethod
    def of(cls, words: Texts, weights: Ints, trie: Trie, *, whole_words: bool = True) -> "Lattice":
        """Without `whole_words`, no word is one piece."""
        heights = np.cumsum(np.bincount(words.lengths)[::-1])[::-1]
        firsts = np.append(0, np.cumsum(heights))
        word_at = np.repeat(np.arange(len(words), dtype=np.int32), words.lengths)
        column_at = ranges(np.zeros_like(words.lengths), words.lengths).astype(np.uint8)
        symbols = np.zeros(firsts[-1], np.int32)
        symbols[firsts[1:].take(column_at) + word_at] = words.symbols

        found: list[tuple[Ints, Ints, Ints]] = [(np.zeros(0, np.intp), np.zeros(0, np.uint8), np.zeros(0, np.int32))]
        for length, places, pieces in trie.matches(words):
            kept = slice(None) if whole_words else words.lengths.take(word_at.take(places)) > length
            found.append((places[kept], np.full(len(places), length, np.uint8)[kept], pieces[kept]))
        places, lengths, pieces = map(np.concatenate, zip(*found, strict=True))
        ends = column_at.take(places) + lengths
        order = ends.argsort(kind="stable")
        places = places.take(order)
        arc_words = word_at.take(places)
        arc_starts = firsts.astype(np.int32).take(column_at.take(places)) + arc_words
        arc_firsts = np.append(0, np.cumsum(np.bincount(ends, minlength=len(heights))))
        arcs = arc_firsts, arc_starts, arc_words, lengths.take(order), pieces.take(order)
        return cls(weights, words.lengths, firsts, symbols, *arcs)

    def renumbered(self, numbers: Ints) -> "Lattice":
        """Give the lattice for a vocabulary in which each piece has a new number, or NO_PIECE. Symbols keep theirs."""
        pieces = numbers.take(self.arc_pieces)
        kept = np.flatnonzero(pieces != NO_PIECE)
        return replace(
            self,
            arc_firsts=kept.searchsorted(self.arc_firsts),
            arc_starts=self.arc_starts.take(kept),
            arc_words=self.arc_words.take(kept),
            arc_lengths=self.arc_lengths.take(kept),
            arc_pieces=pieces.take(kept),
        )

    def _columns(self) -> Iterator[_Column]:
        firsts, arcs = self.firsts.tolist(), self.arc_firsts.tolist()
        for number in range(1, len(firsts) - 1):
            first, end, before = firsts[number], firsts[number + 1], firsts[number - 1]
            yield _Column(
                number, slice(first, end), slice(before, before + end - first), slice(*arcs[number : number + 2])
            )

    def _last_nodes(self) -> Ints:
        nodes: Ints = self.firsts.take(self.lengths) + np.arange(len(self.lengths))
        return nodes

    def expectation(self, scores: Floats) -> Expectation:
        """Find the odds of each way to reach a node going forwards, and give each way its share going backwards."""
        logs, totals, odds = scores.take(self.symbols), np.ones(len(self.symbols)), scores.take(self.arc_pieces)
        logs[: len(self.lengths)] = 0
        columns = list(self._columns())
        for _, nodes, before, arcs in columns:
            here, ways, words = logs[nodes], odds[arcs], self.arc_words[arcs].astype(np.intp)
            here += logs[before]
            ways += logs.take(self.arc_starts[arcs])
            ways -= here.take(words)
            np.exp(np.minimum(ways, _LARGEST_EXPONENT, out=ways), out=ways)
            totals[nodes] += np.bincount(words, ways, len(here))
            here += np.log(totals[nodes])

        passing, last_nodes = np.zeros(len(logs)), self._last_nodes()
        passing[last_nodes] = self.weights
        for _, nodes, before, arcs in reversed(columns):
            by_symbol = passing[nodes]
            by_symbol /= totals[nodes]
            passing[before] += by_symbol
            odds[arcs] *= by_symbol.take(self.arc_words[arcs])
            np.add.at(passing, self.arc_starts[arcs], odds[arcs])
        counts = np.bincount(self.arc_pieces, odds, len(scores)).astype(np.float64, copy=False)
        by_symbols = np.bincount(self.symbols[len(self.lengths) :], passing[len(self.lengths) :])
        counts[: len(by_symbols)] += by_symbols
        return Expectation(counts, float((logs.take(last_nodes) * self.weights).sum()))

    def _best_ways(self, scores: Floats) -> Ints:
        """Pack each node's ways as | the best path's score | its last piece's length: 8 | that piece: 20 |. The
        greatest wins.
        """
        worth = (scores * GRAIN).astype(np.int64) << _SCORE_SHIFT | np.arange(len(scores))
        best = worth.take(self.symbols) | 1 << _PIECE_BITS
        best[: len(self.lengths)] = 0
        ways = worth.take(self.arc_pieces) | self.arc_lengths.astype(np.int64) << _PIECE_BITS
        only_score = -1 << _SCORE_SHIFT
        for _, nodes, before, arcs in self._columns():
            best[nodes] += best[before] & only_score
            np.maximum.at(
                best[nodes], self.arc_words[arcs], ways[arcs] + (best.take(self.arc_starts[arcs]) & only_score)
            )
        return best

    def best_splits(self, scores: Floats) -> tuple[Ints, Ints]:
        """Give for each token of each word's best split the word and the piece."""
        best, words, pieces = self._best_ways(scores), [], []
        unfinished: Ints = np.arange(len(self.lengths))
        columns = self.lengths
        while len(unfinished):
            ways = best.take(self.firsts.take(columns) + unfinished)
            words.append(unfinished)
            pieces.append(ways & (1 << _PIECE_BITS) - 1)
            columns = columns - (ways >> _PIECE_BITS & (1 << _LENGTH_BITS) - 1)
            going_on = np.flatnonzero(columns)
            unfinished, columns = unfinished.take(going_on), columns.take(going_on)
        return np.concatenate(words), np.concatenate(pieces)


Item = TypeVar("Item")
Result = TypeVar("Result")


class Fit(NamedTuple):
    """It says how a vocabulary with its scores fits the corpus."""

    likelihood: float
    expected: Floats
    """This is each piece's count over all splits, each weighted by its probability."""
    uses: Ints
    """This is each piece's count in the best splits."""


def each(work: Callable[[Item], Result], items: Iterable[Item], monitor: Monitor) -> Iterator[Result]:
    for result in in_order(work, items):
        monitor.check()
        yield result


def blocks_of(lengths: Ints) -> list[Ints]:
    """Give the places of some texts, longest first, in parts of about BLOCK symbols."""
    order = (~lengths.astype(np.uint8)).argsort(kind="stable")
    ends = np.cumsum(lengths[order])
    cuts = ends.searchsorted(np.arange(BLOCK, lengths.sum(), BLOCK))
    return [block for block in np.split(order, cuts) if len(block)]


def numbers_for(members: Ints, among: int) -> Ints:
    """Give for each of some pieces its place in `members`."""
    numbers = np.full(among, NO_PIECE, np.int32)
    numbers[members] = np.arange(len(members))
    return numbers


def _fit(scores: Floats, lattice: Lattice) -> Fit:
    expected, likelihood = lattice.expectation(scores)
    words, pieces = lattice.best_splits(scores)
    return Fit(likelihood, expected, np.bincount(pieces, lattice.weights.take(words), len(scores)).astype(np.int64))


class CorpusLattices:
    def __init__(self, words: Texts, counts: Ints, seed: Seed) -> None:
        self.seed, self.word_count = seed, int(counts.sum())
        self._words, self._counts = words, counts
        self._members: Ints = np.zeros(0, np.intp)
        self._lattices: list[Lattice] = []

    def _built(self, numbers: Ints, block: Ints) -> Lattice:
        return Lattice.of(self._words.take(block), self._counts[block], self.seed.trie).renumbered(numbers)

    def _hold(self, members: Ints, monitor: Monitor) -> None:
        """Going forward only drops arcs. Pieces that come back need a new search."""
        places = numbers_for(self._members, len(self.seed.pieces)).take(members)
        if (places == NO_PIECE).any():
            self._members, self._lattices = self._members[:0], []
            build = partial(self._built, numbers_for(members, len(self.seed.pieces)))
            self._lattices = list(each(build, blocks_of(self._words.lengths), monitor))
        elif len(members) < len(self._members):
            drop = partial(Lattice.renumbered, numbers=numbers_for(places, len(self._members)))
            self._lattices = list(each(drop, self._lattices, monitor))
        self._members = members

    def fit(self, members: Ints, scores: Floats, monitor: Monitor) -> Fit:
        self._hold(members, monitor)
        likelihood, expected, uses = 0.0, np.zeros(len(members)), np.zeros(len(members), np.int64)
        for part in each(partial(_fit, scores), self._lattices, monitor):
            likelihood += part.likelihood
            expected += part.expected
            uses += part.uses
        return Fit(round(likelihood, 3), expected, uses)  # Processors differ in the last digits, and it is saved.
