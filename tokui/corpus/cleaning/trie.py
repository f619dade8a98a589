"""Look for many terms at once. All places in a text go down a trie together, a character at each step."""

from collections.abc import Iterator
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

Places = NDArray[np.int64]
_CODES = 0x110000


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
