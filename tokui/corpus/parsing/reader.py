"""Open one file, choose its parser, and stream its documents."""

import sys
from collections.abc import Callable, Iterator
from contextlib import AbstractContextManager, nullcontext
from pathlib import PurePath
from typing import IO

from tokui.core.errors import TokuiError
from tokui.core.messages import tr
from tokui.corpus.documents import Document
from tokui.corpus.options import ReadOptions
from tokui.corpus.parsing import json_records
from tokui.corpus.parsing.decoding import COMPRESSIONS, decoded, decompressed
from tokui.corpus.parsing.finding import record_documents
from tokui.corpus.parsing.parquet import parquet_rows
from tokui.corpus.parsing.plain import plain_documents
from tokui.corpus.parsing.tables import table_rows
from tokui.corpus.report import Report
from tokui.corpus.sources.files import File

FORMATS = {".jsonl": "json", ".ndjson": "json", ".json": "json", ".csv": "csv", ".tsv": "tsv", ".parquet": "parquet"}
PROGRESS_EVERY = 1 << 16  # Characters.
DOCUMENT_COST = 64  # Each document takes about as long as that many more characters.


def _suffixes(file: File) -> tuple[str, str]:
    """That of its format, and that of its compression."""
    name = PurePath(file.path.name.lower() if file.path else "")
    if name.suffix in COMPRESSIONS:
        return name.with_suffix("").suffix, name.suffix
    return name.suffix, ""


def is_packed(file: File, options: ReadOptions) -> bool:
    """Then its size says little of how much text it holds."""
    suffix, compression = _suffixes(file)
    return bool(compression) or (options.format or FORMATS.get(suffix)) == "parquet"


def _unnamed_format(file: File, suffix: str, first_lines: list[str], options: ReadOptions, report: Report) -> str:
    if not json_records.looks_like_json(first_lines):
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
    if kind == "parquet":
        return record_documents(name, parquet_rows(name, data, options, report.account), options.field, report)
    contents = decoded(name, data, options.encoding, report)
    kind = kind or _unnamed_format(file, suffix, contents.first_lines, options, report)
    if kind == "text":
        return plain_documents(name, contents.text, contents.encoding, options.document, report)
    if kind == "json":
        records = json_records.json_records(name, contents, suffix, options.field)
    else:
        records = table_rows(name, contents.text, contents.encoding, kind, options.field)
    return record_documents(name, records, options.field, report)


def _opened(file: File) -> AbstractContextManager[IO[bytes]]:
    if file.path is None:
        return nullcontext(sys.stdin.buffer)
    try:
        return file.path.open("rb")
    except OSError as error:
        error.filename = file.name
        raise


def read_file(
    file: File, options: ReadOptions, report: Report, reached: Callable[[int], None] | None = None
) -> Iterator[Document]:
    """`reached` hears how many of the file's own bytes have been read."""
    suffix, compression = _suffixes(file)
    unreported = PROGRESS_EVERY
    with _opened(file) as raw, decompressed(file.name, raw, compression) as data:
        try:
            for document in _parse(file, data, suffix, options, report):
                unreported += len(document.text) + DOCUMENT_COST
                if reached and unreported >= PROGRESS_EVERY:
                    unreported = 0
                    reached(0 if file.size is None else raw.tell())
                yield document
        except UnicodeError:
            message = tr("{name} is not in that encoding, or is cut short. Name its --encoding.", name=file.name)
            raise TokuiError(message) from None
