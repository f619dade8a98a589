"""Choose the alphabet, and lay the counted pieces out as the engine's cells."""

from dataclasses import dataclass
from functools import partial

import numpy as np
from numpy.typing import NDArray

from tokui.core.errors import TokuiError
from tokui.core.parallel import in_order
from tokui.core.progress import Monitor, Stage
from tokui.corpus.loading import Corpus
from tokui.corpus.spool import END
from tokui.tokenizer.pipeline import BYTE_ORDER, normalizing
from tokui.tokenizer.recipe import Recipe
from tokui.tokenizer.vocabulary import Vocabulary
from tokui.training.bpe.pairs import EDGE, Ints, cell_type
from tokui.training.pieces.budget import Budget
from tokui.training.pieces.counting import Counts, PieceCounts, count_pieces
from tokui.training.pieces.splitting import Mask, code_points

Batch = tuple[NDArray[np.uint8], Counts]


@dataclass(frozen=True)
class StartCounts:
    """What the corpus holds before any merge."""

    base_counts: tuple[int, ...]
    ranked_characters: int
    """How many distinct characters the alphabet was chosen from."""


@dataclass
class Layout:
    vocabulary: Vocabulary
    start_counts: StartCounts
    cells: Ints
    weights: Ints


def _units(recipe: Recipe, data: NDArray[np.uint8]) -> tuple[Ints, Mask]:
    return (data, data == END[0]) if recipe.level == "byte" else code_points(data)


def _spread(counts: Counts, ends: Mask) -> Counts:
    """Each piece's count, once for each of its cells."""
    return np.repeat(counts, np.diff(np.flatnonzero(ends), prepend=-1))


def _tally(recipe: Recipe, batch: Batch) -> tuple[Counts, int, int, int]:
    data, counts = batch
    units, ends = _units(recipe, data)
    repeated = counts[0] > 1
    tally = np.bincount(units, _spread(counts, ends) if repeated else None).astype(np.int64)
    pieces = int(counts.sum())
    tally[END[0] if recipe.level == "byte" else 0] -= pieces
    cells = len(units) + len(counts) * recipe.ends_words
    return tally, pieces, cells, cells * int(repeated)


def alphabet_limit(recipe: Recipe, characters: int) -> int:
    """How many of the corpus's characters get an id. Half of the free ids compresses best."""
    if recipe.alphabet_size is not None:
        return min(characters, recipe.alphabet_size)
    return characters if recipe.uses_unk else min(characters, (recipe.vocab_size - recipe.reserved_ids) // 2)


def _ranked(recipe: Recipe, tally: Counts) -> list[str]:
    codes = np.flatnonzero(tally)
    ranked = map(chr, codes[np.argsort(-tally[codes], kind="stable")].tolist())
    return [character for character in ranked if character not in recipe.specials]


def count_alphabet(corpus: Corpus, recipe: Recipe, monitor: Monitor) -> list[str]:
    """The corpus's normalised characters, commonest first."""
    return _ranked(recipe, corpus.spool.tally_characters(monitor, normalizing(recipe)))


def _choose_alphabet(recipe: Recipe, tally: Counts) -> tuple[str, int]:
    ranked = _ranked(recipe, tally)
    size = alphabet_limit(recipe, len(ranked))
    if recipe.reserved_ids + size > recipe.vocab_size:
        raise TokuiError(
            f"--vocab-size {recipe.vocab_size} is too small: the corpus's {size:,} characters need at least "
            f"{recipe.reserved_ids + size}. Raise it, or keep fewer with --alphabet-size."
        )
    return "".join(sorted(ranked[:size])), len(ranked)


def _base_counts(vocabulary: Vocabulary, tally: Counts, symbols: Ints, words: int, pieces: PieceCounts) -> list[int]:
    specials = vocabulary.recipe.specials
    counts = [pieces.specials[special.encode()] for special in specials]
    counts += [0] * (vocabulary.base_size - len(specials))
    for unit in np.flatnonzero(tally).tolist():
        if symbols[unit] != EDGE:
            tokens = [int(symbols[unit]) - 1]
        elif vocabulary.unknown_id is not None:
            tokens = [vocabulary.unknown_id]
        else:
            tokens = [len(specials) + byte for byte in chr(unit).encode()]
        for token in tokens:
            counts[token] += int(tally[unit])
    if vocabulary.recipe.ends_words:
        counts[-1] = words
    return counts


def _cells_of(vocabulary: Vocabulary, symbols: Ints, batch: Batch) -> tuple[Ints, Counts | None]:
    data, counts = batch
    units, ends = _units(vocabulary.recipe, data)
    cells = symbols.take(units)
    places = np.flatnonzero(ends)
    cells[places] = EDGE
    if vocabulary.recipe.ends_words:
        cells, ends = np.insert(cells, places, vocabulary.base_size), np.insert(ends, places, False)
    return cells, _spread(counts, ends) if counts[0] > 1 else None


def lay_out(corpus: Corpus, recipe: Recipe, alphabet: str | None, monitor: Monitor) -> Layout:
    """A symbol in a cell is its token's id plus one; characters outside the alphabet are edges."""
    budget = Budget(corpus, recipe)
    pieces = count_pieces(corpus.spool, recipe, budget, monitor)
    tally = np.zeros(256, np.int64)
    words, cell_count, weighted_count = 0, 1, 1
    for seen, part_words, part_cells, part_weighted in in_order(partial(_tally, recipe), pieces.batches()):
        monitor.report(Stage.CHOOSING_ALPHABET)
        tally = np.pad(tally, (0, max(0, len(seen) - len(tally))))
        tally[: len(seen)] += seen
        words, cell_count, weighted_count = words + part_words, cell_count + part_cells, weighted_count + part_weighted
    budget.require(cell_count)

    chosen, ranked = _choose_alphabet(recipe, tally) if recipe.level == "char" else ("", 0)
    vocabulary = Vocabulary.start(recipe, chosen if alphabet is None else alphabet)
    units = list(BYTE_ORDER) if recipe.level == "byte" else [ord(character) for character in vocabulary.alphabet]
    symbols: Ints = np.full(max([len(tally), *units]) + 1, EDGE, cell_type(vocabulary.base_size))
    symbols[units] = np.arange(len(units)) + vocabulary.first_symbol + 1

    cells: Ints = np.zeros(cell_count, symbols.dtype)
    weights: Ints = np.ones(weighted_count + 1, np.uint32 if words < 1 << 32 else np.int64)
    end = 1
    for part, part_weights in in_order(partial(_cells_of, vocabulary, symbols), pieces.batches(release=True)):
        monitor.report(Stage.LAYING_OUT, end, cell_count)
        cells[end : end + len(part)] = part
        if part_weights is not None:
            weights[end : end + len(part)] = part_weights
        end += len(part)
    start_counts = StartCounts(tuple(_base_counts(vocabulary, tally, symbols, words, pieces)), ranked)
    return Layout(vocabulary, start_counts, cells, weights)
