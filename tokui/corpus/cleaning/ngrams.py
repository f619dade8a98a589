"""A batch of texts as arrays, and the hashes of their character n-grams."""

import numpy as np
from numpy.typing import NDArray

Hashes = NDArray[np.uint64]
_MULTIPLIER = 0x9E3779B97F4A7C15


class Batch:
    """Texts, none of them empty, end to end."""

    def __init__(self, texts: list[str]) -> None:
        self.texts = texts
        self.codes = np.frombuffer("".join(texts).encode("utf-32-le", "surrogatepass"), "<u4")
        self.lengths = np.fromiter(map(len, texts), np.int64, len(texts))
        self.starts = np.cumsum(self.lengths) - self.lengths

    def counts(self, mask: NDArray[np.bool_]) -> NDArray[np.int64]:
        """How many marked characters each text has."""
        return np.add.reduceat(mask.view(np.uint8), self.starts, dtype=np.int32).astype(np.int64)

    def ngrams(self, n: int) -> tuple[Hashes, NDArray[np.int64]]:
        """Their hashes, and how many each text has. A text shorter than `n` has none."""
        hashes = np.concatenate((self.codes, np.zeros(n, np.uint32))).astype(np.uint64)
        width = 1
        while width < n:  # Two windows, which may overlap, make a wider one.
            shift = min(width, n - width)
            hashes = hashes[:-shift] * np.uint64(_MULTIPLIER) + hashes[shift:]
            hashes ^= hashes >> np.uint64(29)
            width += shift
        counts = np.maximum(0, self.lengths - n + 1)
        inside = np.repeat(np.tile([True, False], len(counts)), np.stack((counts, self.lengths - counts), 1).ravel())
        return hashes[: len(inside)][inside], counts
