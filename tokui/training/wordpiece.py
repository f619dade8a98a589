"""WordPiece on the merge engine. By count it chooses as BPE does, and by likelihood one merge at a time.

Rank pairs by count(ab) / (count(a) x count(b)).

A merge changes the score of every pair that holds one of its two tokens, and may raise it, so a heap would not do.
The scores lie in one array, and those pairs are scored again.

Bring a WordPiece trainer to step 0.
"""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from tokui.core.errors import TokuiError
from tokui.core.i18n import tr
from tokui.core.progress import Monitor
from tokui.corpus.loader import Corpus
from tokui.tokenizer.initial import LONGEST_WORD
from tokui.tokenizer.recipe import Recipe
from tokui.tokenizer.spelling import CONTINUES
from tokui.tokenizer.vocab import Pair
from tokui.training.bpe.cells import Layout, weight_type
from tokui.training.bpe.engine import Engine
from tokui.training.bpe.pairs import EDGE, Ints, cell_type, symbol_of
from tokui.training.bpe.queries import best_allowed
from tokui.training.bpe.ranking import RIVALS, Order, Ranking
from tokui.training.bpe.snapshot import BpeSnapshot, Merge, StartCounts
from tokui.training.bpe.trainer import BpeTrainer
from tokui.training.pretokenize.words import CountedWords, symbol_table, usual_alphabet_size
from tokui.training.trainer import HOLDOUT_IS_FOR_BPE

REFUSED = -1.0

Scores = NDArray[np.float64]


@dataclass
class _Contenders:
    """The pairs that reached the floor when they were born, in the order of their rows."""

    rows: Ints
    lefts: Ints
    rights: Ints
    scores: Scores
    """0 for a pair that has fallen under the floor."""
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

    def __init__(self, engine: Engine, base_counts: tuple[int, ...], floor: int, allows: Callable[[int], bool]) -> None:
        self._engine, self._table, self._base_counts = engine, engine.table, base_counts
        self._floor, self.allows = floor, allows
        self.reset()

    def reset(self) -> None:
        self._contenders: _Contenders | None = None
        self._counts, self._counted = np.array([0, *self._base_counts], np.float64), 0
        self._best: list[int] = []

    forget_refusals = reset

    def forget_best(self) -> None:
        self._best = []

    def _count_merges(self) -> set[int]:
        """Bring the tokens' counts up to the engine's step, and give the symbols that lost some."""
        engine, changed = self._engine, set()
        if engine.symbols > len(self._counts):
            self._counts = np.pad(self._counts, (0, engine.symbols))
        made = engine.applied[self._counted :]
        for symbol, applied in enumerate(made, engine.symbols - len(made)):
            for part in self._table.pair(applied.row):
                self._counts[part] -= applied.weight
                changed.add(part)
            self._counts[symbol] = applied.weight
        self._counted = len(engine.applied)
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
        """The best of some rows, in order, whether they are allowed or not. Among equals, lower ids win."""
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


@dataclass(frozen=True, eq=False, repr=False, kw_only=True)
class WordPieceSnapshot(BpeSnapshot):
    """Its counts are those of the split in training, from which the longest match may differ."""

    def usual_alphabet_size(self, size: int) -> int:
        return usual_alphabet_size(self.recipe.but(vocab_size=size), self.start_counts.ranked_characters)

    def likelihood(self, pair: Pair, count: int) -> float:
        """Of a pair that occurs so often at this step."""
        left, right = (self.token_counts[token] for token in pair)
        return count / (left * right)


class WordPieceTrainer(BpeTrainer):
    snapshot_kind = WordPieceSnapshot

    def _new_ranking(self, engine: Engine) -> Order:
        if self.recipe.score == "count":
            return Ranking(engine, False, self._allows)  # Hugging Face's trainer has only the one tie-break.
        return LikelihoodRanking(engine, self.start_counts.base_counts, self.recipe.min_frequency, self._allows)

    def _make_best(self, most: int) -> None:
        if not isinstance(ranking := self.ranking, LikelihoodRanking):
            super()._make_best(most)
            return
        row, *next_best = ranking.top(1 + RIVALS)
        best, *scores = ranking.scores(np.array([row, *next_best])).tolist()
        tied = [other for other, score in zip(next_best, scores, strict=True) if score == best]
        rivals = [self._pair(other) for other in tied if self._count(other) >= self.recipe.min_frequency]
        (left, right), count = self._pair(row), self._count(row)
        applied = self.live_engine.merge(row)
        ranking.add_born(applied.first_born)
        rival = rivals[0] if rivals else None
        self.history.append(Merge(left, right, count, applied.weight, False, applied.one_piece, rival, len(rivals) > 1))
        self.vocabulary = self.vocabulary.extended(left, right)

    def set_limits(self, recipe: Recipe, monitor: Monitor) -> None:
        """By likelihood the floor decides every merge, so a new one trains again up to the same step."""
        if recipe.score == "count" or recipe.min_frequency == self.recipe.min_frequency:
            super().set_limits(recipe, monitor)
            return
        step = self.step
        self.forget_after(0, monitor)
        super().set_limits(recipe, monitor)
        self._ranking = self._new_ranking(self.live_engine)
        self.travel(min(step, self.target), monitor)

    def lengths_of(self, held_out: Corpus, monitor: Monitor) -> tuple[int, ...]:
        """Its merges would not give the longest match's lengths."""
        raise TokuiError(tr(HOLDOUT_IS_FOR_BPE))


def _lay_out(counted: CountedWords, monitor: Monitor) -> Layout:
    start = counted.start
    first_ids, later_ids = symbol_table(start), symbol_table(start, CONTINUES)
    one: Ints = np.ones(1, weight_type(counted.totals))
    cells: list[Ints] = [np.zeros(1, cell_type(start.vocab_size))]
    weights, token_counts = [one], np.array(counted.other_counts())
    for units, lengths, counts, is_repeated in counted.batches(LONGEST_WORD, monitor):
        ends = np.cumsum(lengths)
        ids = later_ids.take(units)
        ids[ends - lengths] = first_ids.take(units[ends - lengths])
        token_counts += np.bincount(ids, np.repeat(counts, lengths), len(token_counts)).astype(np.int64)
        cells.append(np.insert(symbol_of(ids).astype(cells[0].dtype), ends, EDGE))
        if is_repeated:
            weights.append(np.repeat(counts, lengths + 1).astype(one.dtype))
    return Layout(np.concatenate(cells), np.concatenate([*weights, one]), token_counts.tolist())


def begin_wordpiece(corpus: Corpus, recipe: Recipe, counted: CountedWords, monitor: Monitor) -> WordPieceTrainer:
    layout = _lay_out(counted, monitor)
    start_counts = StartCounts(tuple(layout.token_counts), counted.ranked_characters)
    return WordPieceTrainer(recipe, corpus.origin, corpus, counted.start, start_counts, Engine(layout, monitor))
