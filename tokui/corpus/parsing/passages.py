"""Plain text as the filters judge it by default: a short text or a file of code whole, and a long text by passage."""

import re
from collections.abc import Iterable, Iterator
from itertools import chain

from tokui.corpus.documents import Document
from tokui.corpus.sources.suffixes import suffixes_of

BY_PASSAGE = "passage"
"""The value of the reading option `document` that asks for this. No user gives it."""
PASSAGE, CODE = [("passage", "")], [("code", "")]
"""The `parts` of a document that is a piece of a long text, and of one that is a file of code or markup."""
SHORT_TEXT, LONGEST_CODE = 1 << 14, 1 << 21  # Characters.
MANY = 100  # A text with so many passages is not short, and a paragraph with more lines is a list of passages.
SHORT_PASSAGE, SHORT_SPEECH = 40, 400  # Bytes, and characters.
WRAPPED_LINE = 100  # Characters.
LINE = re.compile(r".*\n|.+")

# Corpora are often named for a split or a language. A sample numbers the pieces of a file.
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


def passages(blocks: Iterable[str]) -> Iterator[str]:
    """Paragraphs, or the lines of a very long one. Each has the blank lines that follow it."""
    held: list[str] = []
    lines, after_blank = 0, False
    for block in blocks:
        for line in LINE.findall(block):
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
    """Such as a heading, a word of dialogue or a rule. There is too little of it to call it junk."""
    if len(passage) >= 4 * SHORT_PASSAGE:
        return False
    words = " ".join(passage.split())
    return len(words.encode(errors="replace")) < SHORT_PASSAGE or (words.isascii() and len(set(words)) <= 2)


def is_bound(passage: str) -> bool:
    """Whether it belongs to the text around it, as speech, verse and code do. A text may well repeat those."""
    if passage.startswith(_QUOTED_OR_INDENTED) and len(passage) < SHORT_SPEECH:
        return True
    if len(passage) < WRAPPED_LINE and passage[0].islower():  # It goes on from the line before.
        return True
    return is_slight(passage) or _is_code(passage)


def whole_file(name: str, start: str) -> Document | None:
    """None for a long text. `start` is all of the file, or more than LONGEST_CODE characters."""
    if len(start) > LONGEST_CODE:
        return None
    opening = list(passages([start[:SHORT_TEXT]]))
    is_code = 2 * sum(map(_is_code, opening)) > len(opening)
    if is_code or not _PROSE_SUFFIX.fullmatch(suffixes_of(name).contents):
        return Document(start, file=name, parts=CODE)
    return Document(start, file=name) if len(start) < SHORT_TEXT and len(opening) < MANY else None


def passage_documents(name: str, blocks: Iterable[str]) -> Iterator[Document]:
    return (Document(passage, file=name, parts=PASSAGE) for passage in passages(blocks))


def whole_or_passages(name: str, blocks: Iterator[str]) -> Iterator[Document]:
    start, size = [], 0
    while size <= LONGEST_CODE and (block := next(blocks, "")):
        start.append(block)
        size += len(block)
    if 0 < size <= LONGEST_CODE and (whole := whole_file(name, "".join(start))):
        yield whole
    else:
        yield from passage_documents(name, chain(iter(start), blocks))
