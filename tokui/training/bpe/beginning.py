"""Bring a BPE trainer to step 0."""

from tokui.core.progress import Monitor
from tokui.corpus.loading import Corpus
from tokui.tokenizer.building import check_specials, start_of
from tokui.tokenizer.pipeline import Pipeline
from tokui.tokenizer.recipe import Recipe
from tokui.tokenizer.value import Tokenizer
from tokui.training.bpe.engine import Engine
from tokui.training.bpe.history import StartCounts
from tokui.training.bpe.layout import Layout, lay_out
from tokui.training.bpe.trainer import BpeTrainer
from tokui.training.pieces.alphabet import choose_alphabet, ranked_characters
from tokui.training.pieces.units import count_corpus


def _trainer(
    corpus: Corpus, recipe: Recipe, start: Tokenizer, layout: Layout, ranked: int, monitor: Monitor
) -> BpeTrainer:
    start_counts = StartCounts(tuple(layout.token_counts), ranked)
    return BpeTrainer(recipe, corpus.origin, corpus, start, start_counts, Engine(layout, monitor))


def from_tokenizer(corpus: Corpus, recipe: Recipe, start: Tokenizer, monitor: Monitor) -> BpeTrainer:
    """Go on from any BPE tokenizer, with its pipeline. The recipe gives the limits and the rules."""
    layout = lay_out(*count_corpus(corpus, start, recipe, monitor), start, monitor)
    return _trainer(corpus, recipe, start, layout, 0, monitor)


def from_recipe(corpus: Corpus, recipe: Recipe, monitor: Monitor, pipeline: Pipeline | None = None) -> BpeTrainer:
    """Start from nothing. The corpus chooses the alphabet."""
    check_specials(recipe)
    start, ranked = start_of(recipe, "", pipeline), []
    pieces, totals = count_corpus(corpus, start, recipe, monitor)
    if recipe.level == "char":
        ranked = ranked_characters(recipe, totals.tally)
        start = start_of(recipe, choose_alphabet(recipe, ranked), pipeline)
    return _trainer(corpus, recipe, start, lay_out(pieces, totals, start, monitor), len(ranked), monitor)
