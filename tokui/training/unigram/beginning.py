"""Bring a Unigram trainer to its seed."""

from collections.abc import Iterable

import numpy as np

from tokui.core.errors import TokuiError
from tokui.core.messages import tr
from tokui.core.progress import Monitor
from tokui.corpus.loading import Corpus
from tokui.tokenizer.recipe import MAX_VOCAB_SIZE, Recipe
from tokui.tokenizer.starts import symbols_of
from tokui.training.bpe.history import StartCounts
from tokui.training.pieces.words import CountedWords, symbol_table
from tokui.training.unigram.corpus import CorpusLattices
from tokui.training.unigram.lattice import LONGEST_WORD
from tokui.training.unigram.listing import fixed_of
from tokui.training.unigram.seeding import seed_of
from tokui.training.unigram.texts import Ints, Texts
from tokui.training.unigram.trainer import UnigramTrainer

LONGEST_PIECE = 16


def _words(counted: CountedWords, monitor: Monitor) -> tuple[Texts, Ints]:
    symbols = symbol_table(counted.start) - len(fixed_of(counted.start))
    parts, counts = [], []
    for words in counted.batches(LONGEST_WORD, monitor):
        parts.append(Texts(symbols.take(words.units), words.lengths))
        counts.append(words.counts)
    if not parts:
        raise TokuiError(tr("The corpus has no word for Unigram to learn from."))
    return Texts.joined(parts), np.concatenate(counts)


def begin_unigram(
    corpus: Corpus, recipe: Recipe, counted: CountedWords, monitor: Monitor, bans: Iterable[bytes] = ()
) -> UnigramTrainer:
    start, start_counts = counted.start, StartCounts(tuple(counted.other_counts()), counted.ranked_characters)
    words, counts = _words(counted, monitor)
    longest, most = min(recipe.max_token_length or LONGEST_PIECE, LONGEST_WORD), MAX_VOCAB_SIZE - len(fixed_of(start))
    seed = seed_of(words, counts, symbols_of(recipe, start.alphabet), longest, most, monitor)
    trainer = UnigramTrainer(recipe, corpus.origin, corpus, start, start_counts, CorpusLattices(words, counts, seed))
    trainer.sow(recipe, bans, monitor)
    return trainer
