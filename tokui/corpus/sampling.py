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
from tokui.core.messages import tr
from tokui.core.progress import Monitor, Stage
from tokui.corpus.documents import Document, Sourced, utf8
from tokui.corpus.options import ReadOptions
from tokui.corpus.report import Report
from tokui.corpus.spool import END, Spool


class _Pool:
    """Documents that compete for one budget of bytes."""

    def __init__(self, budget: float) -> None:
        self.budget, self.cutoff, self.seen = budget, 1.0, 0
        self.has_given = False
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
        if kept < len(keys):
            self.cutoff = float(keys[kept])
        self._keys, self._sizes = array("d", keys[:kept].tobytes()), array("q", sizes[:kept].tobytes())
        self._added = 0


def _pool_of(source: int, pools: list[_Pool]) -> _Pool:
    """Without a mix, all sources compete in one."""
    return pools[source] if len(pools) > 1 else pools[0]


def _candidates(documents: Iterator[Sourced], pools: list[_Pool], seed: int, report: Report) -> Spool:
    draw, candidates = random.Random(seed).random, Spool(hashed=False)
    seen = [0] * len(report.shares)
    for source, block in documents:
        pool = _pool_of(source, pools)
        for text, record, _, _, *about in block.singly():
            key, size = draw(), len(utf8(text))
            seen[source] += size
            if pool.offer(key, size):
                entry = json.dumps([key, source, text, record, about], ensure_ascii=False, default=str)
                candidates.append(entry.encode("utf-8", "surrogatepass") + END)
    candidates.finish()
    for contribution, size in zip(report.shares, seen, strict=True):
        contribution.bytes_seen = size
    return candidates


def _kept(candidates: Spool, pools: list[_Pool], monitor: Monitor) -> Iterator[Sourced]:
    done = 0
    for chunk in candidates.chunks(1 << 20):
        done += len(chunk)
        monitor.report(Stage.SAMPLING, done, candidates.size)
        for entry in chunk.split(END)[:-1]:
            key, source, text, record, about = json.loads(entry)
            pool = _pool_of(source, pools)
            if key < pool.cutoff:
                pool.has_given = True
                yield source, Document(text, record, False, b"", *about)


def thinned(documents: Iterator[Sourced], options: ReadOptions, report: Report, monitor: Monitor) -> Iterator[Sourced]:
    """The documents keep their order."""
    shares = options.shares
    wanted = options.sample or math.inf
    pools = [_Pool(wanted * share) for share in shares]
    candidates = _candidates(documents, pools, options.seed, report)

    totals = [pool.seen / share for pool, share in zip(pools, shares, strict=True)]
    total = min(wanted, max(totals) if options.upsample else min(totals))
    for pool, share in zip(pools, shares, strict=True):
        pool.narrow(total * share + 0.5)
    yield from _kept(candidates, pools, monitor)

    left_out = [source for source, pool in enumerate(pools) if not pool.has_given]
    if total and left_out:
        message = tr(
            "The documents of {name} are too large for its part of the sample. Raise --sample or its --mix share.",
            name=report.shares[left_out[0]].source,
        )
        if len(left_out) == len(pools):
            raise TokuiError(message)
        report.warn(message)
