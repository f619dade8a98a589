"""Reach the shares of `--mix` by repeating the smaller sources, as `--upsample` asks."""

import pickle
from collections.abc import Iterable, Iterator, Sequence
from itertools import groupby
from operator import itemgetter

from tokui.core.i18n import tr
from tokui.core.progress import Monitor, Stage
from tokui.corpus.documents import Document, Sourced, utf8
from tokui.corpus.options import ReadOptions
from tokui.corpus.report import Report
from tokui.corpus.spool import Spool
from tokui.corpus.stream import counted

_BATCH = 1 << 20  # Bytes.


def times_for(sizes: Sequence[float], options: ReadOptions, report: Report) -> list[float]:
    """Work out how often each source must be given, from the bytes that it has."""
    total = max(size / share for size, share in zip(sizes, options.shares, strict=True))
    times = []
    for size, share, contribution in zip(sizes, options.shares, report.contributions, strict=True):
        was_thinned = options.sample is not None and (contribution.bytes_seen or 0) > options.sample * share
        if not size:
            report.warn(tr("Nothing is left of {name}, so it has no share of --mix.", name=contribution.source))
        times.append(round(total * share / size, 9) if size and not was_thinned else 1.0)
    return times


def _batches(documents: Iterable[Sourced]) -> Iterator[list[Document]]:
    batch, size = [], 0
    for _, document in documents:
        batch.append(document._replace(data=b""))
        size += len(document.data)
        if size >= _BATCH:
            yield batch
            batch, size = [], 0
    yield batch


def _part_of(documents: Iterable[Document], fraction: float) -> Iterator[Document]:
    """Take that fraction of the documents' bytes, evenly from all over."""
    owed = 0.0
    for block in documents:
        for document in block.singly():
            size = len(utf8(document.text))
            owed += size * fraction
            if owed >= size / 2:
                owed -= size
                yield document


class Upsampled:
    """Reads all the documents first, since the largest source decides how often the others come."""

    def __init__(self, documents: Iterable[Sourced], options: ReadOptions, report: Report) -> None:
        self._spool, self._report = Spool(hashed=False), report
        self._batches: dict[int, list[tuple[int, int]]] = {}
        for source, own in groupby(documents, itemgetter(0)):
            for batch in map(pickle.dumps, _batches(own)):
                self._batches.setdefault(source, []).append((self._spool.size, len(batch)))
                self._spool.append(batch)
        self._spool.finish()
        sizes = [contribution.bytes for contribution in report.contributions]
        self._times = times_for(sizes, options, report)
        self.size = round(sum(size * times for size, times in zip(sizes, self._times, strict=True)))

    def _once(self, source: int, monitor: Monitor) -> Iterator[Document]:
        for start, length in self._batches.get(source, []):
            monitor.report(
                Stage.SAMPLING, sum(contribution.bytes for contribution in self._report.contributions), self.size
            )
            yield from pickle.loads(self._spool.read(start, length))

    def _repeated(self, source: int, monitor: Monitor) -> Iterator[Document]:
        whole, fraction = divmod(self._times[source], 1)
        for _ in range(int(whole)):
            yield from self._once(source, monitor)
        if fraction:
            yield from _part_of(self._once(source, monitor), fraction)

    def documents(self, monitor: Monitor) -> Iterator[Sourced]:
        """Each source's documents stay together. The report counts them anew."""
        sizes = [contribution.bytes for contribution in self._report.contributions]
        for contribution in self._report.contributions:
            contribution.bytes = contribution.documents = 0
        for source, contribution in enumerate(self._report.contributions):
            for document in self._repeated(source, monitor):
                yield source, counted(document, contribution)
            if contribution.bytes > sizes[source]:
                contribution.bytes_once = sizes[source]
