"""Plain text as documents: whole, by line, by paragraph, or by the passages that the filters judge."""

import re
from collections.abc import Callable, Iterable, Iterator
from itertools import chain
from typing import IO

from tokui.core.errors import TokuiError
from tokui.core.i18n import tr
from tokui.corpus.documents import Document
from tokui.corpus.readers import decoding
from tokui.corpus.report import Report, Topic
from tokui.corpus.sources.filenames import suffixes_of

BY_PASSAGE = "passage"
"""This value of the reading option `document` asks for passages. No user gives it."""
PASSAGE, CODE = [("passage", "")], [("code", "")]
"""These are the `parts` of a passage of a long text, and of a file of code or markup."""
SHORT_TEXT, LONGEST_CODE = 1 << 14, 1 << 21  # These count characters.
MANY = 100  # A text with so many passages is not short, and a paragraph with more lines is a list of passages.
SHORT_PASSAGE, SHORT_SPEECH = 40, 400  # The first counts bytes, and the second characters.
WRAPPED_LINE = 100  # A line that was wrapped has fewer characters than this.
_LINE = re.compile(r".*\n|.+")

# Corpora are often named for a split or a language. A sample numbers the chunks of a file.
_PROSE_SUFFIX = re.compile(
    r"(?:\.(?:te?xt|raw|tokens|corpus|train|valid|dev|test|src|tgt|en|zh|ja|ko|de|fr|es|ru|\d+))?(?:#\d+)*"
)
_QUOTED_OR_INDENTED = (*" \t\"'“‘„«‹「『—–>",)
_CODE_LINE = re.compile(
    r"""\s*(?: [|@}] | ``` | \#[!\ ] | \#include | // | /\* | </?\w+[\ >] | \\\w | \$\$ | \"\"\"
    | (?:def|class|import|from|return|function|fn|func|const|let|var|if|for|while|try|with)\b[^\n]*[:;{(\w]\n
    | [\w.\[\]]+(?:\ ?[-+:]?=|\() | [^\n]{0,120}(?:[{}]|\);)\n )""",
    re.VERBOSE | re.ASCII,
)

MANY_LINES, LONG_PARAGRAPH = 20, 1000
_ARTICLE_START = re.compile(r'^<doc id="[^\n]*> *(\n|\Z)', re.MULTILINE)
_ARTICLE_END = re.compile(r"^</doc> *(\n|\Z)", re.MULTILINE)


def passages(blocks: Iterable[str]) -> Iterator[str]:
    """Yield paragraphs, or the lines of a very long one. Each has the blank lines that follow it."""
    held: list[str] = []
    lines, after_blank = 0, False
    for block in blocks:
        for line in _LINE.findall(block):
            if line.isspace():
                after_blank = lines > 0
            elif after_blank:
                yield "".join(held)
                held, lines, after_blank = [], 1, False
            elif (lines := lines + 1) > MANY:
                yield from _each_line(held)
                held = []
            held.append(line)
    if held:
        yield "".join(held)


def _each_line(held: list[str]) -> list[str]:
    """Blank lines at the start of a file go with the first line of text."""
    first = next(place for place, line in enumerate(held) if not line.isspace())
    return ["".join(held[: first + 1]), *held[first + 1 :]]


def _is_code(passage: str) -> bool:
    return bool(_CODE_LINE.match(passage, 0, SHORT_SPEECH))


def is_slight(passage: str) -> bool:
    """A heading, a word of dialogue or a rule is slight: there is too little of it to call it junk."""
    if len(passage) >= 4 * SHORT_PASSAGE:
        return False
    words = " ".join(passage.split())
    return len(words.encode(errors="replace")) < SHORT_PASSAGE or (words.isascii() and len(set(words)) <= 2)


