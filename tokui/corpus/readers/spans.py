"""Cut a large file into spans that can be read apart, and read one."""

import codecs
import io
from collections.abc import Callable, Iterator
from functools import partial
from itertools import islice, pairwise
from typing import IO, Any, NamedTuple

from tokui.core.errors import TokuiError
from tokui.corpus.coverage import Coverage
from tokui.corpus.documents import Document
from tokui.corpus.fields.extract import needs_no_search
from tokui.corpus.options import ReadOptions
from tokui.corpus.readers.decoding import decoded, text_stream, undecoded_at
from tokui.corpus.readers.file import unnamed_format
from tokui.corpus.readers.json import is_json_lines, json_lines, taken_apart
from tokui.corpus.readers.parquet import parquet_rows, row_group_sizes
from tokui.corpus.readers.record_files import are_of_one_file, documents_in
from tokui.corpus.readers.text import (
    BY_PASSAGE,
    LONGEST_CODE,
    MANY,
    has_article_tags,
    is_bound,
    passages,
    span_documents,
    whole_file,
)
from tokui.corpus.records import Records
from tokui.corpus.report import Report
from tokui.corpus.sources.filenames import ARCHIVES, FORMATS
from tokui.corpus.sources.files import File

SEARCHED = 1 << 20  # A cut is looked for within this many bytes after a place.
# In these the byte of a newline is part of no other character, and a line needs nothing from the one before.
_LINE_BY_LINE = ("utf-8", "gb18030", "gbk", "gb2312", "big5", "big5hkscs", "cp949", "cp932", "cp1252", "iso8859-1")


class Span(NamedTuple):
    """A range of a file's bytes, or of its row groups."""

    start: int
    end: int
    size: int
    """The span stands for this many of the file's bytes."""
    kind: str
    encoding: str = ""


class _ByteRange(io.RawIOBase):
    def __init__(self, file: IO[bytes], start: int, end: int) -> None:
        file.seek(start)
        self._file, self._left = file, end - start

    def readable(self) -> bool:
        return True

    def readinto(self, buffer: Any) -> int:
        size: int = self._file.readinto(memoryview(buffer)[: self._left])  # type: ignore[attr-defined]
        self._left -= size
        return size


def _text(raw: IO[bytes], start: int, end: int, encoding: str, is_verbatim: bool = False) -> io.TextIOWrapper:
    text = text_stream(_ByteRange(raw, start, end), encoding, is_start=not start)
    text.reconfigure(newline="\n" if is_verbatim else None)
    return text


def _start_needs_no_search(records: Records, field: str | None) -> bool:
    """A search for prose learns as it goes, so it must see the file whole."""
    return [needs_no_search(record, field) for _, record in islice(records, 2)] == [True, True]


def _kind_and_encoding(file: File, raw: IO[bytes], options: ReadOptions, report: Report) -> tuple[str, str] | None:
    """Give None for a file of text that cannot be cut."""
    suffix = file.suffixes.contents
    text, encoding, first_lines = decoded(file.name, raw, options.encoding, report)
    kind = options.format or FORMATS.get(suffix) or unnamed_format(file, suffix, first_lines, options)
    if kind == "text":
        is_whole = options.document == BY_PASSAGE and whole_file(file.name, text.read(LONGEST_CODE + 1))
        can_cut = options.document != "file" and not is_whole and not has_article_tags(first_lines)
    elif kind == "json" and is_json_lines(first_lines, suffix):
        can_cut = _start_needs_no_search(json_lines(file.name, text, encoding), options.field)
    else:
        can_cut = False
    return (kind, encoding) if can_cut and codecs.lookup(encoding).name in _LINE_BY_LINE else None


def _line_start(raw: IO[bytes], place: int) -> int | None:
    raw.seek(place)
    return raw.tell() if raw.readline(SEARCHED).endswith(b"\n") else None


def _paragraph_start(encoding: str, raw: IO[bytes], place: int) -> int | None:
    start = _line_start(raw, place)
    has_text = after_blank = False
    while start and start < place + SEARCHED and (data := raw.readline(SEARCHED)).endswith(b"\n"):
        line = data.decode(encoding, "replace")
        if has_text and after_blank and line.partition("\r")[0].strip():
            return start
        after_blank = line.isspace()
        has_text, start = has_text or not after_blank, start + len(data)
    return None


def _decoded_lines(data: bytes, encoding: str) -> str:
    return data.decode(encoding, "replace").replace("\r\n", "\n").replace("\r", "\n")


def _listed_passage_start(encoding: str, raw: IO[bytes], place: int) -> int | None:
    """Find a cut deep in a paragraph that is so long that each of its lines is a passage."""
    if (start := _line_start(raw, place)) is None:
        return None
    lines = [raw.readline(SEARCHED) for _ in range(4 * MANY)]
    texts = [_decoded_lines(line, encoding) for line in lines]
    if not all(text.strip() and text.find("\n") == len(text) - 1 for text in texts):
        return None
    last = next((last for last in range(MANY, 3 * MANY - 1) if not is_bound(texts[last])), None)
    return None if last is None else start + sum(map(len, lines[: last + 1]))


