"""Drop the documents that hold a listed term.

Look for many terms at once. All places in a text go down a trie together, a character at each step.
"""

import re
from collections.abc import Iterator
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from tokui.core.errors import TokuiError
from tokui.core.i18n import tr
from tokui.core.paths import locate
from tokui.core.text import well_formed
from tokui.corpus.filter.ngrams import Slices, TextArray, sliced
from tokui.corpus.filter.verdict import NAMED, DropReason
from tokui.corpus.options import ReadOptions
from tokui.corpus.readers.file import read_file
from tokui.corpus.report import Report
from tokui.corpus.sources.files import file_at

_CODES = 0x110000

# Letters and digits, except those of scripts that are written without spaces.
_SPACED = re.compile("[^\\W\u0e00-\u109f\u1780-\u17ff\u2e80-\u30ff\u3400-\u9fff\uf900-\ufaff\U00020000-\U0003ffff]")

Places = NDArray[np.int64]


class Matches(NamedTuple):
    terms: Places
    ends: Places


class Trie:
    def __init__(self, terms: list[str]) -> None:
        children: dict[int, int] = {}  # From an edge, which is a node and a character, to a node. The root is 0.
        leaves = []
        for term in terms:
            node = 0
            for character in term:
                node = children.setdefault(node * _CODES + ord(character), len(children) + 1)
            leaves.append(node)
        edges = np.fromiter(children, np.int64, len(children))
        order = edges.argsort()
        self._edges, self._children = edges[order], order + 1
        self._terms = np.full(len(edges) + 1, -1)
        self._terms[leaves] = np.arange(len(terms))
        self._first_nodes = np.zeros(_CODES, np.int32)  # Most places end at the first step, which a table makes quick.
        from_root = self._edges < _CODES
        self._first_nodes[self._edges[from_root]] = self._children[from_root]

    def matches(self, codes: NDArray[np.uint32], may_start: NDArray[np.bool_]) -> Iterator[Matches]:
        """By length, and then by place. The text must end in a character that no term has."""
        first_nodes = self._first_nodes.take(codes)
        starts = np.flatnonzero((first_nodes > 0) & may_start)
        nodes, length = first_nodes[starts].astype(np.int64), 1
        while len(starts):
            terms = self._terms[nodes]
            if (is_term := terms >= 0).any():
                yield Matches(terms[is_term], starts[is_term] + length)
            edges = nodes * _CODES + codes[starts + length]
            found = self._edges.searchsorted(edges).clip(max=len(self._edges) - 1)
            goes_on = self._edges[found] == edges
            starts, nodes, length = starts[goes_on], self._children[found[goes_on]], length + 1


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


class BlocklistFilter:
    def __init__(self, terms: list[str]) -> None:
        self._terms, self._trie, self._longest = terms, Trie(terms), max(map(len, terms))

    def _first_terms(self, slices: Slices) -> Iterator[tuple[int, str]]:
        """For each text that has any, the term that ends first, and of those the longest."""
        batch = TextArray([well_formed(text).casefold() + "\n" for text in slices.texts])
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

    def __call__(self, texts: list[str]) -> list[DropReason | None]:
        found: dict[int, DropReason] = {}
        for slices in sliced(texts, self._longest + 1):
            if slices.owners[0] not in found:
                found |= {owner: DropReason(NAMED, term) for owner, term in self._first_terms(slices)}
        return list(map(found.get, range(len(texts))))
