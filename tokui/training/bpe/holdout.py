"""Apply a run's merges to text that it is not trained on."""

from collections.abc import Iterator

from tokui.core.progress import Monitor, Stage
from tokui.corpus.loader import Corpus
from tokui.tokenizer.recipe import Recipe
from tokui.tokenizer.tokenizer import Tokenizer
from tokui.tokenizer.vocab import Pair
from tokui.training.bpe.batches import merge_known
from tokui.training.bpe.cells import lay_out
from tokui.training.bpe.engine import Engine
from tokui.training.bpe.pairs import symbol_of
from tokui.training.pretokenize.word_counts import count_corpus

AT_ONCE = 64


class HeldOutCounter:
    """A second engine, so that each new merge costs only its own occurrences."""

    def __init__(self, corpus: Corpus, recipe: Recipe, start: Tokenizer, monitor: Monitor) -> None:
        if recipe.split == "jieba":  # The export splits without it, and this says what the export would do.
            recipe = recipe.but(split="words")
        layout = lay_out(*count_corpus(corpus, start, recipe, monitor), start, monitor)
        self._engine = Engine(layout, monitor)
        self._lengths = [sum(layout.token_counts)]
        self._pairs: list[Pair] = []
        # Each token's symbol in the engine; None for one that this text lacks.
        self._symbols: list[int | None] = list(map(symbol_of, range(start.vocab_size)))

    def _in_symbols(self, pairs: list[Pair]) -> Iterator[Pair]:
        """Up to the first with a token that this text lacks, or that is yet to be made."""
        for pair in pairs:
            left, right = (self._symbols[token] if token < len(self._symbols) else None for token in pair)
            if not (left and right):
                return
            yield left, right

    def _apply(self, pairs: list[Pair]) -> None:
        """The first of them, and those after it that can go with it."""
        engine, first = self._engine, self._engine.symbols
        made = merge_known(engine, self._in_symbols(pairs))
        self._symbols += range(first, first + made) if made else [None]
        for weight in [applied.weight for applied in engine.applied[-made:]] if made else [0]:
            self._lengths.append(self._lengths[-1] - weight)
        self._pairs += pairs[: made or 1]

    def _undo(self) -> None:
        self._pairs.pop()
        self._lengths.pop()
        if self._symbols.pop():
            self._engine.undo()

    def lengths(self, pairs: list[Pair], monitor: Monitor) -> tuple[int, ...]:
        """The text's length in tokens before any merge, and after each of these."""
        if pairs[: len(self._pairs)] != self._pairs:
            forks = (step for step, (new, old) in enumerate(zip(pairs, self._pairs, strict=False)) if new != old)
            for _ in range(next(forks, len(pairs)), len(self._pairs)):
                self._undo()
        while (done := len(self._pairs)) < len(pairs):
            monitor.report(Stage.MEASURING_HELD_OUT, done, len(pairs))
            self._apply(pairs[done : done + AT_ONCE])
        return tuple(self._lengths)
