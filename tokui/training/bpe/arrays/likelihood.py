"""Rank pairs by count(ab) / (count(a) x count(b)), as WordPiece may.

A merge changes the score of every pair that holds one of its two tokens, and may raise it, so a heap would not do.
The scores lie in one array, and those pairs are scored again.
"""

from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from tokui.training.bpe.arrays.cells import CellArray
from tokui.training.bpe.arrays.pairs import Ints
from tokui.training.bpe.arrays.ranking import RIVALS, best_allowed
from tokui.training.merges import Allows, AllowsAfter, Merge

REFUSED = -1.0

Scores = NDArray[np.float64]


@dataclass
class _Contenders:
    """These pairs reached the floor when they were born. They are in the order of their rows."""

    rows: Ints
    lefts: Ints
    rights: Ints
    scores: Scores
    """A pair that has fallen under the floor scores 0."""
    size: int = 0

    def append(self, *columns: Ints | Scores) -> None:
        end = self.size + len(columns[0])
        for name, column in zip(("rows", "lefts", "rights", "scores"), columns, strict=True):
            if end > len(getattr(self, name)):
                setattr(self, name, np.resize(getattr(self, name), 2 * end))
            getattr(self, name)[self.size : end] = column
        self.size = end


class LikelihoodRanking:
    """Pairs that occur fewer times than `floor` come last, since two tokens that occur once would always win."""

    def __init__(self, array: CellArray, base_counts: tuple[int, ...], floor: int, allows: Allows) -> None:
        self._array, self._table, self._base_counts = array, array.table, base_counts
        self._floor, self._allows = floor, allows
        self.reset()

    def allows(self, row: int) -> bool:
        return self._allows(self._table.tokens(row))

    def reset(self) -> None:
        self._contenders: _Contenders | None = None
        self._counts, self._counted = np.array([0, *self._base_counts], np.float64), 0
        self._best: list[int] = []

    forget_refusals = reset

    def forget_best(self) -> None:
        self._best = []

    def _count_merges(self) -> set[int]:
        """Bring the tokens' counts up to the array's step, and give the symbols that lost some."""
        array, changed = self._array, set()
        if array.symbols > len(self._counts):
            self._counts = np.pad(self._counts, (0, array.symbols))
        made = array.applied[self._counted :]
        for symbol, applied in enumerate(made, array.symbols - len(made)):
            for part in self._table.pair(applied.row):
                self._counts[part] -= applied.weight
                changed.add(part)
            self._counts[symbol] = applied.weight
        self._counted = len(array.applied)
        return changed

    def scores(self, rows: Ints) -> Scores:
        self._count_merges()
        lefts, rights = self._table.pairs(rows)
        scores: Scores = self._table.counts[rows] / np.maximum(1, self._counts[lefts] * self._counts[rights])
        return scores

    def _contending_scores(self, rows: Ints) -> Scores:
        return np.where(self._table.counts[rows] >= self._floor, self.scores(rows), 0)

    def _enter(self, contenders: _Contenders, first_row: int) -> None:
        rows = first_row + np.flatnonzero(self._table.counts[first_row : self._table.size] >= self._floor)
        contenders.append(rows, *self._table.pairs(rows), self.scores(rows))

    def add_born(self, first_born: int) -> None:
        self._best, changed = [], self._count_merges()
        if (contenders := self._contenders) is None:
            return
        is_changed = np.zeros(contenders.size, bool)
        for symbol in changed:
            is_changed |= contenders.lefts[: contenders.size] == symbol
            is_changed |= contenders.rights[: contenders.size] == symbol
        places = np.flatnonzero(is_changed)
        places = places[contenders.scores[places] > 0]
        contenders.scores[places] = self._contending_scores(contenders.rows[places])
        self._enter(contenders, first_born)

    def ordered(self, rows: Ints, limit: int) -> list[int]:
        """Give the best of some rows, in order, whether they are allowed or not. Among equals, lower ids win."""
        scores = self.scores(rows)
        ranks = np.where(self._table.counts[rows] >= self._floor, -scores, 1 / scores)
        if len(rows) > limit:
            near_the_top = ranks <= np.partition(ranks, limit)[limit]
            rows, ranks = rows[near_the_top], ranks[near_the_top]
        lefts, rights = self._table.pairs(rows)
        return rows[np.lexsort((rights, lefts, ranks))[:limit]].tolist()

    def _best_contenders(self, limit: int) -> list[int]:
        if self._contenders is None:
            self._contenders = _Contenders(
                np.zeros(0, np.intp), np.zeros(0, np.int32), np.zeros(0, np.int32), np.zeros(0)
            )
            self._enter(self._contenders, 0)
        rows, scores = self._contenders.rows[: self._contenders.size], self._contenders.scores[: self._contenders.size]
        while len(scores):
            # The best of each block set a bar that enough pairs reach, without a pass that moves them all.
            tops = np.sort(np.maximum.reduceat(scores, np.arange(0, len(scores), -(-len(scores) // (8 * limit)))))
            places = np.flatnonzero(scores >= tops[-min(limit, len(tops))])
            best = self.ordered(rows[places[scores[places] > 0]], limit)
            if not (refused := [row for row in best if not self.allows(row)]):
                return best
            scores[rows.searchsorted(refused)] = REFUSED
        return []

    def _best_of_the_rest(self, limit: int) -> list[int]:
        counts = self._table.counts[: self._table.size]
        return best_allowed(self, np.flatnonzero((counts > 0) & (counts < self._floor)), limit)

    def top(self, limit: int) -> list[int]:
        if limit > len(self._best):
            self._best = self._best_contenders(limit)
            if len(self._best) < limit:
                self._best += self._best_of_the_rest(limit - len(self._best))
        return self._best[: max(0, limit)]

    def merge_best(self, most: int, least_count: int, allows_after: AllowsAfter) -> list[Merge]:
        """Make only the best merge, since each one may raise other scores."""
        table = self._table
        row, *next_best = self.top(1 + RIVALS)
        best, *scores = self.scores(np.array([row, *next_best])).tolist()
        tied = [other for other, score in zip(next_best, scores, strict=True) if score == best]
        rivals = [table.tokens(other) for other in tied if table.counts[other] >= least_count]
        pair, count = table.tokens(row), table.counts.item(row)
        applied = self._array.merge(row)
        self.add_born(applied.first_born)
        rival = rivals[0] if rivals else None
        return [Merge(*pair, count, applied.weight, False, applied.one_word, rival, len(rivals) > 1)]
