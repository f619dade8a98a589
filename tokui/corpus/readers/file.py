"""Open one file, unpack it, choose its reader, and stream its documents."""

import json
import re
from collections.abc import Callable, Generator, Iterable, Iterator
from contextlib import closing, nullcontext
from typing import IO

from tokui.core.errors import TokuiError, explain
from tokui.core.i18n import tr
from tokui.corpus.documents import Document
from tokui.corpus.options import ReadOptions
from tokui.corpus.readers.decoding import decoded, peeked
from tokui.corpus.readers.text import has_article_tags, plain_documents
from tokui.corpus.readers.verbatim import MAYBE_DATASETS, PROBE, is_dataset, verbatim_documents
from tokui.corpus.records import NoCorpus
from tokui.corpus.report import Report
from tokui.corpus.sources.compression import decompressed, seekable_copy
from tokui.corpus.sources.download import is_web_page
from tokui.corpus.sources.filenames import ARCHIVES, FORMATS, Suffixes, suffixes_of
from tokui.corpus.sources.files import File
from tokui.corpus.urls import is_web_url

BY_COLUMNS = ("parquet", "arrow")
MAX_NESTING = 3  # Archives may lie only this deep, since one can be made to hold itself.
PROGRESS_EVERY = 1 << 16  # Progress is reported after this many characters.
DOCUMENT_COST = 64  # Each document takes about as long as that many more characters.
_ANY_TEXT = (".txt", ".text")
_JSON_START = re.compile(r'\s*\[?\s*\{\s*"[^"]*"\s*:')


def is_packed(file: File, options: ReadOptions) -> bool:
    """The size of a packed file says little of how much text it holds."""
    suffix, compression = file.suffixes
    return bool(compression) or suffix in ARCHIVES or (options.format or FORMATS.get(suffix)) in BY_COLUMNS


def _is_object(line: str) -> bool:
    try:
        return isinstance(json.loads(line, strict=False), dict)
    except (ValueError, RecursionError):
        return False


def _holds_records(suffix: str, first_lines: list[str]) -> bool:
    """A notebook or a source map is one object under a suffix of its own, and is no list of records."""
    objects = sum(map(_is_object, first_lines))
    if suffix not in _ANY_TEXT:
        return objects >= max(2, 0.8 * len(first_lines))
    if _is_object(first_lines[0]):
        return objects >= 0.8 * max(1, len(first_lines) - 1)  # The last line may be cut.
    return bool(_JSON_START.match("".join(first_lines[:3])))


def unnamed_format(file: File, suffix: str, first_lines: list[str], options: ReadOptions) -> str:
    if is_web_url(file.name) and suffix not in (".html", ".htm") and is_web_page("\n".join(first_lines)):
        message = tr(
            "{name} is a web page. Use the file's raw or download link, or --format text to read the markup.",
            name=file.name,
        )
        raise TokuiError(message)
    if not "".join(first_lines[:2]).replace(" ", "").startswith(('{"', "[{")):
        return "text"
    return "json" if options.field or not suffix or _holds_records(suffix, first_lines) else "text"


def _parse(file: File, data: IO[bytes], suffix: str, options: ReadOptions, report: Report) -> Iterator[Document]:
    name, kind = file.name, options.format or FORMATS.get(suffix)
    if kind in BY_COLUMNS:
        from tokui.corpus.readers.record_files import column_documents

        return column_documents(name, data, kind, options, report)
    is_in_doubt = options.is_verbatim and not (options.format or options.field or file.split)
    if kind and is_in_doubt and suffix in MAYBE_DATASETS:
        head, data = peeked(data, PROBE)
        kind = kind if is_dataset(name, head, kind, suffix, options) else "text"
    contents = decoded(name, data, options.encoding, report)
    kind = kind or unnamed_format(file, suffix, contents.first_lines, options)
    if kind == "text":
        is_tagged = not options.format and has_article_tags(contents.first_lines)
        if options.is_verbatim and not is_tagged:
            return verbatim_documents(name, contents)
        return plain_documents(name, contents.text, contents.encoding, options.document, report, is_tagged=is_tagged)
    from tokui.corpus.readers.record_files import written_documents

    return written_documents(name, contents, kind, suffix, options, report)


