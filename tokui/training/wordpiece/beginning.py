"""Bring a WordPiece trainer to step 0."""

import numpy as np

from tokui.core.progress import Monitor
from tokui.corpus.loading import Corpus
from tokui.tokenizer.recipe import Recipe
from tokui.tokenizer.spelling import CONTINUES
from tokui.tokenizer.starts import LONGEST_WORD
from tokui.training.bpe.engine import Engine
from tokui.training.bpe.history import StartCounts
from tokui.training.bpe.layout import Layout, weight_type
from tokui.training.bpe.pairs import EDGE, Ints, cell_type, symbol_of
from tokui.training.pieces.words import CountedWords, symbol_table
from tokui.training.wordpiece.trainer import WordPieceTrainer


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
