"""Apply a run's merges to text that it is not trained on."""

from tokui.core.progress import Monitor, Stage
from tokui.corpus.loading import Corpus
from tokui.tokenizer.vocabulary import Pair, Vocabulary
from tokui.training.bpe.engine import Engine
from tokui.training.pieces.layout import lay_out


class HeldOutCounter:
    """A second engine, so that each new merge costs only its own occurrences."""

    def __init__(self, corpus: Corpus) -> None:
        self.corpus = corpus
        self._base: Vocabulary | None = None

    def _start(self, vocabulary: Vocabulary, monitor: Monitor) -> None:
        # The export splits without jieba, and this curve says what the export would do.
        recipe = vocabulary.recipe.but(split="words") if vocabulary.recipe.split == "jieba" else vocabulary.recipe
        layout = lay_out(self.corpus, recipe, vocabulary.alphabet, monitor)
        length = sum(layout.start_counts.base_counts)
        self._engine = Engine(layout.cells, layout.weights, vocabulary.base_size + 1, length, monitor)
        self._base, self._lengths = vocabulary, [length]
        self._pairs: list[Pair] = []
        # Each token's symbol in the engine; None for one that this text lacks.
        self._symbols: list[int | None] = list(range(1, vocabulary.base_size + 1))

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

    def lengths(self, vocabulary: Vocabulary, monitor: Monitor) -> tuple[int, ...]:
        """The text's length in tokens before any merge, and after each of the vocabulary's."""
        if not self._base or (self._base.recipe, self._base.alphabet) != (vocabulary.recipe, vocabulary.alphabet):
            self._start(vocabulary, monitor)
        pairs = vocabulary.pairs
        if pairs[: len(self._pairs)] != self._pairs:
            forks = (step for step, (new, old) in enumerate(zip(pairs, self._pairs, strict=False)) if new != old)
            for _ in range(next(forks, len(pairs)), len(self._pairs)):
                self._undo()
        for pair in pairs[len(self._pairs) :]:
            monitor.report(Stage.MEASURING_HELD_OUT, len(self._pairs), len(pairs))
            self._apply(pair)
        return tuple(self._lengths)
