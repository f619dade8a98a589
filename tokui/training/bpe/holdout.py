"""Apply a run's merges to text that it is not trained on."""

from tokui.core.progress import Monitor, Stage
from tokui.corpus.loading import Corpus
from tokui.tokenizer.recipe import Recipe
from tokui.tokenizer.tokens import Pair
from tokui.tokenizer.value import Tokenizer
from tokui.training.bpe.engine import Engine
from tokui.training.bpe.layout import lay_out
from tokui.training.bpe.pairs import symbol_of
from tokui.training.pieces.units import count_corpus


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

    def _apply(self, pair: Pair) -> None:
        left, right = (self._symbols[token] for token in pair)
        row = self._engine.table.find(left, right) if left and right else None
        self._symbols.append(None if row is None else self._engine.symbols)
        self._lengths.append(self._lengths[-1] - (0 if row is None else self._engine.merge(row).weight))
        self._pairs.append(pair)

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
        for pair in pairs[len(self._pairs) :]:
            monitor.report(Stage.MEASURING_HELD_OUT, len(self._pairs), len(pairs))
            self._apply(pair)
        return tuple(self._lengths)
