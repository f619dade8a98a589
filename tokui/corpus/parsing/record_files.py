"""Choose the parser for a file of records."""

from collections.abc import Iterator
from typing import IO

from tokui.corpus.documents import Document
from tokui.corpus.options import ReadOptions
from tokui.corpus.parsing.arrow import arrow_rows
from tokui.corpus.parsing.decoding import Decoded
from tokui.corpus.parsing.finding import record_documents
from tokui.corpus.parsing.json_records import json_records
from tokui.corpus.parsing.parquet import parquet_rows
from tokui.corpus.parsing.tables import table_rows
from tokui.corpus.report import Report


def column_documents(name: str, data: IO[bytes], kind: str, options: ReadOptions, report: Report) -> Iterator[Document]:
    rows = parquet_rows(name, data, options, report.account) if kind == "parquet" else arrow_rows(name, data)
    return record_documents(name, rows, options.field, report)


def written_documents(
    name: str, contents: Decoded, kind: str, suffix: str, options: ReadOptions, report: Report
) -> Iterator[Document]:
    """For JSON and tables."""
    if kind == "json":
        records = json_records(name, contents, suffix, options.field)
    else:
        records = table_rows(name, contents.text, contents.encoding, kind, options.field, report)
    return record_documents(name, records, options.field, report)
