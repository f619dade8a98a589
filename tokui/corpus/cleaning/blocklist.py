"""Drop the documents that hold a listed term."""

import re
from typing import Any

from tokui.core.display import well_formed
from tokui.core.errors import TokuiError
from tokui.core.messages import tr
from tokui.core.paths import locate
from tokui.corpus.cleaning.reasons import NAMED, Reason
from tokui.corpus.options import ReadOptions
from tokui.corpus.parsing.reader import read_file
from tokui.corpus.report import Report
from tokui.corpus.sources.files import file_at

# Letters and digits, except those of scripts that are written without spaces.
_SPACED = re.compile("[^\\W\u0e00-\u109f\u1780-\u17ff\u2e80-\u30ff\u3400-\u9fff\uf900-\ufaff\U00020000-\U0003ffff]")


def read_terms(name: str) -> list[str]:
    report = Report()
    try:
        blocks = list(read_file(file_at(locate(name), name), ReadOptions(format="text"), report))
    except TokuiError:
        blocks = None
    if blocks is None or report.warnings:  # A wrong guess would block nothing, and say nothing.
        message = tr("The blocklist {name} is damaged, or its encoding is unclear. Save it as UTF-8 text.", name=name)
        raise TokuiError(message)
    terms = {line.strip().casefold() for block in blocks for line in block.text.split("\n")} - {""}
    if not terms:
        raise TokuiError(tr("The blocklist {name} is empty. Put a term on each line.", name=name))
    return sorted(terms)


def _is_inside_a_word(text: str, place: int) -> bool:
    return place > 0 and bool(_SPACED.match(text, place - 1) and _SPACED.match(text, place))


class BlocklistJudge:
    def __init__(self, terms: list[str]) -> None:
        from ahocorasick_rs import AhoCorasick

        self._terms, self._automaton = terms, AhoCorasick(terms)

    def __reduce__(self) -> tuple[Any, ...]:
        """Another process builds the automaton for itself."""
        return BlocklistJudge, (self._terms,)

    def _reason(self, text: str) -> Reason | None:
        text = well_formed(text).casefold()
        for term, start, end in self._automaton.find_matches_as_indexes(text, overlapping=True):
            if not _is_inside_a_word(text, start) and not _is_inside_a_word(text, end):
                return Reason(NAMED, self._terms[term])
        return None

    def __call__(self, texts: list[str]) -> list[Reason | None]:
        return list(map(self._reason, texts))
