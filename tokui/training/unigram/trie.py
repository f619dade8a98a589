"""Find every place where a piece stands in some texts, one length at a time."""

from collections.abc import Iterator
from typing import NamedTuple

import numpy as np

from tokui.core.progress import Monitor
from tokui.training.unigram.texts import Ints, Texts

NO_PIECE = -1


class _Level(NamedTuple):
    """The distinct beginnings of one length. A key is the place of the shorter beginning, with one more symbol."""

    keys: Ints
    pieces: Ints


class Matches(NamedTuple):
    length: int
    places: Ints
    pieces: Ints


class Trie:
    def __init__(self, pieces: Texts, symbols: int, monitor: Monitor) -> None:
        self._symbols, self._levels = symbols, []
        chosen = np.flatnonzero(pieces.lengths > 1)
        nodes = pieces.symbols[pieces.starts[chosen]].astype(np.int64)
        for length in range(2, pieces.lengths.max() + 1):
            monitor.check()
            keys = nodes * symbols + pieces.symbols[pieces.starts[chosen] + length - 1]
            keys, nodes = np.unique(keys, return_inverse=True)
            ends_here = pieces.lengths[chosen] == length
            found = np.full(len(keys), NO_PIECE, np.int32)
            found[nodes[ends_here]] = chosen[ends_here]
            self._levels.append(_Level(keys, found))
            chosen, nodes = chosen[~ends_here], nodes[~ends_here]

    def matches(self, texts: Texts) -> Iterator[Matches]:
        """Those of two symbols or more."""
        room = texts.room()
        places: Ints = np.arange(len(room))
        nodes: Ints = texts.symbols.astype(np.int64)
        for length, level in enumerate(self._levels, 2):
            fits = np.flatnonzero(room.take(places) >= length)
            if not len(fits):
                return
            places = places.take(fits)
            keys = nodes.take(fits) * self._symbols + texts.symbols.take(places + length - 1)
            if length == 2:  # Searching in order stays in the cache. Longer keys keep this order well enough.
                order = keys.argsort()
                places, keys = places.take(order), keys.take(order)
            nodes = level.keys.searchsorted(keys)
            known = np.flatnonzero(level.keys.take(nodes, mode="clip") == keys)
            places, nodes = places.take(known), nodes.take(known)
            pieces = level.pieces.take(nodes)
            whole = np.flatnonzero(pieces != NO_PIECE)
            yield Matches(length, places.take(whole), pieces.take(whole))
