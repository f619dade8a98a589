"""Parse many files, in order.

A run of small files is a share, which a worker reads by itself. Any other file is a stream, since it may be a
pipe, or hold more than memory does.
"""

from collections.abc import Callable, Generator, Iterable, Iterator
from functools import partial
from itertools import groupby
from typing import NamedTuple

from tokui.core.parallel import Workers, in_order_without_threads
from tokui.corpus.documents import Document
from tokui.corpus.options import ReadOptions
from tokui.corpus.parsing.reader import is_packed, read_file, unless_no_corpus
from tokui.corpus.report import Report
from tokui.corpus.sources.files import File

SHARE_BYTES, SHARE_FILES = 1 << 18, 32
Advance = Callable[[int], None]
"""Hears how many more bytes of the files have been read."""


class Parsed(NamedTuple):
    documents: list[Document]
    report: Report
    file_bytes: int


def _stream(file: File, options: ReadOptions, report: Report, advance: Advance) -> Iterator[Document]:
    done = 0

    def reached(place: int) -> None:
        nonlocal done
        advance(place - done)
        done = place

    yield from unless_no_corpus(file, read_file(file, options, report, reached), report)
    reached(file.size or 0)


def stream_files(
    files: Iterable[File], options: ReadOptions, report: Report, advance: Advance
) -> Generator[Document, None, None]:
    """It reads nothing ahead."""
    for file in files:
        yield from _stream(file, options, report, advance)


def parse_share(options: ReadOptions, files: list[File]) -> Parsed:
    report = Report()
    documents = list(stream_files(files, options, report, lambda _: None))
    return Parsed(documents, report, sum(file.size or 0 for file in files))


def _is_small(options: ReadOptions, file: File) -> bool:
    return file.one_of_many and file.size is not None and file.size <= SHARE_BYTES and not is_packed(file, options)


def _shares(files: Iterable[File]) -> Iterator[list[File]]:
    share: list[File] = []
    size = 0
    for file in files:
        share.append(file)
        size += file.size or 0
        if size >= SHARE_BYTES or len(share) == SHARE_FILES:
            yield share
            share, size = [], 0
    if share:
        yield share


def parse_files(
    files: Iterable[File], options: ReadOptions, report: Report, advance: Advance, workers: Workers
) -> Iterator[Document]:
    for are_small, run in groupby(files, partial(_is_small, options)):
        if not are_small:
            yield from stream_files(run, options, report, advance)
            continue
        for parsed in in_order_without_threads(partial(parse_share, options), _shares(run), workers):
            report.add(parsed.report)
            advance(parsed.file_bytes)
            yield from parsed.documents
