"""Bring a BPE run to step 0: make the tokenizer that it starts from, and load the corpus into an engine."""

from typing import NamedTuple

import numpy as np

from tokui.core.progress import Monitor
from tokui.corpus.loader import Corpus
from tokui.tokenizer.initial import start_of
from tokui.tokenizer.pipeline import Pipeline
from tokui.tokenizer.pretrained import RecipeFiles, extension_start
from tokui.tokenizer.recipe import Recipe
from tokui.tokenizer.tokenizer import Tokenizer
from tokui.training.bpe.engine import MergeEngine
from tokui.training.bpe.layout import lay_out_languages
from tokui.training.pretokenize.alphabet import (
    choose_alphabet,
    choose_missing,
    missing_characters,
    missing_from_base,
    ranked_characters,
    term_characters,
)
from tokui.training.pretokenize.word_counts import Counts, WordCounts, WordTotals, count_spans


class BpeStart(NamedTuple):
    tokenizer: Tokenizer
    engine: MergeEngine
    ranked_characters: int
    """The alphabet was chosen from so many distinct characters."""


Counted = list[tuple[WordCounts, WordTotals]]
EVEN_WEIGHT = 1 << 40


def _count(corpus: Corpus, recipe: Recipe, start: Tokenizer, monitor: Monitor) -> Counted:
    spans = corpus.source_spans if recipe.fair else [range(corpus.spool.size)]
    return count_spans(corpus, spans, start, recipe, monitor)


def _tally(counted: Counted) -> Counts:
    """Languages weigh the same in choosing the alphabet, since a character without an id can never be merged."""
    tallies = [totals.tally for _, totals in counted]
    if len(tallies) == 1:
        return tallies[0]
    even = np.zeros(max(map(len, tallies)), np.int64)
    for tally in tallies:
        even[: len(tally)] += tally * (EVEN_WEIGHT // max(1, int(tally.sum())))
    return even


def _engine(counted: Counted, start: Tokenizer, monitor: Monitor) -> MergeEngine:
    return MergeEngine(lay_out_languages(counted, start, monitor), monitor)


def from_tokenizer(corpus: Corpus, recipe: Recipe, start: Tokenizer, monitor: Monitor) -> BpeStart:
    """Go on from any BPE tokenizer, with its pipeline."""
    return BpeStart(start, _engine(_count(corpus, recipe, start, monitor), start, monitor), 0)


def from_base(corpus: Corpus, recipe: Recipe, base: Tokenizer, template: str | None, monitor: Monitor) -> BpeStart:
    """Extend a published tokenizer. With byte fallback, the characters that it lacks come before any merge."""
    start, missing = extension_start(base, recipe, "", template), []
    counted = _count(corpus, recipe, start, monitor)
    if not base.pipeline.is_byte_level:
        needed = missing_from_base(start, term_characters(start, recipe))
        missing = list(dict.fromkeys([*needed, *missing_characters(start, recipe, _tally(counted))]))
        characters = choose_missing(recipe, missing, recipe.vocab_size - start.vocab_size, len(needed))
        start = extension_start(base, recipe, characters, template)
    return BpeStart(start, _engine(counted, start, monitor), len(missing))


def from_recipe(
    corpus: Corpus, recipe: Recipe, files: RecipeFiles, monitor: Monitor, pipeline: Pipeline | None = None
) -> BpeStart:
    """Start from nothing, with an alphabet that the corpus chooses."""
    start, ranked = start_of(recipe, "", pipeline, files), []
    counted = _count(corpus, recipe, start, monitor)
    if not start.pipeline.is_byte_level:
        needed = term_characters(start, recipe)
        ranked = list(dict.fromkeys([*needed, *ranked_characters(start, _tally(counted))]))
        start = start_of(recipe, choose_alphabet(start, recipe, ranked, len(needed)), pipeline, files)
    return BpeStart(start, _engine(counted, start, monitor), len(ranked))
