"""Apply a run's merges to text that it is not trained on."""

from tokui.core.progress import Monitor, Stage
from tokui.corpus.loader import Corpus
from tokui.tokenizer.recipe import Recipe
from tokui.tokenizer.tokenizer import Tokenizer
from tokui.tokenizer.vocab import Pair
from tokui.training.bpe.engine import MergeEngine
from tokui.training.bpe.layout import lay_out
from tokui.training.pretokenize.word_counts import count_corpus

AT_ONCE = 64


class HeldOutCounter:
    """It has an engine of its own, so each new merge costs only its own occurrences."""

    def __init__(self, corpus: Corpus, recipe: Recipe, start: Tokenizer, monitor: Monitor) -> None:
        if recipe.split == "jieba":  # The export splits without it, and this says what the export would do.
            recipe = recipe.but(split="words")
        self._engine = MergeEngine(lay_out(*count_corpus(corpus, start, recipe, monitor), start, monitor), monitor)
        self._lengths = [sum(self._engine.start_counts)]
        self._pairs: list[Pair] = []

    def _apply_first_of(self, pairs: list[Pair]) -> None:
        savings = self._engine.merge_known(pairs) or [self._engine.merge(pairs[0]).saved]
        for saved in savings:
            self._lengths.append(self._lengths[-1] - saved)
        self._pairs += pairs[: len(savings)]

    def _undo(self) -> None:
        self._pairs.pop()
        self._lengths.pop()
        self._engine.undo()

    def lengths(self, pairs: list[Pair], monitor: Monitor) -> tuple[int, ...]:
        """Give the text's length in tokens before any merge, and after each of these."""
        if pairs[: len(self._pairs)] != self._pairs:
            forks = (step for step, (new, old) in enumerate(zip(pairs, self._pairs, strict=False)) if new != old)
            for _ in range(next(forks, len(pairs)), len(self._pairs)):
                self._undo()
        while (done := len(self._pairs)) < len(pairs):
            monitor.report(Stage.MEASURING_HELD_OUT, done, len(pairs))
            self._apply_first_of(pairs[done : done + AT_ONCE])
        return tuple(self._lengths)
