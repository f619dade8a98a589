"""The counted pieces as runs of units: bytes at byte level, and otherwise characters."""

from dataclasses import dataclass
from functools import partial
from typing import Any

import numpy as np
from numpy.typing import NDArray

from tokui.core.parallel import in_order
from tokui.core.progress import Monitor, Stage
from tokui.corpus.loading import Corpus
from tokui.corpus.spool import END
from tokui.tokenizer.pipeline import Pipeline
from tokui.tokenizer.recipe import Recipe
from tokui.tokenizer.value import Tokenizer
from tokui.training.pieces.budget import Budget
from tokui.training.pieces.counting import Batch, Counts, PieceCounts, count_pieces
from tokui.training.pieces.cutting import Cutting
from tokui.training.pieces.splitting import Mask, code_points


@dataclass(frozen=True)
class Totals:
    tally: Counts
    """How often each unit occurs in the corpus."""
    pieces: int
    cells: int
    """The units of the distinct pieces, with one more for each piece's end, and one for `</w>`."""
    repeated_cells: int
    """Those of pieces that occur more than once."""

    def __add__(self, other: "Totals") -> "Totals":
        tally = np.zeros(max(len(self.tally), len(other.tally)), np.int64)
        for part in (self.tally, other.tally):
            tally[: len(part)] += part
        return Totals(
            tally, self.pieces + other.pieces, self.cells + other.cells, self.repeated_cells + other.repeated_cells
        )


def units_of(pipeline: Pipeline, data: NDArray[np.uint8]) -> tuple[NDArray[np.integer[Any]], Mask]:
    """With a mask of those that only end a piece."""
    return (data, data == END[0]) if pipeline.is_byte_level else code_points(data)


def spread(counts: Counts, ends: Mask) -> Counts:
    """Each piece's count, once for each of its cells."""
    return np.repeat(counts, np.diff(np.flatnonzero(ends), prepend=-1))


def _totals(pipeline: Pipeline, batch: Batch) -> Totals:
    units, ends = units_of(pipeline, batch.data)
    tally = np.bincount(units, spread(batch.counts, ends) if batch.is_repeated else None).astype(np.int64)
    pieces = int(batch.counts.sum())
    tally[END[0] if pipeline.is_byte_level else 0] -= pieces
    cells = len(units) + len(batch.counts) if pipeline.ends_words else len(units)
    return Totals(tally, pieces, cells, cells if batch.is_repeated else 0)


def count_corpus(
    corpus: Corpus, tokenizer: Tokenizer, recipe: Recipe, monitor: Monitor, cutting: Cutting | None = None
) -> tuple[PieceCounts, Totals]:
    """Only the tokenizer's pipeline and added tokens matter here."""
    budget = Budget(corpus, recipe, tokenizer)
    pieces = count_pieces(corpus.spool, cutting or Cutting.for_training(tokenizer, recipe), budget, monitor)
    totals = Totals(np.zeros(256, np.int64), 0, 0, 0)
    for part in in_order(partial(_totals, tokenizer.pipeline), pieces.batches()):
        monitor.report(Stage.CHOOSING_ALPHABET)
        totals += part
    budget.require(pieces.size() * budget.cells_per_byte if tokenizer.base else totals.cells)
    return pieces, totals
