"""Lead the encoded documents to the writers of train and val: as they come, or split, repeated and shuffled."""

import shutil
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from functools import partial
from pathlib import Path

import numpy as np

from tokui.core.display import size_text
from tokui.core.errors import TokuiError
from tokui.core.messages import tr
from tokui.core.parallel import Workers, in_order
from tokui.core.progress import Monitor, Stage
from tokui.corpus.options import ReadOptions
from tokui.corpus.report import Report
from tokui.corpus.upsampling import times_for
from tokui.formats.prepared import DTYPES
from tokui.tasks.prepare.encoding import Encoding, Share, encode_share, shares_of
from tokui.tasks.prepare.gathering import Gathered
from tokui.tasks.prepare.layouts import LAYOUTS
from tokui.tasks.prepare.options import PrepareOptions
from tokui.tasks.prepare.pool import Documents, Numbers, Pool
from tokui.tasks.prepare.shuffling import shuffled
from tokui.tasks.prepare.splitting import Drawn, Split

SIDES = ("train", "val")


@dataclass
class SourceTokens:
    source: str
    train_tokens: int = 0
    val_tokens: int = 0
    times: float = 1.0
    """How often its text is in train."""

    def add(self, documents: Documents, is_val: bool) -> None:
        if is_val:
            self.val_tokens += int(documents.lengths.sum())
        else:
            self.train_tokens += int(documents.lengths.sum())


class Arrangement:
    def __init__(
        self, stage: Path, gathered: Gathered, encoding: Encoding, options: PrepareOptions, report: Report
    ) -> None:
        self._stage, self._gathered, self._encoding = stage, gathered, encoding
        self._options, self._report = options, report
        self.sides = [LAYOUTS[options.layout](stage, side, encoding.dtype, options) for side in SIDES]
        self.sources = [SourceTokens(contribution.source) for contribution in report.shares]
        self.firsts: dict[bool, Share] = {}
        """The text that each side starts with, by whether it is val."""

    def write(self, reading: ReadOptions, monitor: Monitor, workers: Workers) -> None:
        if self._gathered.in_passages:
            encoded = self._encoded(0, monitor, workers)
            pool = Pool(((source, documents) for _, source, documents in encoded), len(self.sources))
            self._write_pool(pool, reading, monitor)
        else:
            for share, source, documents in self._encoded(self._options.val_fraction, monitor, workers):
                self.firsts.setdefault(share.is_val, share)
                self.sources[source].add(documents, share.is_val)
                self.sides[share.is_val].add(documents)
        for side in self.sides:
            side.finish()

    def _encoded(
        self, val_fraction: float, monitor: Monitor, workers: Workers
    ) -> Iterator[tuple[Share, int, Documents]]:
        gathered = self._gathered
        shares = shares_of(gathered, gathered.stretches(val_fraction), self._encoding)
        for share, found in in_order(partial(encode_share, self._encoding), shares, workers):
            for start, documents in found:
                yield share, gathered.source_at(start), documents
            monitor.report(Stage.ENCODING, share.place.end, gathered.spool.size)

    def _times(self, split: Split, reading: ReadOptions) -> list[float]:
        """The mix is one of bytes, and holds for what val has left."""
        if not reading.upsample:
            return [1.0] * len(self.sources)
        figures = zip(self._report.shares, split.train_tokens, split.tokens, strict=True)
        sizes = [contribution.bytes * train / max(1, whole) for contribution, train, whole in figures]
        return times_for(sizes, reading, self._report)

    def _refuse_if_no_room(self, size: float) -> None:
        if size > (free := shutil.disk_usage(self._stage).free):
            message = tr(
                "With its repeats the data needs {size}, and {free} is free. Change --mix, or use --sample.",
                size=size_text(round(size)),
                free=size_text(free),
            )
            raise TokuiError(message)

    def _counted(self, drawn: Iterable[Drawn], is_val: bool, tokens: float, monitor: Monitor) -> Iterator[Drawn]:
        done = 0
        for some in drawn:
            self.sources[some.source].add(some.documents, is_val)
            done += int(some.documents.lengths.sum())
            monitor.report(Stage.ARRANGING, done, max(done, round(tokens)))
            yield some

    def _write_pool(self, pool: Pool, reading: ReadOptions, monitor: Monitor) -> None:
        split = Split(pool, self._options, reading)
        times, width = self._times(split, reading), np.dtype(DTYPES[self._encoding.dtype]).itemsize
        once = np.array(split.train_tokens)
        train, val = once * np.array(times), np.array(split.tokens) - once
        if reading.upsample:
            self._refuse_if_no_room(train.sum() * width)
        counts = np.array([sum(block.documents for block in blocks) for blocks in pool.by_source])
        for is_val, drawn, tokens in ((False, split.train(times), train), (True, split.val(), val)):
            drawn = self._counted(drawn, is_val, tokens.sum(), monitor)
            ordered: Iterable[tuple[Documents, Numbers]] = ((some.documents, some.numbers) for some in drawn)
            if self._options.shuffle:
                count = (counts * tokens / np.maximum(split.tokens, 1)).sum()
                ordered = shuffled(drawn, reading.seed, self._stage.parent, tokens.sum() * width, count)
            for documents, numbers in ordered:
                monitor.check()
                if is_val not in self.firsts:
                    first = self._gathered.stretch_of(int(numbers[0]), is_val)
                    self.firsts[is_val] = next(shares_of(self._gathered, [first], self._encoding))
                self.sides[is_val].add(documents)
        for source, tokens in zip(self.sources, split.train_tokens, strict=True):
            source.times = source.train_tokens / tokens if tokens else 1.0
