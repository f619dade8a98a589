"""Thin a corpus in one pass, to a size and to shares.

Each document draws a random key, and those with the lowest keys are kept. Only documents whose key can
still be low enough go to disk, so a small sample of a huge corpus needs little room.
"""

import json
import math
import random
from array import array
from collections.abc import Iterator

import numpy as np

from tokui.core.errors import TokuiError
from tokui.core.progress import Monitor, Stage
from tokui.corpus.documents import Document, Report, utf8
from tokui.corpus.options import ReadOptions
from tokui.corpus.spool import END, Spool


class _Pool:
    """Documents that compete for one budget of bytes."""

    def __init__(self, budget: float) -> None:
        self.budget, self.cutoff, self.seen = budget, 1.0, 0
        self._keys, self._sizes, self._added = array("d"), array("q"), 0

    def offer(self, key: float, size: int) -> bool:
        self.seen += size
        if key >= self.cutoff or size > self.budget:
            return False
        self._keys.append(key)
        self._sizes.append(size)
        self._added += size
        if self._added > self.budget / 2:
            self.narrow(self.budget)
        return True

    def narrow(self, budget: float) -> None:
        order = np.argsort(np.array(self._keys), kind="stable")
        keys, sizes = np.array(self._keys)[order], np.array(self._sizes)[order]
        kept = int(np.searchsorted(np.cumsum(sizes), budget, "right"))
        self.cutoff = float(keys[kept]) if kept < len(keys) else self.cutoff
        self._keys, self._sizes = array("d", keys[:kept].tobytes()), array("q", sizes[:kept].tobytes())
        self._added = 0


def thinned(
    documents: Iterator[tuple[int, Document]], options: ReadOptions, report: Report, monitor: Monitor
) -> Iterator[tuple[int, Document]]:
    """Documents come with the index of their source, and keep their order."""
    shares = [share / sum(options.mix) for share in options.mix] if options.mix else [1.0]
    pools = [_Pool((options.sample or math.inf) * share) for share in shares]
    draw, candidates, seen = random.Random(options.seed).random, Spool(hashed=False), [0] * len(report.shares)
    for source, block in documents:
        for text, record, *_ in block.singly():
            key, size = draw(), len(utf8(text))
            seen[source] += size
            if pools[source % len(pools)].offer(key, size):
                entry = json.dumps([key, source, text, record], ensure_ascii=False, default=str)
                candidates.append(entry.encode("utf-8", "surrogatepass") + END)
    candidates.finish()

    total = min(options.sample or math.inf, *(pool.seen / share for pool, share in zip(pools, shares, strict=True)))
    for pool, share in zip(pools, shares, strict=True):
        pool.narrow(total * share + 0.5)
    done, giving = 0, set()
    for chunk in candidates.chunks(1 << 20):
        monitor.report(Stage.SAMPLING, done := done + len(chunk), candidates.size)
        for line in chunk.split(END)[:-1]:
            key, source, text, record = json.loads(line)
            if key < pools[source % len(pools)].cutoff:
                giving.add(source % len(pools))
                yield source, Document(text, record)
    for account, size in zip(report.shares, seen, strict=True):
        account.bytes_seen = size
    if total and len(giving) < len(pools):
        name = report.shares[min(set(range(len(pools))) - giving)].source
        message = (
            f"The documents of {name} are too large for its part of the sample. Raise --sample or its --mix share."
        )
        if not giving:
            raise TokuiError(message)
        report.warnings.append(message)
