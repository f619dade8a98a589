"""Thin a corpus in one pass, to the size of `--sample` and the shares of `--mix`.

Each document draws a random key, and those with the lowest keys are kept. Only documents whose key can still be low
enough go to disk, so a small sample of a huge corpus needs little room.
"""

import math
import pickle
import random
from array import array
from collections.abc import Iterator
from dataclasses import dataclass
from itertools import groupby, starmap
from operator import itemgetter

import numpy as np

from tokui.core.errors import TokuiError
from tokui.core.i18n import tr
from tokui.core.progress import Monitor, Stage
from tokui.corpus.documents import Document, Sourced, utf8
from tokui.corpus.options import ReadOptions
from tokui.corpus.report import Report
from tokui.corpus.spool import Spool

LONG_BLOCK = 1 << 14  # After this many bytes, even a function or a paragraph is cut.
_LENGTH = 8  # Each entry on disk starts with its length, in this many bytes.


@dataclass(frozen=True, kw_only=True)
class InPassages(ReadOptions):
    """A model's data is sampled by passage, since lines from all over a file would make text that nobody wrote."""

    passage_bytes: tuple[int, ...] = ()
    """For each source, plain text is kept or dropped in runs of at least this size."""


def _starts_passage(document: Document, passage: list[Document], size: int, least: int, has_gaps: bool) -> bool:
    """At best a passage starts with a paragraph that is not indented, so that a function stays whole."""
    last = passage[-1]
    if document.record is not None or last.record is not None or document.file != last.file:
        return True
    if size < least or document.text.isspace():
        return False
    follows_gap = last.text.isspace() or last.text.endswith("\n\n")
    if (follows_gap or not has_gaps) and document.text[0] not in " \t":
        return True
    return size >= least + (LONG_BLOCK if follows_gap else 2 * LONG_BLOCK)


def _passages(documents: Iterator[Document], least: int) -> Iterator[list[Document]]:
    passage: list[Document] = []
    size, has_gaps = 0, False
    for block in documents:
        is_same_file = bool(passage) and passage[-1].file == block.file
        has_gaps = (has_gaps and is_same_file) or (block.record is None and "\n\n" in block.text)
        for document in block.singly():
            if passage and _starts_passage(document, passage, size, least, has_gaps):
                yield passage
                passage, size = [], 0
            passage.append(document)
            size += len(utf8(document.text))
    if passage:
        yield passage


def _entrants(documents: Iterator[Sourced], options: ReadOptions) -> Iterator[tuple[int, list[Document]]]:
    """Yield the documents that draw one key together, after their source."""
    for source, own in groupby(documents, itemgetter(0)):
        blocks = map(itemgetter(1), own)
        if isinstance(options, InPassages) and options.document in (None, "paragraph"):
            yield from ((source, passage) for passage in _passages(blocks, options.passage_bytes[source]))
        else:
            yield from ((source, [document]) for block in blocks for document in block.singly())


class _Pool:
    """The documents in a pool compete for one budget of bytes."""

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

    def drop_larger(self, budget: float) -> None:
        """One entry that is over the whole budget would otherwise shut out all that drew a higher key."""
        self.budget = budget
        fits = np.array(self._sizes) <= budget
        self._keys = array("d", np.array(self._keys)[fits].tobytes())
        self._sizes = array("q", np.array(self._sizes)[fits].tobytes())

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


def _candidates(documents: Iterator[Sourced], pools: list[_Pool], options: ReadOptions, report: Report) -> Spool:
    draw, candidates = random.Random(options.seed).random, Spool(hashed=False)
    seen = [0] * len(report.contributions)
    for number, (source, entrant) in enumerate(_entrants(documents, options)):
        key, size = draw(), sum([len(utf8(document.text)) for document in entrant])
        seen[source] += size
        if _pool_of(source, pools).offer(key, size):
            entry = pickle.dumps((number, key, size, source, list(map(tuple, entrant))))
            candidates.append(len(entry).to_bytes(_LENGTH) + entry)
    candidates.finish()
    for contribution, size in zip(report.contributions, seen, strict=True):
        contribution.bytes_seen = size
    return candidates


def _kept(candidates: Spool, pools: list[_Pool], in_passages: bool, monitor: Monitor) -> Iterator[Sourced]:
    """After a gap a passage gets another name, so that nothing takes it for the sequel of what came before."""
    done, previous, gaps = 0, -1, 0
    while done < candidates.size:
        length = int.from_bytes(candidates.read(done, _LENGTH))
        number, key, size, source, entrant = pickle.loads(candidates.read(done + _LENGTH, length))
        done += _LENGTH + length
        if number % 1024 == 0 or length > LONG_BLOCK:
            monitor.report(Stage.SAMPLING, done, candidates.size)
        pool = _pool_of(source, pools)
        if key < pool.cutoff and size <= pool.budget:
            pool.has_given = True
            gaps, previous = gaps + (number != previous + 1), number
            for document in starmap(Document, entrant):
                is_passage = in_passages and document.record is None
                yield source, document._replace(file=f"{document.file}#{gaps}") if is_passage else document


def thinned(documents: Iterator[Sourced], options: ReadOptions, report: Report, monitor: Monitor) -> Iterator[Sourced]:
    """Yield the documents of the sample, in the order that they had."""
    shares = options.shares
    wanted = options.sample or math.inf
    pools = [_Pool(wanted * share) for share in shares]
    candidates = _candidates(documents, pools, options, report)

    totals = [pool.seen / share for pool, share in zip(pools, shares, strict=True)]
    total = min(wanted, max(totals) if options.upsample else min(totals))
    for pool, share in zip(pools, shares, strict=True):
        if isinstance(options, InPassages):
            pool.drop_larger(total * share + 0.5)
        pool.narrow(total * share + 0.5)
    yield from _kept(candidates, pools, isinstance(options, InPassages), monitor)

    left_out = [source for source, pool in enumerate(pools) if not pool.has_given]
    if total and left_out:
        message = tr(
            "The documents of {name} are too large for its part of the sample. Raise --sample or its --mix share.",
            name=report.contributions[left_out[0]].source,
        )
        if len(left_out) == len(pools):
            raise TokuiError(message)
        report.warn(message)