def is_bound(passage: str) -> bool:
    """Tell whether a passage belongs to the text around it, as speech, verse and code do.

    A text may well repeat those.
    """
    if passage.startswith(_QUOTED_OR_INDENTED) and len(passage) < SHORT_SPEECH:
        return True
    if len(passage) < WRAPPED_LINE and passage[0].islower():  # It goes on from the line before.
        return True
    return is_slight(passage) or _is_code(passage)


def whole_file(name: str, start: str) -> Document | None:
    """Give code or a short text as one document, and None for a long text.

    `start` is all of the file, or more than LONGEST_CODE characters.
    """
    if len(start) > LONGEST_CODE:
        return None
    opening = list(passages([start[:SHORT_TEXT]]))
    is_code = 2 * sum(map(_is_code, opening)) > len(opening)
    if is_code or not _PROSE_SUFFIX.fullmatch(suffixes_of(name).contents):
        return Document(start, file=name, parts=CODE)
    return Document(start, file=name) if len(start) < SHORT_TEXT and len(opening) < MANY else None


def _passage_documents(name: str, blocks: Iterable[str]) -> Iterator[Document]:
    return (Document(passage, file=name, parts=PASSAGE) for passage in passages(blocks))


def _whole_or_passages(name: str, blocks: Iterator[str]) -> Iterator[Document]:
    start, size = [], 0
    while size <= LONGEST_CODE and (block := next(blocks, "")):
        start.append(block)
        size += len(block)
    if 0 < size <= LONGEST_CODE and (whole := whole_file(name, "".join(start))):
        yield whole
    else:
        yield from _passage_documents(name, chain(iter(start), blocks))


def _blocks(name: str, text: IO[str], encoding: str, count_earlier_lines: Callable[[], int] = int) -> Iterator[str]:
    """Yield blocks of whole lines. A long line is read in parts, so that only one whole copy of it is ever made."""
    lines_before = size = 0
    parts: list[str] = []
    while part := text.readline(decoding.BLOCK) if parts else text.read(decoding.BLOCK):
        if (place := decoding.undecoded_at(part)) is not None:
            line = count_earlier_lines() + lines_before + part.count("\n", 0, place) + 1
            raise decoding.not_in_encoding(name, line, encoding)
        lines_before += part.count("\n")
        size += len(part) if parts else 0
        if size > decoding.MAX_RECORD:
            raise decoding.too_large(name)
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
        if size > decoding.MAX_RECORD:
            raise decoding.too_large(name)
    if parts:
        yield Document("".join(parts), file=name)


def _paragraphs(name: str, blocks: Iterator[str], report: Report, is_first: bool = True) -> Iterator[Document]:
    """Each paragraph has the blank lines that follow it, so that no character is lost."""
    too_long = tr(
        "{name} has a paragraph of over {limit:,} lines. If each line is a document, use --document line.",
        name=name,
        limit=LONG_PARAGRAPH,
    )
    parts: list[str] = []
    size, has_text, after_blank = 0, False, False
    for block in blocks:
        for line in _LINE.findall(block):
            is_blank = line.isspace()
            if has_text and after_blank and not is_blank:
                yield Document("".join(parts), file=name)
                parts, size, is_first = [], 0, False
            parts.append(line)
            size += len(line)
            has_text, after_blank = has_text or not is_blank, is_blank
        if len(parts) > LONG_PARAGRAPH:
            report.warn(too_long, Topic.PARAGRAPHS)
        if size > decoding.MAX_RECORD:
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
    """Make the documents of a file from blocks of its lines."""
    if unit == "file":
        return _whole(name, blocks)
    if unit == "paragraph":
        return _paragraphs(name, blocks, report)
    if unit == BY_PASSAGE:
        return _whole_or_passages(name, blocks)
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
    """Make the documents of one span of a file. The lines before it are counted only for an error."""
    blocks = _blocks(name, text, encoding, count_earlier_lines)
    if unit == "paragraph":
        return _paragraphs(name, blocks, report, is_first=False)
    if unit == BY_PASSAGE:
        return _passage_documents(name, blocks)
    return (Document(block, by_line=True, file=name) for block in blocks)
