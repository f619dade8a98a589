"""Stream the text or the records of one open file."""

import io
import json
import re
from collections.abc import Iterator
from typing import IO, Any, NamedTuple

from tokui.core.errors import TokuiError
from tokui.corpus.documents import Document, Report
from tokui.corpus.records import has_shape

MAX_RECORD = 1 << 28  # Characters.
BLOCK = 1 << 18
MANY_LINES, LONG_PARAGRAPH = 20, 1000
BY_LINE = "If each line is a document, use --document line."
_BETWEEN_VALUES = re.compile(r"[\s,\ufeff]*")
_json = json.JSONDecoder(strict=False)


class NoCorpus(TokuiError):
    """The file is of another kind. Within a folder it is skipped."""


class Bad(NamedTuple):
    """Stands in for a record that cannot be read."""

    reason: str


Records = Iterator[tuple[str, Any]]
"""The place of each record, and the record."""


def _too_large(name: str) -> TokuiError:
    return TokuiError(f"{name} has a line or a record of over {MAX_RECORD:,} characters, which is the limit. Split it.")


def lines_of(name: str, text: IO[str]) -> Iterator[str]:
    while line := text.readline(MAX_RECORD + 1):
        if len(line) > MAX_RECORD:
            raise _too_large(name)
        yield line


def undecoded_at(text: str) -> int | None:
    """Files are decoded with `surrogateescape`, so that a bad byte can be named by its line."""
    try:
        text.isascii() or text.encode("utf-16-le")
    except UnicodeEncodeError as error:
        return error.start
    return None


def plain_text(name: str, text: IO[str], encoding: str) -> Iterator[Document]:
    lines_before = 0
    while block := text.read(BLOCK):
        block += "" if block.endswith("\n") else next(lines_of(name, text), "")
        if (place := undecoded_at(block)) is not None:
            line = lines_before + block.count("\n", 0, place) + 1
            raise TokuiError(f"{name}, line {line} is not {encoding} text. Name the file's encoding with --encoding.")
        lines_before += block.count("\n")
        yield Document(block, by_line=True)


def _advise(report: Report, advice: str) -> None:
    """Once, however many files of a folder it applies to."""
    if not any(warning.endswith(BY_LINE) for warning in report.warnings):
        report.warnings.append(advice)


def grouped(name: str, blocks: Iterator[Document], unit: str | None, report: Report) -> Iterator[Document]:
    """Whole files, or paragraphs with the blank lines that follow them, so that no character is lost."""
    parts: list[str] = []
    size, has_text, after_blank, is_first = 0, False, False, True
    advice = f"{name} has a paragraph of over {LONG_PARAGRAPH:,} lines. {BY_LINE}"
    for block in blocks:
        for text in [block.text] if unit == "file" else io.StringIO(block.text):
            blank = text.isspace()
            if unit == "paragraph" and has_text and after_blank and not blank:
                yield Document("".join(parts))
                parts, size, is_first = [], 0, False
            parts.append(text)
            size, has_text, after_blank = size + len(text), has_text or not blank, blank
        if len(parts) > LONG_PARAGRAPH and unit == "paragraph":
            _advise(report, advice)
        if size > MAX_RECORD:
            raise TokuiError(advice) if unit == "paragraph" else _too_large(name)
    if is_first and unit == "paragraph" and len(parts) >= MANY_LINES:
        _advise(report, f"{name} has no blank line, so it is one paragraph. {BY_LINE}")
    if parts:
        yield Document("".join(parts))


def _parsed(line: str, encoding: str) -> Any:
    if undecoded_at(line) is not None:
        return Bad(f"not {encoding} text")
    try:
        return _json.decode(line.removeprefix("\ufeff").rstrip().removesuffix(","))
    except RecursionError:
        return Bad("nested too deeply")
    except ValueError:
        return Bad("not valid JSON")


def is_json_line(line: str) -> bool:
    return isinstance(_parsed(line, ""), dict | list)


def json_lines(name: str, text: IO[str], encoding: str) -> Records:
    for number, line in enumerate(lines_of(name, text), 1):
        if not line.isspace():
            yield f"line {number}", _parsed(line, encoding)


def json_values(name: str, text: IO[str], encoding: str) -> Records:
    """The items of arrays, and objects that follow each other, however they are laid out."""
    buffer, place, line, in_array = "", 0, 1, False
    while True:
        start = _BETWEEN_VALUES.match(buffer, place).end()  # type: ignore[union-attr]
        line, place, problem = line + buffer.count("\n", place, start), start, None
        if buffer[place : place + 1] == "[]"[in_array]:
            place, in_array = place + 1, not in_array
            continue
        try:
            value, end = _json.raw_decode(buffer, place)
        except RecursionError:
            raise NoCorpus(f"{name}, line {line} is nested too deeply.") from None
        except ValueError as error:
            problem, end = error, len(buffer)
        if end < len(buffer):
            source = buffer[place:end]
            yield f"line {line}", value if undecoded_at(source) is None else Bad(f"not {encoding} text")
            line, place = line + source.count("\n"), end
            continue
        # Only a fault near the end of the buffer, or an open string, can be cured by reading on.
        fault = getattr(problem, "pos", end)
        is_cut = end - fault < 16 or "Unterminated" in str(problem)
        if end - place > MAX_RECORD:
            raise _too_large(name)
        if more := is_cut and text.read(max(BLOCK, end - place)):
            buffer, place = buffer[place:] + more, 0
        elif problem is None:
            buffer += "\n"
        elif place == end and not in_array:
            return
        else:
            line += buffer.count("\n", place, fault)
            raise NoCorpus(f"{name}, line {line} is not valid JSON{': the file is cut short' * is_cut}. Mend it there.")


def by_rows(records: Records) -> Records:
    """pandas saves a table by columns, as {"text": {"0": ..., "1": ...}}."""
    for place, record in records:
        first: Any = next(iter(record.values()), None) if type(record) is dict else None
        is_column = type(first) is dict and first and all(map(str.isdecimal, first))
        if is_column and all(type(column) is dict and column.keys() == first.keys() for column in record.values()):
            yield from ((f"{place}, row {row}", {name: record[name][row] for name in record}) for row in first)
        else:
            yield place, record


def unwrapped(records: Records) -> Records:
    """An object such as {"data": [...]} stands for the records in its one list."""
    for place, record in records:
        lists = [] if type(record) is not dict or "text" in record or has_shape(record) else record.values()
        lists = [value for value in lists if isinstance(value, list) and value and isinstance(value[0], dict)]
        if len(lists) == 1 and has_shape(lists[0][0]) and "role" not in lists[0][0]:
            yield from ((f"{place}, item {number}", item) for number, item in enumerate(lists[0], 1))
        else:
            yield place, record
