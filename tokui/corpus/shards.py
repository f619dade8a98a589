"""Cut a selection into shards that any worker can read by itself.

The cuts depend only on the files, so one machine and a cluster do the same work.
"""

import os
from collections.abc import Iterable, Iterator
from itertools import groupby
from typing import NamedTuple

from tokui.core.errors import TokuiError
from tokui.core.progress import Monitor
from tokui.corpus.documents import Document
from tokui.corpus.options import ReadOptions
from tokui.corpus.readers.file import Advance, is_packed, of_its_split, stream_files
from tokui.corpus.readers.spans import Span, read_span, spans_of
from tokui.corpus.report import Contribution, Report
from tokui.corpus.selection import Selection
from tokui.corpus.sources.files import File, files_of
from tokui.corpus.stream import check_selection, counted, note_empty_source, why_empty

SHARD_BYTES, SHARD_FILES = 1 << 23, 1000
_PACKING = 4  # A packed file holds about this many times its size.


class InputShard(NamedTuple):
    """An input shard is a run of whole files of one source, or a span of one file."""

    source: int
    files: tuple[File, ...]
    span: Span | None
    identity: str
    """This changes whenever the files do."""

    @property
    def size(self) -> int:
        """The size is in bytes on disk."""
        return self.span.size if self.span else sum(file.size or 0 for file in self.files)

    @property
    def goes_on(self) -> bool:
        """Say whether the shard continues the file of the one before."""
        return self.span is not None and self.span.start > 0


def _version_of(file: File) -> object:
    """Nothing tells whether a pipe or a remote file has changed, so it always counts as new."""
    if file.path is None or file.size is None:
        return os.urandom(16).hex()
    return str(file.path), file.size, file.path.stat().st_mtime_ns


def _shard(source: int, files: list[File], span: Span | None = None) -> InputShard:
    versions = [(file.name, file.one_of_many, file.split, file.members, _version_of(file)) for file in files]
    return InputShard(source, tuple(files), span, repr((source, versions, span)))


def _divided(source: int, files: list[File], options: ReadOptions, monitor: Monitor) -> Iterator[InputShard]:
    run: list[File] = []
    filled = 0
    for file in files:
        monitor.check()
        spans = spans_of(file, options, SHARD_BYTES)
        size = SHARD_BYTES if file.size is None else file.size * (_PACKING if is_packed(file, options) else 1)
        if run and (filled + size > SHARD_BYTES or len(run) == SHARD_FILES):
            yield _shard(source, run)
            run, filled = [], 0
        yield from (_shard(source, [file], span) for span in spans)
        if not spans:
            run.append(file)
            filled += size
    if run:
        yield _shard(source, run)


def shards_of(selection: Selection, monitor: Monitor) -> list[InputShard]:
    """Return the shards in the corpus's order. Read them with the same options. They are not sampled or filtered."""
    check_selection(selection)
    files = [files_of(source, selection.options, monitor) for source in selection.from_here().sources]
    return [shard for source, own in enumerate(files) for shard in _divided(source, own, selection.options, monitor)]


def as_one(shards: list[InputShard]) -> InputShard:
    """Join the shards again, for a job that need not tell their sources apart."""
    return _shard(0, [file for shard in shards if not shard.goes_on for file in shard.files])


def total_size(shards: list[InputShard]) -> int | None:
    """Return the bytes on disk, or None if the size of any file is unknown."""
    if any(file.size is None for shard in shards for file in shard.files):
        return None
    return sum(shard.size for shard in shards)


def needs_one_stream(selection: Selection) -> bool:
    """Shards cannot be read apart where a document's fate depends on the others, or only this process can read it."""
    return selection.is_piped or selection.options.thins or bool(selection.options.filters)


def read_shard(
    shard: InputShard, options: ReadOptions, report: Report, advance: Advance = lambda _: None
) -> Iterator[Document]:
    """Each shard needs a new report, for `total_report` to add up. The documents come with their `data`."""
    report.contributions = [contribution := Contribution("")]
    if shard.span:
        documents = of_its_split(shard.files[0], read_span(shard.files[0], shard.span, options, report), report)
    else:
        documents = stream_files(shard.files, options, report, advance)
    for document in documents:
        yield counted(document, contribution)
    advance(shard.span.size if shard.span else 0)


def total_report(selection: Selection, reports: Iterable[tuple[InputShard, Report]]) -> Report:
    """Add the shards' reports up, in order, to what `read_corpus` would report. A corpus with no text is refused."""
    total = Report([Contribution(name) for name in selection.from_here().names])
    for source, own in groupby(reports, lambda pair: pair[0].source):
        contribution = total.contributions[source]
        for _, report in own:
            total.add(report)
            contribution.coverage.add(report.coverage)
            contribution.documents += report.contributions[0].documents
            contribution.bytes += report.contributions[0].bytes
        if not contribution.documents:
            note_empty_source(contribution.source, selection, total)
    if not any(contribution.documents for contribution in total.contributions):
        raise TokuiError(why_empty(selection, total))
    return total
