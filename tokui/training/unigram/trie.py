"""Hold many short texts as arrays, and find every place where a piece stands in them."""

from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from tokui.core.progress import Monitor

NO_PIECE = -1

Ints = NDArray[np.integer[Any]]
Floats = NDArray[np.float64]
Mask = NDArray[np.bool_]


def ranges(starts: Ints, lengths: Ints) -> Ints:
    """Give all the places of several ranges, one range after the other."""
    places = np.repeat(starts - np.cumsum(lengths) + lengths, lengths)
    places += np.arange(len(places))
    return places


@dataclass(frozen=True, eq=False)
class Texts:
    symbols: Ints
    """They lie end to end. A symbol is a place in the alphabet."""
    lengths: Ints

    @classmethod
    def joined(cls, parts: list["Texts"]) -> "Texts":
        return cls(np.concatenate([part.symbols for part in parts]), np.concatenate([part.lengths for part in parts]))

    @cached_property
    def starts(self) -> Ints:
        starts: Ints = np.cumsum(self.lengths) - self.lengths
        return starts

    def __len__(self) -> int:
        return len(self.lengths)

    def take(self, chosen: Ints) -> "Texts":
        lengths = self.lengths[chosen]
        return Texts(self.symbols.take(ranges(self.starts[chosen], lengths)), lengths)

    def room(self) -> Ints:
        """Give for each place how many symbols its text has from there on."""
        room = np.repeat((self.starts + self.lengths).astype(np.uint16), self.lengths)
        room -= np.arange(len(room), dtype=np.uint32).astype(np.uint16)  # Both wrap around alike.
        return room

    def spelled(self, alphabet: str) -> list[str]:
        separator = "\ud800"  # No text holds a lone surrogate.
        codes = np.array(list(map(ord, alphabet)), "<u4").take(self.symbols)
        parted = np.insert(codes, self.starts[1:], ord(separator))
        return parted.tobytes().decode("utf-32-le", "surrogatepass").split(separator)


class _Level(NamedTuple):
    """It has the distinct beginnings of one length.

    A key is the place of the shorter beginning, with one more symbol.
    """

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
        """Find the pieces of two symbols or more."""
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
