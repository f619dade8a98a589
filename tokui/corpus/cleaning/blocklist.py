"""Drop the documents that hold a listed term."""

import re
from collections.abc import Iterator

import numpy as np
from numpy.typing import NDArray

from tokui.core.display import well_formed
from tokui.core.errors import TokuiError
from tokui.core.messages import tr
from tokui.core.paths import locate
from tokui.corpus.cleaning.ngrams import Batch
from tokui.corpus.cleaning.reasons import NAMED, Reason
from tokui.corpus.cleaning.slicing import Slices, sliced
from tokui.corpus.cleaning.trie import Trie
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


def _inside_words(codes: NDArray[np.uint32]) -> NDArray[np.bool_]:
    """For the place before each character."""
    is_spaced = np.bincount(codes) > 0
    present = np.flatnonzero(is_spaced)
    is_spaced[present] = [bool(_SPACED.match(chr(code))) for code in present.tolist()]
    letters = is_spaced.take(codes)
    return np.concatenate(([False], letters[:-1] & letters[1:]))


class BlocklistJudge:
    def __init__(self, terms: list[str]) -> None:
        self._terms, self._trie, self._longest = terms, Trie(terms), max(map(len, terms))

    def _first_terms(self, slices: Slices) -> Iterator[tuple[int, str]]:
        """For each text that has any, the term that ends first, and of those the longest."""
        batch = Batch([well_formed(text).casefold() + "\n" for text in slices.texts])
        is_edge = ~_inside_words(batch.codes)
        is_edge[0] &= slices.offset == 0  # What touches the end of a slice is judged in the next, or was in the last.
        is_edge[-1] &= slices.is_last
        first_ends, first_terms = batch.starts + batch.lengths, np.full(len(batch.texts), -1)
        for terms, ends in self._trie.matches(batch.codes, is_edge):
            terms, ends = terms[is_edge[ends]], ends[is_edge[ends]]
            rows, firsts = np.unique(batch.starts.searchsorted(ends, "right") - 1, return_index=True)
            is_earlier = ends[firsts] <= first_ends[rows]
            rows, firsts = rows[is_earlier], firsts[is_earlier]
            first_ends[rows], first_terms[rows] = ends[firsts], terms[firsts]
        for row in np.flatnonzero(first_terms >= 0).tolist():
            yield slices.owners[row], self._terms[first_terms[row]]

    def __call__(self, texts: list[str]) -> list[Reason | None]:
        found: dict[int, Reason] = {}
        for slices in sliced(texts, self._longest + 1):
            if slices.owners[0] not in found:
                found |= {owner: Reason(NAMED, term) for owner, term in self._first_terms(slices)}
        return list(map(found.get, range(len(texts))))
