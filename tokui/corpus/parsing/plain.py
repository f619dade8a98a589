"""Plain text, by line, by paragraph or whole."""

import re
from collections.abc import Callable, Iterator
from typing import IO

from tokui.core.errors import TokuiError
from tokui.core.messages import tr
from tokui.corpus.documents import Document
from tokui.corpus.parsing import lines
from tokui.corpus.parsing.passages import BY_PASSAGE, LINE, passage_documents, whole_or_passages
from tokui.corpus.report import Report, Topic

MANY_LINES, LONG_PARAGRAPH = 20, 1000
_ARTICLE_START = re.compile(r'^<doc id="[^\n]*> *(\n|\Z)', re.MULTILINE)
_ARTICLE_END = re.compile(r"^</doc> *(\n|\Z)", re.MULTILINE)


def _blocks(name: str, text: IO[str], encoding: str, count_earlier_lines: Callable[[], int] = int) -> Iterator[str]:
    """Runs of whole lines. A long line is read in parts, so that only one whole copy of it is ever made."""
    lines_before = size = 0
    parts: list[str] = []
    while part := text.readline(lines.BLOCK) if parts else text.read(lines.BLOCK):
        if (place := lines.undecoded_at(part)) is not None:
            message = tr(
                "{name}, line {line} is not {encoding} text. Name the file's encoding with --encoding.",
                name=name,
                line=count_earlier_lines() + lines_before + part.count("\n", 0, place) + 1,
                encoding=encoding,
            )
            raise TokuiError(message)
        lines_before += part.count("\n")
        size += len(part) if parts else 0
        if size > lines.MAX_RECORD:
            raise lines.too_large(name)
        parts.append(part)
        if part.endswith("\n"):
            size = 0
            yield _taken(parts)
    if parts:
        yield _taken(parts)


def _taken(parts: list[str]) -> str:
    text = "".join(parts)
    parts.clear()
    return text


def _whole(name: str, blocks: Iterator[str]) -> Iterator[Document]:
    parts, size = [], 0
    for block in blocks:
        parts.append(block)
        size += len(block)
        if size > lines.MAX_RECORD:
            raise lines.too_large(name)
    if parts:
        yield Document("".join(parts), file=name)


def _paragraphs(name: str, blocks: Iterator[str], report: Report, is_first: bool = True) -> Iterator[Document]:
    """Each has the blank lines that follow it, so that no character is lost."""
    too_long = tr(
        "{name} has a paragraph of over {limit:,} lines. If each line is a document, use --document line.",
        name=name,
        limit=LONG_PARAGRAPH,
    )
    parts: list[str] = []
    size, has_text, after_blank = 0, False, False
    for block in blocks:
        for line in LINE.findall(block):
            is_blank = line.isspace()
            if has_text and after_blank and not is_blank:
                yield Document("".join(parts), file=name)
                parts, size, is_first = [], 0, False
            parts.append(line)
            size += len(line)
            has_text, after_blank = has_text or not is_blank, is_blank
        if len(parts) > LONG_PARAGRAPH:
            report.warn(too_long, Topic.PARAGRAPHS)
        if size > lines.MAX_RECORD:
            raise TokuiError(too_long)
    if is_first and len(parts) >= MANY_LINES:
        advice = tr(
            "{name} has no blank line, so it is one paragraph. If each line is a document, use --document line.",
            name=name,
        )
        report.warn(advice, Topic.PARAGRAPHS)
    if parts:
        yield Document("".join(parts), file=name)


def has_article_tags(first_lines: list[str]) -> bool:
    """WikiExtractor puts each article between two lines, <doc id="..." ...> and </doc>."""
    return any(_ARTICLE_START.match(line) for line in first_lines[:1])


def _without_article_tags(blocks: Iterator[str], unit: str | None) -> Iterator[str]:
    end = "\n" if unit in ("paragraph", BY_PASSAGE) else ""  # A paragraph must not run on into the next article.
    return filter(None, (_ARTICLE_END.sub(end, _ARTICLE_START.sub("", block)) for block in blocks))


def divided(name: str, blocks: Iterator[str], unit: str | None, report: Report) -> Iterator[Document]:
    """The documents of a file, from runs of its lines."""
    if unit == "file":
        return _whole(name, blocks)
    if unit == "paragraph":
        return _paragraphs(name, blocks, report)
    if unit == BY_PASSAGE:
        return whole_or_passages(name, blocks)
    return (Document(block, by_line=True, file=name) for block in blocks)


def plain_documents(
    name: str, text: IO[str], encoding: str, unit: str | None, report: Report, *, is_tagged: bool = False
) -> Iterator[Document]:
    blocks = _blocks(name, text, encoding)
    if is_tagged:
        blocks = _without_article_tags(blocks, unit)
    return divided(name, blocks, unit, report)


def span_documents(
    name: str, text: IO[str], encoding: str, unit: str | None, report: Report, count_earlier_lines: Callable[[], int]
) -> Iterator[Document]:
    """Those of one of a file's spans. The lines before it are counted only for an error."""
    blocks = _blocks(name, text, encoding, count_earlier_lines)
    if unit == "paragraph":
        return _paragraphs(name, blocks, report, is_first=False)
    if unit == BY_PASSAGE:
        return passage_documents(name, blocks)
    return (Document(block, by_line=True, file=name) for block in blocks)
