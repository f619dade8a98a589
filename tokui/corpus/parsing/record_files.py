"""Choose the parser for a file of records."""

from collections import deque
from collections.abc import Callable, Iterator
from functools import partial
from typing import IO, Any

from tokui.corpus.documents import Document
from tokui.corpus.options import ReadOptions
from tokui.corpus.parsing.arrow import arrow_rows
from tokui.corpus.parsing.decoding import Decoded
from tokui.corpus.parsing.file_rows import with_plain_files
from tokui.corpus.parsing.finding import record_documents
from tokui.corpus.parsing.json_records import json_records
from tokui.corpus.parsing.parquet import parquet_rows
from tokui.corpus.parsing.records import Beside, Records, Unread
from tokui.corpus.parsing.tables import table_rows
from tokui.corpus.report import Report


def _with_unread(
    name: str, documents_of: Callable[[Records], Iterator[Document]], records: Records
) -> Iterator[Document]:
    """Documents come in the order of their records, so any record that they pass over was skipped."""
    waiting: deque[Any] = deque()

    def watched() -> Records:
        for entry in records:
            if not isinstance(entry[1], Beside):
                waiting.append(entry[1])
            yield entry

    for document in documents_of(watched()):
        while waiting and not isinstance(document.record, Beside):
            if (record := waiting.popleft()) is document.record:
                break
            yield Document("", Unread(record), file=name)
        yield document
    yield from (Document("", Unread(record), file=name) for record in waiting)


def documents_in(
    name: str, records: Records, kind: str, options: ReadOptions, report: Report, *, goes_on: bool = False
) -> Iterator[Document]:
    """Where it `goes_on`, the records are from a later span of the file."""
    documents_of: Callable[[Records], Iterator[Document]]
    documents_of = partial(record_documents, name, field=options.field, report=report, goes_on=goes_on)
    if options.KEEPS_RECORDS and not options.thins:
        documents_of = partial(_with_unread, name, documents_of)
    if kind == "json" and options.field in (None, "text"):
        return with_plain_files(name, records, documents_of, options.document, report)
    return documents_of(records)


def column_documents(name: str, data: IO[bytes], kind: str, options: ReadOptions, report: Report) -> Iterator[Document]:
    rows = parquet_rows(name, data, options, report.account) if kind == "parquet" else arrow_rows(name, data)
    return documents_in(name, rows, kind, options, report)


def written_documents(
    name: str, contents: Decoded, kind: str, suffix: str, options: ReadOptions, report: Report
) -> Iterator[Document]:
    """For JSON and tables."""
    if kind == "json":
        records = json_records(name, contents, suffix, options.field)
    else:
        records = table_rows(name, contents.text, contents.encoding, kind, options.field, report)
    return documents_in(name, records, kind, options, report)
