"""WordPiece on the merge engine. By count it chooses as BPE does, and by likelihood one merge at a time."""

from dataclasses import dataclass

import numpy as np

from tokui.core.errors import TokuiError
from tokui.core.messages import tr
from tokui.core.progress import Monitor
from tokui.corpus.loading import Corpus
from tokui.tokenizer.recipe import Recipe
from tokui.tokenizer.tokens import Pair
from tokui.training.bpe.engine import Engine
from tokui.training.bpe.history import Merge
from tokui.training.bpe.ranking import RIVALS, Order, Ranking
from tokui.training.bpe.snapshot import BpeSnapshot
from tokui.training.bpe.trainer import BpeTrainer
from tokui.training.pieces.words import usual_alphabet_size
from tokui.training.trainer import HOLDOUT_IS_FOR_BPE
from tokui.training.wordpiece.likelihood import LikelihoodRanking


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
