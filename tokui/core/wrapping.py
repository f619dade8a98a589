"""Break prose into lines of so many cells. Chinese has no spaces, and may break between most characters."""

import re
from collections.abc import Callable, Iterable, Iterator

OPENING = "（《〈「『【“‘"
CLOSING = "，。、；：？！）》〉」』】”’…"
_WORD = "[\x21-\u201b\u201d-\u2e7f]+"  # All before the CJK blocks, but for the space and an opening quote.
_UNBROKEN = re.compile(f"[{OPENING}(\\[]*(?:{_WORD}|.)[{CLOSING},.;:?!)\\]]* *", re.DOTALL)


def _parts(unbroken: Iterable[str], width: int, measure: Callable[[str], int]) -> Iterator[str]:
    """Each stays on one line. One that is wider than a line is cut, but never before its closing punctuation."""
    for part in unbroken:
        if measure(part.rstrip(" ")) <= width:
            yield part
        else:
            yield from re.findall(f".[{CLOSING}]? *" if width >= 4 else ". *", part, re.DOTALL)


def _lines(unbroken: Iterable[str], width: int, measure: Callable[[str], int], indent: int = 0) -> list[str]:
    indent = indent if width - indent >= 4 else 0
    lines, used = [""], 0
    for part in _parts(unbroken, width - indent, measure):
        if used + measure(part.rstrip(" ")) > width and used:
            if not lines[-1].strip(" "):
                lines.pop()
            lines.append(" " * indent)
            used = indent
        lines[-1] += part
        used += measure(part)
    return [line.rstrip(" ") for line in lines]


def wrap(text: str, width: int, measure: Callable[[str], int], indent: int = 0) -> list[str]:
    """`text` is one paragraph. Lines after the first are indented."""
    return _lines(_UNBROKEN.findall(text), width, measure, indent)


def wrap_list(items: Iterable[str], width: int, measure: Callable[[str], int]) -> list[str]:
    """Break between items, since a token that ran over a line's end would read as two."""
    return _lines((f"{item}  " for item in items), width, measure)