def _unless_no_corpus(file: File, documents: Iterator[Document], report: Report) -> Iterator[Document]:
    """One of many files is skipped with a notice, where it fails before it has given any text."""
    try:
        first = next(documents, None)
    except (NoCorpus, PermissionError) as error:
        if not file.one_of_many:
            raise
        report.skip_file(explain(error))
        return
    if first is not None:
        yield first
        yield from documents


def _archived(
    file: File, data: IO[bytes], suffix: str, options: ReadOptions, report: Report, depth: int
) -> Iterator[Document]:
    from tokui.corpus.sources.archives import DamagedArchive, members_of

    if depth == MAX_NESTING:
        raise NoCorpus(tr("{name} lies within too many archives. Unpack it first.", name=file.name))
    try:
        with members_of(file.name, data, suffix, report) as members:
            for path, raw in members:
                if (split := "" if file.members is None else file.members.get(str(path))) is None:
                    continue
                member = File(f"{file.name}/{path}", None, one_of_many=True, split=split)
                documents = documents_in(member, raw, suffixes_of(path.name), options, report, depth + 1)
                yield from _unless_no_corpus(member, of_its_split(member, documents, report), report)
    except DamagedArchive as error:
        raise NoCorpus(str(error)) from None


def documents_in(
    file: File, raw: IO[bytes], suffixes: Suffixes, options: ReadOptions, report: Report, depth: int = 0
) -> Generator[Document, None, None]:
    """`depth` is the number of archives that the file lies in."""
    suffix, compression = suffixes
    is_archive = suffix in ARCHIVES
    must_seek = suffix == ".zip" if is_archive else (options.format or FORMATS.get(suffix)) in BY_COLUMNS
    with (
        decompressed(file.name, raw, compression) as stream,
        seekable_copy(stream) if must_seek and (depth or stream is not raw) else nullcontext(stream) as data,
    ):
        try:
            if is_archive:
                yield from _archived(file, data, suffix, options, report, depth)
            else:
                yield from _parse(file, data, suffix, options, report)
        except UnicodeError:
            message = tr("{name} is not in that encoding, or is cut short. Name its --encoding.", name=file.name)
            raise TokuiError(message) from None


def of_its_split(file: File, documents: Iterator[Document], report: Report) -> Iterator[Document]:
    if file.choice:
        report.note_splits(file.choice)
    return (document._replace(split=file.split) for document in documents) if file.split else documents


def read_file(
    file: File, options: ReadOptions, report: Report, reached: Callable[[int], None] | None = None
) -> Iterator[Document]:
    """`reached` hears how many of the file's own bytes have been read."""
    if file.members == {}:
        raise NoCorpus(tr("{name} is unpacked beside itself, and is read there.", name=file.name))
    unreported = PROGRESS_EVERY
    with file.open() as raw, closing(documents_in(file, raw, file.suffixes, options, report)) as documents:
        for document in of_its_split(file, documents, report):
            unreported += len(document.text) + DOCUMENT_COST
            if reached and unreported >= PROGRESS_EVERY:
                unreported = 0
                reached(0 if file.size is None else raw.tell())
            yield document


Advance = Callable[[int], None]
"""This hears how many more bytes of the files have been read."""


def _stream(file: File, options: ReadOptions, report: Report, advance: Advance) -> Iterator[Document]:
    if file.is_ignored:
        report.ignore_file(file.name)
        return
    done = 0

    def reached(place: int) -> None:
        nonlocal done
        advance(place - done)
        done = place

    yield from _unless_no_corpus(file, read_file(file, options, report, reached), report)
    reached(file.size or 0)


def stream_files(
    files: Iterable[File], options: ReadOptions, report: Report, advance: Advance
) -> Generator[Document, None, None]:
    """Yield the documents of the files in order, without reading ahead."""
    for file in files:
        yield from _stream(file, options, report, advance)
