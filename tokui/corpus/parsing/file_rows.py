"""The rows in which `clean` writes a file of plain text. They are read as that file again, and not as records."""

import json
from collections.abc import Callable, Iterable, Iterator
from itertools import groupby
from typing import Any

from tokui.corpus.documents import Document
from tokui.corpus.parsing import lines
from tokui.corpus.parsing.plain import divided
from tokui.corpus.parsing.records import Records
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
    """Runs of whole lines."""
    texts, size = [], 0
    for document in documents:
        texts.append(document.text)
        size += len(document.text)
        if size >= lines.BLOCK and document.text.endswith("\n"):
            yield "".join(texts)
            texts, size = [], 0
    if texts:
        yield "".join(texts)


def with_plain_files(
    name: str, records: Records, documents_of: Callable[[Records], Iterator[Document]], unit: str | None, report: Report
) -> Iterator[Document]:
    """The documents of the records. A file that lies in rows is named as the member of an archive is."""
    files: dict[int, tuple[str, Any]] = {}  # By the id of a row that is on its way, which the entry keeps alive.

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
