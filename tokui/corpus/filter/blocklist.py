"""The `--blocklist` filter drops the documents that hold a listed term, in any letter case.

Where a script has spaces, only whole words match.
"""

import re

from daachorse import CharwiseDoubleArrayAhoCorasick

from tokui.core.errors import TokuiError
from tokui.core.i18n import tr
from tokui.core.paths import locate
from tokui.core.text import well_formed
from tokui.corpus.filter.ngrams import Slices, sliced
from tokui.corpus.filter.verdict import NAMED
from tokui.corpus.options import ReadOptions
from tokui.corpus.readers.file import read_file
from tokui.corpus.report import DropReason, Report
from tokui.corpus.sources.files import file_at

# This matches a letter or a digit, except those of scripts that are written without spaces.
_SPACED = "[^\\W\u0e00-\u109f\u1780-\u17ff\u2e80-\u30ff\u3400-\u9fff\uf900-\ufaff\U00020000-\U0003ffff]"
_INSIDE_WORD = re.compile(_SPACED * 2)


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


def _is_inside_word(text: str, place: int) -> bool:
    return place > 0 and _INSIDE_WORD.match(text, place - 1) is not None


class BlocklistFilter:
    def __init__(self, terms: list[str]) -> None:
        self._terms, self._longest = terms, max(map(len, terms))
        self._automaton = CharwiseDoubleArrayAhoCorasick(terms)

    def _first_term(self, text: str, slices: Slices) -> str | None:
        """Return the term that ends first, and of those the longest. The automaton finds them in that order."""
        text = well_formed(text).casefold()
        for start, end, term in self._automaton.find_overlapping(text):
            # A match that touches a cut between slices is judged in the other slice, which sees both its ends.
            touches_cut = (start == 0 and slices.offset > 0) or (end == len(text) and not slices.is_last)
            if not (touches_cut or _is_inside_word(text, start) or _is_inside_word(text, end)):
                return self._terms[term]
        return None

    def __call__(self, texts: list[str]) -> list[DropReason | None]:
        reasons: list[DropReason | None] = [None] * len(texts)
        for slices in sliced(texts, self._longest + 1):
            for owner, text in zip(slices.owners, slices.texts, strict=True):
                if reasons[owner] is None and (term := self._first_term(text, slices)):
                    reasons[owner] = DropReason(NAMED, term)
        return reasons
