"""Bring a BPE run to step 0: make the tokenizer that it starts from, and load the corpus into an engine."""

from typing import NamedTuple

from tokui.core.progress import Monitor
from tokui.corpus.loader import Corpus
from tokui.tokenizer.initial import start_of
from tokui.tokenizer.pipeline import Pipeline
from tokui.tokenizer.pretrained import RecipeFiles, extension_start
from tokui.tokenizer.recipe import Recipe
from tokui.tokenizer.tokenizer import Tokenizer
from tokui.training.bpe.engine import MergeEngine
from tokui.training.bpe.layout import lay_out
from tokui.training.pretokenize.alphabet import (
    choose_alphabet,
    choose_missing,
    missing_characters,
    missing_from_base,
    ranked_characters,
    term_characters,
)
from tokui.training.pretokenize.word_counts import count_corpus


class BpeStart(NamedTuple):
    tokenizer: Tokenizer
    engine: MergeEngine
    ranked_characters: int
    """The alphabet was chosen from so many distinct characters."""


def from_tokenizer(corpus: Corpus, recipe: Recipe, start: Tokenizer, monitor: Monitor) -> BpeStart:
    """Go on from any BPE tokenizer, with its pipeline."""
    words = lay_out(*count_corpus(corpus, start, recipe, monitor), start, monitor)
    return BpeStart(start, MergeEngine(words, monitor), 0)


def from_base(corpus: Corpus, recipe: Recipe, base: Tokenizer, template: str | None, monitor: Monitor) -> BpeStart:
    """Extend a published tokenizer. With byte fallback, the characters that it lacks come before any merge."""
    start, missing = extension_start(base, recipe, "", template), []
    words, totals = count_corpus(corpus, start, recipe, monitor)
    if not base.pipeline.is_byte_level:
        needed = missing_from_base(start, term_characters(start, recipe))
        missing = list(dict.fromkeys([*needed, *missing_characters(start, recipe, totals.tally)]))
        characters = choose_missing(recipe, missing, recipe.vocab_size - start.vocab_size, len(needed))
        start = extension_start(base, recipe, characters, template)
    return BpeStart(start, MergeEngine(lay_out(words, totals, start, monitor), monitor), len(missing))


def from_recipe(
    corpus: Corpus, recipe: Recipe, files: RecipeFiles, monitor: Monitor, pipeline: Pipeline | None = None
) -> BpeStart:
    """Start from nothing, with an alphabet that the corpus chooses."""
    start, ranked = start_of(recipe, "", pipeline, files), []
    words, totals = count_corpus(corpus, start, recipe, monitor)
    if not start.pipeline.is_byte_level:
        needed = term_characters(start, recipe)
        ranked = list(dict.fromkeys([*needed, *ranked_characters(start, totals.tally)]))
        start = start_of(recipe, choose_alphabet(start, recipe, ranked, len(needed)), pipeline, files)
    return BpeStart(start, MergeEngine(lay_out(words, totals, start, monitor), monitor), len(ranked))