def _passage_start(encoding: str, raw: IO[bytes], place: int) -> int | None:
    """Find a cut after a passage that is not bound, since a bound one is judged with the next."""
    if start := _listed_passage_start(encoding, raw, place):
        return start
    start = _paragraph_start(encoding, raw, place)
    while start and start < place + SEARCHED and (end := _paragraph_start(encoding, raw, start - 1)):
        raw.seek(start)
        *_, last = passages([_decoded_lines(raw.read(end - start), encoding)])
        if not is_bound(last):
            return end
        start = end
    return None


def _record_start(raw: IO[bytes], place: int) -> int | None:
    """Find a cut that is not within a plain file that `clean` wrote as rows, since that is divided anew."""
    start, line = _line_start(raw, place), raw.readline(SEARCHED)
    while start and start < place + SEARCHED and line.endswith(b"\n"):
        start, following = raw.tell(), raw.readline(SEARCHED)
        if not are_of_one_file(line, following):
            return start if following.endswith(b"\n") else None
        line = following
    return None


def _cutter(kind: str, unit: str | None, encoding: str) -> Callable[[IO[bytes], int], int | None]:
    """Choose the function that finds where a span may start, after a place."""
    if unit in (None, "line"):
        return _line_start
    if kind != "text":
        return _record_start
    return partial(_paragraph_start if unit == "paragraph" else _passage_start, encoding)


def _text_spans(file: File, raw: IO[bytes], options: ReadOptions, size: int) -> list[Span]:
    if (form := _kind_and_encoding(file, raw, options, Report())) is None:
        return []
    (kind, encoding), total = form, file.size or 0
    cut_after = _cutter(kind, options.document, encoding)
    cuts = [0]
    for place in range(size, total, size):
        if place >= cuts[-1] and (cut := cut_after(raw, place)):
            cuts.append(cut)
    return [Span(start, end, end - start, kind, encoding) for start, end in pairwise(sorted({*cuts, total}))]


def _parquet_spans(file: File, raw: IO[bytes], options: ReadOptions, size: int) -> list[Span]:
    if not _start_needs_no_search(parquet_rows(file.name, raw, options, Coverage()), options.field):
        return []
    sizes = row_group_sizes(raw)
    spans, start, filled, total = [], 0, 0, sum(sizes)
    for end, group_size in enumerate(sizes, 1):
        filled += group_size
        if filled >= size or end == len(sizes):
            spans.append(Span(start, end, (file.size or 0) * filled // total, "parquet"))
            start, filled = end, 0
    return spans


def spans_of(file: File, options: ReadOptions, size: int) -> list[Span]:
    """Cut a file into spans of about `size` bytes.

    There are none if it must be read whole, which also names any fault in it.
    """
    suffix, compression = file.suffixes
    kind = options.format or FORMATS.get(suffix)
    if file.path is None or (file.size or 0) <= size or compression or suffix in ARCHIVES or kind == "arrow":
        return []
    try:
        with file.open() as raw:
            spans = (_parquet_spans if kind == "parquet" else _text_spans)(file, raw, options, size)
    except (TokuiError, OSError, UnicodeError):
        return []
    return spans if len(spans) > 1 else []


def _lines_before(file: File, span: Span) -> int:
    with file.open() as raw:
        return sum(1 for _ in _text(raw, 0, span.start, span.encoding))


def opening_of(file: File, span: Span, options: ReadOptions, characters: int) -> str:
    """Read the start of a span of text, as far as it can be decoded."""
    with file.open() as raw:
        end = min(span.end, span.start + 4 * characters)
        text = _text(raw, span.start, end, span.encoding, options.is_verbatim).read(characters)
    return text[: undecoded_at(text)]


def read_span(file: File, span: Span, options: ReadOptions, report: Report) -> Iterator[Document]:
    """Yield the documents of a span. `report` must be the span's own."""
    name, report.goes_on = file.name, span.start > 0
    with file.open() as raw:
        if span.kind == "parquet":
            rows = parquet_rows(name, raw, options, report.coverage, range(span.start, span.end))
            yield from documents_in(name, rows, span.kind, options, report, goes_on=report.goes_on)
            return
        if not report.goes_on:
            _kind_and_encoding(file, raw, options, report)  # This notes the encoding in the report.
        text = _text(raw, span.start, span.end, span.encoding, options.is_verbatim and span.kind == "text")
        if span.kind == "text":
            count_earlier_lines = partial(_lines_before, file, span)
            yield from span_documents(name, text, span.encoding, options.document, report, count_earlier_lines)
            return
        values = json_lines(name, text, span.encoding, report)
        records = taken_apart(values, file.suffixes.contents, options.field, may_be_alone=False)
        yield from documents_in(name, records, span.kind, options, report, goes_on=report.goes_on)
