"""Choose the parser for a file of records, and turn the records into documents.

`clean` writes a file of plain text as rows with a `tokui_file`. Those are read as that file again, and not as records.
"""

import json
from collections import deque
from collections.abc import Callable, Iterable, Iterator
from functools import partial
from itertools import groupby
from typing import IO, Any

from tokui.corpus.documents import Document
from tokui.corpus.fields.extract import record_documents
from tokui.corpus.options import ReadOptions
from tokui.corpus.readers import decoding
from tokui.corpus.readers.csv import table_rows
from tokui.corpus.readers.decoding import Decoded
from tokui.corpus.readers.json import json_records
from tokui.corpus.readers.parquet import arrow_rows, parquet_rows
from tokui.corpus.readers.text import divided
from tokui.corpus.records import Beside, Records, Unread
from tokui.corpus.report import Report

FILE = "tokui_file"


def file_row(text: str, file: str) -> dict[str, str]:
    return {"text": text, FILE: file}


def _is_file_row(record: Any) -> bool:
    return type(record) is dict and record.keys() == {"text", FILE} and all(type(v) is str for v in record.values())


def are_of_one_file(line: bytes, next_line: bytes) -> bool:
    try:
        rows = json.loads(line), json.loads(next_line)
    except (ValueError, RecursionError):
        return False
    return all(map(_is_file_row, rows)) and rows[0][FILE] == rows[1][FILE]


def _blocks(documents: Iterable[Document]) -> Iterator[str]:
    """Join the documents into blocks of whole lines."""
    texts, size = [], 0
    for document in documents:
        texts.append(document.text)
        size += len(document.text)
        if size >= decoding.BLOCK and document.text.endswith("\n"):
            yield "".join(texts)
            texts, size = [], 0
    if texts:
        yield "".join(texts)


def _with_plain_files(
    name: str, records: Records, documents_of: Callable[[Records], Iterator[Document]], unit: str | None, report: Report
) -> Iterator[Document]:
    """Yield the documents of the records. A file that lies in rows is named as the member of an archive is."""
    # The key is the id of a row that is on its way, which the entry keeps alive.
    files: dict[int, tuple[str, Any]] = {}

    def unmarked() -> Records:
        for entry in records:
            record = entry[1]
            if type(record) is dict and FILE in record and _is_file_row(record) and record["text"]:
                files[id(record)] = record.pop(FILE), record
            yield entry

    def file_of(document: Document) -> str | None:
        return files.pop(id(document.record), (None,))[0] if files else None

    for file, documents in groupby(documents_of(unmarked()), file_of):
        if file is None:
            yield from documents
        else:
            yield from divided(f"{name}/{file}", _blocks(documents), unit, report)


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
    """With `goes_on`, the records are from a later span of the file."""
    documents_of: Callable[[Records], Iterator[Document]]
    documents_of = partial(record_documents, name, field=options.field, report=report, goes_on=goes_on)
    if options.KEEPS_RECORDS and not options.thins:
        documents_of = partial(_with_unread, name, documents_of)
    if kind == "json" and options.field in (None, "text"):
        return _with_plain_files(name, records, documents_of, options.document, report)
    return documents_of(records)


def column_documents(name: str, data: IO[bytes], kind: str, options: ReadOptions, report: Report) -> Iterator[Document]:
    rows = parquet_rows(name, data, options, report.coverage) if kind == "parquet" else arrow_rows(name, data)
    return documents_in(name, rows, kind, options, report)


def written_documents(
    name: str, contents: Decoded, kind: str, suffix: str, options: ReadOptions, report: Report
) -> Iterator[Document]:
    """Read the records of JSON, CSV or TSV."""
    if kind == "json":
        records = json_records(name, contents, suffix, options.field)
    else:
        records = table_rows(name, contents.text, contents.encoding, kind, options.field, report)
    return documents_in(name, records, kind, options, report)
