"""Many short texts as arrays: the corpus's words, and the pieces of a vocabulary."""

from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np
from numpy.typing import NDArray

Ints = NDArray[np.integer[Any]]
Floats = NDArray[np.float64]
Mask = NDArray[np.bool_]


def ranges(starts: Ints, lengths: Ints) -> Ints:
    """All the places of several ranges, one range after the other."""
    places = np.repeat(starts - np.cumsum(lengths) + lengths, lengths)
    places += np.arange(len(places))
    return places


@dataclass(frozen=True, eq=False)
class Texts:
    symbols: Ints
    """End to end. A symbol is a place in the alphabet."""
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
        """For each place, how many symbols its text has from there on."""
        room = np.repeat((self.starts + self.lengths).astype(np.uint16), self.lengths)
        room -= np.arange(len(room), dtype=np.uint32).astype(np.uint16)  # Both wrap around alike.
        return room

    def spelled(self, alphabet: str) -> list[str]:
        separator = "\ud800"  # No text holds a lone surrogate.
        codes = np.array(list(map(ord, alphabet)), "<u4").take(self.symbols)
        parted = np.insert(codes, self.starts[1:], ord(separator))
        return parted.tobytes().decode("utf-32-le", "surrogatepass").split(separator)
