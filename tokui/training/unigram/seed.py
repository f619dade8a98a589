"""The seed is Unigram's first vocabulary: every symbol, and the substrings that repeat.

A substring can only repeat where its beginning does, so each length is counted at the places that the last one left.
"""

from collections.abc import Iterator
from dataclasses import dataclass
from functools import partial
from typing import NamedTuple

import numpy as np

from tokui.core.parallel import in_order
from tokui.core.progress import Monitor, Stage
from tokui.training.unigram.trie import Ints, Texts, Trie, ranges

GROUP = 1 << 19  # Places that are sorted at a time, between two looks at whether to stop.


@dataclass(frozen=True, eq=False)
class Seed:
    """A piece is known by its place here: the alphabet first, then by length, then in the order of the symbols."""

    pieces: Texts
    counts: Ints
    spelled: list[str]
    places: dict[str, int]
    """It gives a piece's place by its spelling."""
    trie: Trie
    symbols: int


class _Repeats(NamedTuple):
    """These substrings are of one length."""

    places: Ints
    """Each occurs at this place, among others."""
    counts: Ints


class _Open(NamedTuple):
    """A repeated substring starts at these places. Those of one substring are together."""

    places: Ints
    is_first: Ints


def _groups(found: _Open) -> Iterator[_Open]:
    """Cut the places into groups of about GROUP, which never divide a substring's."""
    firsts = np.append(np.flatnonzero(found.is_first), len(found.places))
    cuts = np.unique(firsts[firsts.searchsorted(np.arange(0, len(found.places), GROUP))])
    for start, end in zip(cuts, [*cuts[1:], len(found.places)], strict=True):
        yield _Open(found.places[start:end], found.is_first[start:end])


class _Counter:
    def __init__(self, words: Texts, counts: Ints, symbols: int) -> None:
        self._symbols, self._room, self._alphabet_size = words.symbols, words.room(), symbols
        self._weights = np.repeat(counts, words.lengths)

    def by_symbol(self, monitor: Monitor) -> tuple[Ints, _Open]:
        counts = np.bincount(self._symbols, self._weights, self._alphabet_size).astype(np.int64)
        monitor.check()
        narrow = self._symbols.astype(np.min_scalar_type(self._alphabet_size))  # Up to 16 bits, it is a radix sort.
        places = narrow.argsort(kind="stable").astype(np.uint32)
        sizes = np.bincount(self._symbols)
        is_first = np.zeros(len(places), np.int8)
        is_first[(np.cumsum(sizes) - sizes)[sizes > 0]] = 1
        return counts, _Open(places, is_first)

    def longer(self, length: int, shorter: _Open) -> tuple[_Repeats, _Open]:
        fits = np.flatnonzero(self._room.take(shorter.places) >= length)
        places = shorter.places.take(fits)
        keys = np.cumsum(shorter.is_first, dtype=np.int64).take(fits) * self._alphabet_size
        keys += self._symbols[length - 1 :].take(places)
        order = keys.argsort()
        places = places.take(order)
        is_first = np.diff(keys.take(order), prepend=-1).astype(bool)
        firsts = np.flatnonzero(is_first)
        sizes = np.diff(firsts, append=len(places))
        counts = np.add.reduceat(self._weights.take(places), firsts, dtype=np.int64) if len(places) else sizes
        repeats = counts > 1
        kept = np.flatnonzero(np.repeat(repeats, sizes))
        return _Repeats(places[firsts[repeats]], counts[repeats]), _Open(
            places.take(kept), is_first.take(kept).view(np.int8)
        )


def _repeats(counter: _Counter, found: _Open, longest: int, monitor: Monitor) -> Iterator[_Repeats]:
    """Give the repeated substrings of each length from 2."""
    for length in range(2, longest + 1):
        if not len(found.places):
            return
        parts = []
        for part in in_order(partial(counter.longer, length), _groups(found)):
            monitor.report(Stage.SEEDING, length - 2, longest - 1)
            parts.append(part)
        yield _Repeats(*map(np.concatenate, zip(*(repeats for repeats, _ in parts), strict=True)))
        found = _Open(*map(np.concatenate, zip(*(still for _, still in parts), strict=True)))


def _best(worth: Ints, most: int) -> Ints:
    """Give the places of the best, in order. Among equals the earlier ones win."""
    if len(worth) <= most:
        return np.arange(len(worth))
    least = np.partition(worth, -most)[-most]
    is_chosen = worth > least
    is_chosen[np.flatnonzero(worth == least)[: most - np.count_nonzero(is_chosen)]] = True
    return np.flatnonzero(is_chosen)


def seed_of(words: Texts, counts: Ints, alphabet: str, longest: int, most: int, monitor: Monitor) -> Seed:
    """Of over `most` pieces, those stay that cover the most text."""
    counter = _Counter(words, counts, len(alphabet))
    symbol_counts, found = counter.by_symbol(monitor)
    places, piece_counts, lengths = np.zeros((3, 0), np.int64)
    for length, repeats in enumerate(_repeats(counter, found, longest, monitor), 2):
        places, piece_counts = np.append(places, repeats.places), np.append(piece_counts, repeats.counts)
        lengths = np.append(lengths, np.full(len(repeats.places), length))
        kept = _best(piece_counts * lengths, most - len(alphabet))
        places, piece_counts, lengths = places[kept], piece_counts[kept], lengths[kept]
    singles = Texts(np.arange(len(alphabet), dtype=np.int32), np.ones(len(alphabet), np.int64))
    pieces = Texts.joined([singles, Texts(words.symbols.take(ranges(places, lengths)), lengths)])
    monitor.check()
    spelled = pieces.spelled(alphabet)
    by_spelling = {}
    for place, text in enumerate(spelled):  # A single call would keep the screen's thread waiting.
        by_spelling[text] = place
    trie = Trie(pieces, len(alphabet), monitor)
    return Seed(pieces, np.append(symbol_counts, piece_counts), spelled, by_spelling, trie, len(alphabet))
