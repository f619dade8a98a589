"""Stream the documents of one source."""

import io
import json
import lzma
import sys
from collections.abc import Iterator
from contextlib import ExitStack
from dataclasses import dataclass, field
from typing import IO, Any, NamedTuple

from tokui.corpus.options import ReadOptions
from tokui.corpus.records import text_of
from tokui.errors import TokuiError
from tokui.paths import locate
from tokui.progress import Monitor

NAMED_SKIPS = 5


class Document(NamedTuple):
    text: str
    record: Any = None
    by_line: bool = False
    """The text is a run of lines, each a document. That spares plain text an object for each line."""


@dataclass
class Report:
    skipped: int = 0
    warnings: list[str] = field(default_factory=list)

    def skip(self, place: str, reason: str) -> None:
        self.skipped += 1
        if self.skipped <= NAMED_SKIPS:
            self.warnings.append(f"{place}: skipped, {reason}.")


def _json_lines(name: str, text: IO[str], options: ReadOptions, report: Report) -> Iterator[Document]:
    for number, line in enumerate(text, 1):
        if line.strip():
            try:
                record = json.loads(line)
            except (ValueError, RecursionError):
                report.skip(f"{name}, line {number}", "not valid JSON")
                continue
            if found := text_of(record, options.field):
                yield Document(found, record)
            else:
                report.skip(f"{name}, line {number}", "no text in it")


def _lines(text: IO[str]) -> Iterator[Document]:
    while block := text.read(1 << 18):
        yield Document(block + ("" if block.endswith("\n") else text.readline()), by_line=True)


def read_source(name: str, options: ReadOptions, report: Report, monitor: Monitor) -> Iterator[Document]:
    with ExitStack() as stack:
        raw: Any = sys.stdin.buffer if name == "-" else stack.enter_context(locate(name).open("rb"))
        size = locate(name).stat().st_size if name != "-" and raw.seekable() else None
        data = stack.enter_context(lzma.open(raw)) if name.lower().endswith(".xz") else raw
        try:
            head = data.peek(4096)
            if b"\0" in head:
                raise TokuiError(f"{name} is a binary file, not text.")
            is_json = name.lower().removesuffix(".xz").endswith(".jsonl") or (name == "-" and head.startswith(b'{"'))
            text = io.TextIOWrapper(data, "utf-8-sig")
            for document in _json_lines(name, text, options, report) if is_json else _lines(text):
                monitor.report("Reading", raw.tell() if size else 0, size)
                yield document
        except UnicodeDecodeError:
            raise TokuiError(f"{name} is not UTF-8 text. Save it as UTF-8.") from None
        except (lzma.LZMAError, EOFError) as error:
            raise TokuiError(f"{name} is damaged: {error}.") from None
