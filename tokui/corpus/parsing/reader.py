"""Open one file, choose its parser, and stream its documents."""

from collections.abc import Callable, Generator, Iterator
from contextlib import closing, nullcontext
from typing import IO

from tokui.core.errors import TokuiError, explain
from tokui.core.messages import tr
from tokui.corpus.addresses import is_web_url
from tokui.corpus.documents import Document
from tokui.corpus.options import ReadOptions
from tokui.corpus.parsing.decoding import decoded
from tokui.corpus.parsing.plain import has_article_tags, plain_documents
from tokui.corpus.parsing.records import NoCorpus
from tokui.corpus.report import Report
from tokui.corpus.sources.compression import decompressed, seekable_copy
from tokui.corpus.sources.download import is_web_page
from tokui.corpus.sources.files import File
from tokui.corpus.sources.suffixes import ARCHIVES, FORMATS, Suffixes, suffixes_of

BY_COLUMNS = ("parquet", "arrow")
MAX_NESTING = 3  # Archives within archives. One can be made to hold itself.
PROGRESS_EVERY = 1 << 16  # Characters.
DOCUMENT_COST = 64  # Each document takes about as long as that many more characters.


def is_packed(file: File, options: ReadOptions) -> bool:
    """Then its size says little of how much text it holds."""
    suffix, compression = file.suffixes
    return bool(compression) or suffix in ARCHIVES or (options.format or FORMATS.get(suffix)) in BY_COLUMNS


def _looks_like_json(first_lines: list[str]) -> bool:
    return "".join(first_lines[:2]).replace(" ", "").startswith(('{"', "[{"))


def unnamed_format(file: File, suffix: str, first_lines: list[str], options: ReadOptions, report: Report) -> str:
    if is_web_url(file.name) and suffix not in (".html", ".htm") and is_web_page("\n".join(first_lines)):
        report.warn(tr("{name} is a web page, and is read with all its markup.", name=file.name))
    if not _looks_like_json(first_lines):
        return "text"
    if options.field or not suffix:
        return "json"
    if not file.one_of_many:
        report.warn(
            tr("{name} looks like JSON, and is read as plain text. --format json reads its records.", name=file.name)
        )
    return "text"


def _parse(file: File, data: IO[bytes], suffix: str, options: ReadOptions, report: Report) -> Iterator[Document]:
    name, kind = file.name, options.format or FORMATS.get(suffix)
    if kind in BY_COLUMNS:
        from tokui.corpus.parsing.record_files import column_documents

        return column_documents(name, data, kind, options, report)
    contents = decoded(name, data, options.encoding, report)
    kind = kind or unnamed_format(file, suffix, contents.first_lines, options, report)
    if kind == "text":
        is_tagged = not options.format and has_article_tags(contents.first_lines)
        return plain_documents(name, contents.text, contents.encoding, options.document, report, is_tagged=is_tagged)
    from tokui.corpus.parsing.record_files import written_documents

    return written_documents(name, contents, kind, suffix, options, report)


def unless_no_corpus(file: File, documents: Iterator[Document], report: Report) -> Iterator[Document]:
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


def _warn_if_unpacked(file: File, report: Report) -> None:
    if file.one_of_many and file.path:
        copy = file.path.with_name(file.path.stem.removesuffix(".tar"))
        if copy.exists():
            message = tr(
                "{name} lies beside {copy}. If that was unpacked from it, the text is read twice.",
                name=file.name,
                copy=copy.name,
            )
            report.warn(message)


def _archived(
    file: File, data: IO[bytes], suffix: str, options: ReadOptions, report: Report, depth: int
) -> Iterator[Document]:
    from tokui.corpus.parsing.archives import members_of

    if depth == MAX_NESTING:
        raise NoCorpus(tr("{name} lies within too many archives. Unpack it first.", name=file.name))
    _warn_if_unpacked(file, report)
    with members_of(file.name, data, suffix, report) as members:
        for path, raw in members:
            member = File(f"{file.name}/{path}", None, one_of_many=True)
            documents = _documents(member, raw, suffixes_of(path.name), options, report, depth + 1)
            yield from unless_no_corpus(member, documents, report)


def _documents(
    file: File, raw: IO[bytes], suffixes: Suffixes, options: ReadOptions, report: Report, depth: int = 0
) -> Generator[Document, None, None]:
    """`depth` is the number of archives that the file lies in."""
    suffix, compression = suffixes
    is_archive = suffix in ARCHIVES
    must_seek = suffix == ".zip" if is_archive else (options.format or FORMATS.get(suffix)) in BY_COLUMNS
    with (
        decompressed(file.name, raw, compression) as stream,
        seekable_copy(stream) if must_seek and (depth or compression) else nullcontext(stream) as data,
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
    unreported = PROGRESS_EVERY
    with file.open() as raw, closing(_documents(file, raw, file.suffixes, options, report)) as documents:
        for document in of_its_split(file, documents, report):
            unreported += len(document.text) + DOCUMENT_COST
            if reached and unreported >= PROGRESS_EVERY:
                unreported = 0
                reached(0 if file.size is None else raw.tell())
            yield document
