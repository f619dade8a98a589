"""Whether training will fit in memory."""

from tokui.core.display import size_text
from tokui.core.memory import TooLarge, free_memory
from tokui.core.messages import tr
from tokui.corpus.loading import Corpus
from tokui.tokenizer.recipe import Recipe
from tokui.tokenizer.value import Tokenizer

MAX_CELLS = 4_000_000_000  # Sites are 32-bit.
SMALL = 2_000_000  # Bytes of text that always fit.
OVERHEAD = 150_000_000
# Peak bytes for each cell, measured on Chinese, with a margin. A vocabulary over 32,767 needs wider cells.
BYTES_PER_CELL = 13
WIDE_EXTRA = 5
UNIGRAM_BYTES_PER_CELL = 120


def _cells_per_byte(corpus: Corpus, start: Tokenizer) -> float:
    if (base := start.base) is None:
        return 1 if start.pipeline.is_byte_level else corpus.origin.characters / corpus.origin.bytes
    texts = corpus.spool.excerpts(50, 1000)
    return sum(map(len, base.encode_many(texts))) / max(1, len("".join(texts).encode()))


class Budget:
    def __init__(self, corpus: Corpus, recipe: Recipe, start: Tokenizer) -> None:
        self._size = corpus.spool.size
        self._free = free_memory() if self._size > SMALL else None
        self._cost = BYTES_PER_CELL + WIDE_EXTRA if recipe.vocab_size >= 1 << 15 else BYTES_PER_CELL
        if recipe.algorithm == "unigram":
            self._cost = UNIGRAM_BYTES_PER_CELL
        self.cells_per_byte = _cells_per_byte(corpus, start)
        self.cells = MAX_CELLS if self._free is None else min(MAX_CELLS, max(0, self._free - OVERHEAD) // self._cost)

    def require(self, cells: float, bytes_counted: int | None = None) -> None:
        """`cells` is the length of the distinct pieces in the corpus, or in its first `bytes_counted`."""
        if cells <= self.cells:
            return
        size = size_text(self._size)
        if self.cells == MAX_CELLS:
            problem = tr(
                "Training on {size} of this text needs more than the limit of {limit:,} symbols in distinct pieces.",
                size=size,
                limit=MAX_CELLS,
            )
        else:
            problem = tr(
                "Training on {size} of this text needs more than the {free} of memory that is free.",
                size=size,
                free=size_text(self._free or 0),
            )
        raise TooLarge(problem, max(SMALL / 2, 0.7 * (bytes_counted or self._size) * self.cells / cells))
