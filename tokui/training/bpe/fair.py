"""Parity-aware BPE gives each merge to the language that is worst off. The result is ordinary BPE.

The method is that of Foroutan and others (arXiv 2508.04796), with its hybrid start and its moving window.
"""

import operator
from collections import deque
from collections.abc import Callable, Iterable, Sequence
from dataclasses import replace
from itertools import islice
from typing import Self

from tokui.core.i18n import tr
from tokui.core.progress import SILENT, Monitor
from tokui.corpus.loader import Corpus
from tokui.tokenizer.recipe import Recipe
from tokui.tokenizer.vocab import Pair
from tokui.training.bpe.snapshot import BpeSnapshot
from tokui.training.bpe.start import BpeStart, from_tokenizer
from tokui.training.bpe.state import BpeState
from tokui.training.bpe.trainer import BpeTrainer
from tokui.training.languages import require_text_in_each
from tokui.training.merges import PairCount
from tokui.training.saved_run import SavedRun
from tokui.training.trainer import NotRepeatable

WINDOW_ALPHA = 2
"""A language is passed over while it has more than this many times its even share of the window."""
PLAIN_SHARE = 0.5
"""By default this share of the merges goes by the total count, before the languages take turns."""
LOOSEST_BOUND = 30
"""The engine's bound on the merges that are left was at most 25 times the truth, on texts in seven scripts."""


class _Turns:
    """It works out whose turn it is, also after merges that have been chosen but not yet made."""

    def __init__(
        self,
        need: Callable[[int, int], float],
        lengths: Sequence[int],
        savings: Callable[[Pair], list[int] | None],
        recent: Iterable[int],
        window: int,
    ) -> None:
        self._need, self._lengths, self._savings = need, list(lengths), savings
        self._recent = deque(recent, window)

    def _is_passed_over(self, language: int) -> bool:
        window = self._recent.maxlen
        return bool(window) and self._recent.count(language) * len(self._lengths) > WINDOW_ALPHA * (window or 0)

    def languages(self) -> list[int]:
        def rank(language: int) -> tuple[bool, float]:
            return self._is_passed_over(language), -self._need(language, self._lengths[language])

        return sorted((language for language, length in enumerate(self._lengths) if length), key=rank)

    def take(self, language: int, pair: Pair) -> None:
        self._recent.append(language)
        if savings := self._savings(pair):
            self._lengths = list(map(operator.sub, self._lengths, savings))


class FairTrainer(BpeTrainer):
    _plain_merges = 0

    @classmethod
    def at_start(cls, corpus: Corpus, recipe: Recipe, start: BpeStart, monitor: Monitor) -> Self:
        require_text_in_each(corpus)
        trainer = super().at_start(corpus, recipe, start, monitor)
        if recipe.fair_after is None:
            trainer._plain_merges = int(PLAIN_SHARE * trainer._expected_merges(monitor))
        else:
            trainer._plain_merges = recipe.fair_after
        return trainer

    def _expected_merges(self, monitor: Monitor) -> int:
        """A small corpus may run out of pairs long before the target. Plain BPE on it soon shows where."""
        plenty = LOOSEST_BOUND * max(0, self.target)
        if self._engine.merges_left(self.recipe.min_frequency, plenty) == plenty:
            return max(0, self.target)
        corpus, recipe = self.require_corpus(), self.recipe.edited(fair=False, parallel=None, terms=())
        trial = BpeTrainer.at_start(corpus, recipe, from_tokenizer(corpus, recipe, self.start, monitor), monitor)
        trial.finish(monitor)
        return trial.step

    @classmethod
    def restore(cls, run: SavedRun, corpus: Corpus | None, monitor: Monitor) -> Self:
        assert isinstance(run.state, BpeState)
        if corpus and len(corpus.source_spans) != len(run.origin.selection.sources):
            raise NotRepeatable(tr("The run had a CORPUS for each language. Name as many, in the same order."))
        trainer = super().restore(run, corpus, monitor)
        trainer._plain_merges = run.state.plain_merges or 0
        return trainer

    def _state(self) -> BpeState:
        return super()._state()._replace(plain_merges=self._plain_merges)

    def _need(self, language: int, length: int) -> float:
        if self._parallel:
            return length
        compression = self._engine.language_lengths[0][language] / max(1, length)
        return -compression / self._ratios[language]

    def _turns(self) -> _Turns:
        window = self.recipe.fair_window
        latest_first = (self.history[step].language for step in range(self.step - 1, self._plain_merges - 1, -1))
        recent = list(islice((language for language in latest_first if language is not None), window))[::-1]
        if parallel := self._parallel:
            parallel.follow(self._whole_vocabulary().pairs, SILENT)
            return _Turns(self._need, parallel.source_lengths_at(self.step), parallel.source_counts, recent, window)
        return _Turns(self._need, self._engine.language_lengths[-1], self._engine.language_counts, recent, window)

    def _turn(self) -> int | None:
        """Give the language that gets the next merge, unless that goes by the total count, or none has a pair."""
        if self.step < self._plain_merges:
            return None
        for language in self._turns().languages():
            if (best := self._engine.best(language)) and best[1] >= self.recipe.min_frequency:
                return language
        return None

    def _best(self) -> tuple[Pair, int] | None:
        if self.step < self._plain_merges:
            return self._engine.best()
        if (turn := self._turn()) is not None:
            return self._engine.best(turn)
        too_rare = map(self._engine.best, self._turns().languages())
        return next(filter(None, too_rare), None)

    def _make_best(self, most: int) -> None:
        if self.step < self._plain_merges:
            super()._make_best(min(most, self._plain_merges - self.step))
        else:
            least = self.recipe.min_frequency
            self._record(self._engine.merge_in_turns(self._turns(), most, least, self._allows_after))

    def set_limits(self, recipe: Recipe, monitor: Monitor) -> None:
        """The floor decides which languages still get turns, so a new one trains again up to the same step."""
        step, has_new_floor = self.step, recipe.min_frequency != self.recipe.min_frequency
        if has_new_floor:
            self._forget_after(self._plain_merges, monitor)
        super().set_limits(recipe, monitor)
        if has_new_floor:
            self.travel(min(step, self.target), monitor)

    def top_pairs(self, limit: int, containing: bytes) -> list[PairCount]:
        return self._engine.top_pairs(self.vocabulary, limit, containing, self._turn())

    def _language_lengths(self, is_watched: bool) -> tuple[tuple[int, ...], ...]:
        return super()._language_lengths(is_watched) if self._parallel else tuple(self._engine.language_lengths)

    def snapshot(self, candidates: int = 0, containing: bytes = b"") -> BpeSnapshot:
        now = super().snapshot(candidates, containing)
        languages = now.languages and now.languages._replace(turn=self._turn())
        return replace(now, languages=languages, plain_merges=self._plain_merges)
