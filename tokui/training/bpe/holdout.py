"""Apply a run's merges to text that it is not trained on."""

from collections.abc import Iterator

from tokui.core.progress import Monitor, Stage
from tokui.corpus.loader import Corpus
from tokui.tokenizer.recipe import Recipe
from tokui.tokenizer.tokenizer import Tokenizer
from tokui.tokenizer.vocab import Pair
from tokui.training.bpe.engine import MergeEngine
from tokui.training.bpe.layout import lay_out_languages
from tokui.training.pretokenize.word_counts import count_spans

AT_ONCE = 4096


class HeldOutCounter:
    """It has an engine of its own, so each new merge costs only its own occurrences.

    That engine skips the merges that the text lacks, which are most, and so has other ids than the run.
    """

    def __init__(
        self, corpus: Corpus, recipe: Recipe, start: Tokenizer, monitor: Monitor, *, by_source: bool = False
    ) -> None:
        if recipe.split == "jieba":  # The export splits without it, and this says what the export would do.
            recipe = recipe.but(split="words")
        spans = corpus.source_spans if by_source else [range(corpus.spool.size)]
        counted = count_spans(corpus, spans, start, recipe, monitor)
        self._engine = MergeEngine(lay_out_languages(counted, start, monitor), monitor)
        self._pairs: list[Pair] = []
        self._ids: list[int | None] = list(range(start.vocab_size))
        """Each of the run's tokens has this id in the engine, unless the text lacks it."""
        self._totals = [sum(self._engine.start_counts)]
        """The text has so many tokens before the engine's first merge, and after each."""
        self._engine_steps = [0]
        """The engine has made so many merges at each step of the run."""

    def _own(self, pair: Pair) -> Pair | None:
        left, right = self._ids[pair[0]], self._ids[pair[1]]
        return None if left is None or right is None else (left, right)

    def _occurring(self, pairs: list[Pair], places: list[int]) -> Iterator[Pair]:
        """Yield the pairs that occur, up to the first that needs one of those. Their places go in `places`.

        It notes in `_ids` that the text lacks the others. The caller corrects that for all that it merges.
        """
        coming: set[int] = set()
        for place, pair in enumerate(pairs):
            if not coming.isdisjoint(pair):
                return
            own = self._own(pair)
            self._ids.append(None)
            if own and self._engine.count(own):
                coming.add(len(self._ids) - 1)
                places.append(place)
                yield own

    def _apply_first_of(self, pairs: list[Pair]) -> None:
        first_token = len(self._ids)
        places: list[int] = []
        savings = self._engine.merge_known(self._occurring(pairs, places))
        if len(places) > len(savings):  # The last pair did not fit in the batch.
            del self._ids[first_token + places[len(savings)] :]
        saved_at = dict(zip(places, savings, strict=False))
        for place in range(len(self._ids) - first_token):
            if place in saved_at:
                self._ids[first_token + place] = len(self._engine.start_counts) + len(self._totals) - 1
                self._totals.append(self._totals[-1] - saved_at[place])
            self._engine_steps.append(len(self._totals) - 1)
        self._pairs += pairs[: len(self._ids) - first_token]

    def _undo(self) -> None:
        self._pairs.pop()
        self._engine_steps.pop()
        if self._ids.pop() is not None:
            self._totals.pop()
            self._engine.undo()

    def follow(self, pairs: list[Pair], monitor: Monitor) -> None:
        """Come to where these merges have been made, and no others."""
        if pairs[: len(self._pairs)] != self._pairs:
            forks = (step for step, (new, old) in enumerate(zip(pairs, self._pairs, strict=False)) if new != old)
            for _ in range(next(forks, len(pairs)), len(self._pairs)):
                self._undo()
        while (done := len(self._pairs)) < len(pairs):
            monitor.report(Stage.MEASURING_HELD_OUT, done, len(pairs))
            self._apply_first_of(pairs[done : done + AT_ONCE])

    def lengths(self) -> tuple[int, ...]:
        """Give the text's length in tokens before any merge, and after each."""
        return tuple(map(self._totals.__getitem__, self._engine_steps))

    def source_lengths_at(self, step: int) -> tuple[int, ...]:
        return self._engine.language_lengths[self._engine_steps[step]]

    def source_lengths(self, last_step: int) -> tuple[tuple[int, ...], ...]:
        return tuple(map(self._engine.language_lengths.__getitem__, self._engine_steps[: last_step + 1]))

    def source_counts(self, pair: Pair) -> list[int] | None:
        """Give how often a pair of the run's tokens occurs in each source, unless it occurs in none."""
        own = self._own(pair)
        return own and self._engine.language_counts(own)
