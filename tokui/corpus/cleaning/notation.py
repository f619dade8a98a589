"""Tell code, formulas and tables from junk. They too are full of symbols, and repeat themselves."""

import re

EXCERPT, VARIED = 4096, 32  # Characters.
_CLOSING = {"(": ")", "[": "]", "{": "}"}
_BRACKET = re.compile(r"[][(){}]")
_ROW = re.compile(r"\s*[|+│┃┌├└].*[|+│┃┐┤┘]\s*|[^|\t]*(?: \| |\t).*")
_MARKUP = re.compile(
    r"^```\w*$|<([a-z]+\d?)[ >](?s:.*)</\1>|\A\$\$?[^$]+\$\$?\Z(?<=[\w}) ]\$)|\A\$\$[^$]+\$\$\Z"
    r"|\\(?:begin|frac|sum|int|prod|sqrt|left|right|math[a-z]+|alpha|beta|theta|cdot|times|partial|infty)(?![a-z])",
    re.MULTILINE,
)
_TERM = re.compile(r"[a-z0-9]", re.IGNORECASE)
_ORNAMENT = re.compile("[\u2500-\u27bf]")


def _nested_pairs(text: str, is_cut: bool) -> int:
    """There are none unless all its brackets match."""
    awaited, pairs = [], 0
    for bracket in _BRACKET.findall(text):
        if bracket in _CLOSING:
            awaited.append(_CLOSING[bracket])
        elif awaited and awaited.pop() == bracket:
            pairs += 1
        else:
            return 0
    return 0 if awaited and not is_cut else pairs


def _is_table(text: str) -> bool:
    lines = text.splitlines()
    return len(lines) > 1 and 2 * sum(1 for line in lines if _ROW.fullmatch(line)) > len(lines)


def is_notation(text: str) -> bool:
    """For a text that the rules for prose would drop."""
    excerpt = text[:EXCERPT].strip()
    if excerpt.find(excerpt[: len(excerpt) * 3 // 4], 1) > 0:  # It is nothing but one phrase.
        return False
    if _is_table(excerpt) or _MARKUP.search(excerpt):
        return True
    is_motley = len(set(excerpt)) > max(VARIED, len(excerpt) / 3)  # Code uses its few names and signs again.
    if is_motley or _ORNAMENT.search(excerpt) or not _TERM.search(excerpt):
        return False
    is_statement = excerpt.endswith((";", "}", ")", "]", ":"))
    return _nested_pairs(excerpt, is_cut=len(text) > EXCERPT) >= (1 if is_statement else 3)
