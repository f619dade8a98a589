"""The corpus as lattices, in blocks that stay in the cache and are work for a thread each."""

from collections.abc import Callable, Iterable, Iterator
from functools import partial
from typing import NamedTuple, TypeVar

import numpy as np

from tokui.core.parallel import in_order
from tokui.core.progress import Monitor
from tokui.training.unigram.lattice import Lattice
from tokui.training.unigram.seeding import Seed
from tokui.training.unigram.texts import Floats, Ints, Texts
from tokui.training.unigram.trie import NO_PIECE

BLOCK = 1 << 18  # Symbols.
Item = TypeVar("Item")
Result = TypeVar("Result")


class Fit(NamedTuple):
    """How a vocabulary with its scores fits the corpus."""

    likelihood: float
    expected: Floats
    """By piece, its count over all splits, each weighted by its probability."""
    uses: Ints
    """By piece, its count in the best splits."""


def each(work: Callable[[Item], Result], items: Iterable[Item], monitor: Monitor) -> Iterator[Result]:
    for result in in_order(work, items):
        monitor.check()
        yield result


def blocks_of(lengths: Ints) -> list[Ints]:
    """The places of some texts, longest first, in parts of about BLOCK symbols."""
    order = (~lengths.astype(np.uint8)).argsort(kind="stable")
    ends = np.cumsum(lengths[order])
    cuts = ends.searchsorted(np.arange(BLOCK, lengths.sum(), BLOCK))
    return [block for block in np.split(order, cuts) if len(block)]


def numbers_for(members: Ints, among: int) -> Ints:
    """For each of some pieces, its place in `members`."""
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
