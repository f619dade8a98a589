"""How a tokenizer that is not being trained cuts the loaded corpus."""

from functools import cached_property

import numpy as np

from tokui.core.progress import Monitor
from tokui.corpus.spool import Spool
from tokui.tokenizer.value import Tokenizer

STRETCHES, STRETCH_BYTES = 200, 20_000
"""A larger corpus is read at so many evenly spaced places, since encoding all of a gigabyte takes minutes."""
TEXTS_AT_ONCE = 200
_EDGE = -1
Neighbours = tuple[int | None, int | None, int]
"""The token before, the token after, and how often. None is an edge."""


class Usage:
    def __init__(self, tokenizer: Tokenizer, spool: Spool, monitor: Monitor) -> None:
        self.tokenizer, self.spool = tokenizer, spool
        texts, edge = spool.excerpts(STRETCHES, STRETCH_BYTES), np.array([_EDGE], np.int32)
        parts = [edge]
        for first in range(0, len(texts), TEXTS_AT_ONCE):
            monitor.check()
            for ids in tokenizer.encode_many(texts[first : first + TEXTS_AT_ONCE]):
                parts += [np.asarray(ids, np.int32), edge]
        self._ids = np.concatenate(parts)

    @property
    def sample_bytes(self) -> int | None:
        """None where the whole corpus was counted."""
        return STRETCHES * STRETCH_BYTES if self.spool.size > STRETCHES * STRETCH_BYTES else None

    @cached_property
    def counts(self) -> list[int]:
        return np.bincount(self._ids[self._ids != _EDGE], minlength=self.tokenizer.vocab_size).tolist()

    def contexts(self, token: int, limit: int) -> list[Neighbours]:
        places = np.flatnonzero(self._ids == token)
        sides = np.stack((self._ids[places - 1], self._ids[places + 1]), axis=1)
        pairs, counts = np.unique(sides, axis=0, return_counts=True)
        commonest = np.argsort(-counts, kind="stable")[:limit]
        return [
            (None if before == _EDGE else before, None if after == _EDGE else after, count)
            for (before, after), count in zip(pairs[commonest].tolist(), counts[commonest].tolist(), strict=True)
        ]
