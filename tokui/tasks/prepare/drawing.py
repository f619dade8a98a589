"""Draw documents by lot. A lot depends only on the seed, its purpose and the document's number."""

import hashlib
from collections.abc import Callable, Sequence

import numpy as np

from tokui.tasks.prepare.pool import Numbers

LOTS = 1 << 62
"""Every lot is below this."""
_BINS = 1 << 12
Entrants = Callable[[], tuple[Numbers, Numbers]]
"""Gives the lots and the lengths of some documents."""


def lots_of(numbers: Numbers, seed: int, purpose: str) -> Numbers:
    """SplitMix64, which unlike NumPy's generators gives the same in every version."""
    salt = int.from_bytes(hashlib.sha256(f"{seed} {purpose}".encode()).digest()[:8], "little")
    state = numbers.astype(np.uint64) * np.uint64(0x9E3779B97F4A7C15) + np.uint64(salt)
    state = (state ^ (state >> np.uint64(30))) * np.uint64(0xBF58476D1CE4E5B9)
    state = (state ^ (state >> np.uint64(27))) * np.uint64(0x94D049BB133111EB)
    return ((state ^ (state >> np.uint64(31))) >> np.uint64(2)).astype(np.int64)


def cutoff_for(entrants: Sequence[Entrants], tokens: float) -> int:
    """The documents with a lot below it hold those tokens, to the nearest document. Two passes find it."""
    width, tally = LOTS // _BINS, np.zeros(_BINS)
    for lots, lengths in (read() for read in entrants):
        tally += np.bincount(lots // width, lengths, _BINS)
    last = int(np.searchsorted(np.cumsum(tally), tokens))
    close = [np.empty((2, 0), np.int64)]
    for lots, lengths in (read() for read in entrants):
        close.append(np.stack([lots, lengths])[:, lots // width == last])
    lots, lengths = np.concatenate(close, axis=1)
    order = np.argsort(lots)
    middles = tally[:last].sum() + np.cumsum(lengths[order]) - lengths[order] / 2
    left_out = lots[order][middles > tokens]
    return int(left_out[0]) if len(left_out) else (last + 1) * width


def extremes_of(entrants: Sequence[Entrants]) -> tuple[int, int]:
    """The lowest lot and the highest."""
    pairs = [(int(lots.min()), int(lots.max())) for lots, _ in (read() for read in entrants)]
    return min(low for low, _ in pairs), max(high for _, high in pairs)
