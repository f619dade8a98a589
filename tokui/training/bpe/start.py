"""Bring a BPE trainer to step 0."""

from tokui.core.errors import TokuiError
from tokui.core.i18n import tr
from tokui.core.progress import Monitor
from tokui.corpus.loader import Corpus
from tokui.tokenizer.initial import start_of
from tokui.tokenizer.pipeline import Pipeline
from tokui.tokenizer.pretrained import NOTHING, Borrowed, appended
from tokui.tokenizer.recipe import Recipe
from tokui.tokenizer.tokenizer import Tokenizer
from tokui.training.bans import Rules
from tokui.training.bpe.cells import Layout, lay_out
from tokui.training.bpe.engine import Engine
from tokui.training.bpe.snapshot import StartCounts
from tokui.training.bpe.terms import Terms
from tokui.training.bpe.trainer import BpeTrainer
from tokui.training.pretokenize.alphabet import (
    choose_alphabet,
    choose_missing,
    missing_characters,
    missing_from_base,
    ranked_characters,
    term_characters,
)
from tokui.training.pretokenize.word_counts import count_corpus


def _trainer(
    corpus: Corpus, recipe: Recipe, start: Tokenizer, layout: Layout, ranked: int, monitor: Monitor
) -> BpeTrainer:
    start_counts = StartCounts(tuple(layout.token_counts), ranked)
    trainer = BpeTrainer(recipe, corpus.origin, corpus, start, start_counts, Engine(layout, monitor))
    trainer.terms.check_room(trainer.target)
    return trainer


def from_tokenizer(corpus: Corpus, recipe: Recipe, start: Tokenizer, monitor: Monitor) -> BpeTrainer:
    """Go on from any BPE tokenizer, with its pipeline. The recipe gives the limits and the rules."""
    layout = lay_out(*count_corpus(corpus, start, recipe, monitor), start, monitor)
    return _trainer(corpus, recipe, start, layout, 0, monitor)


def check_start(recipe: Recipe, base: Tokenizer | None, borrowed: Borrowed) -> None:
    """Refuse what can be refused without a corpus."""
    if base is None:
        start = start_of(recipe, borrowed=borrowed)
        recipe.check_room_for(start.vocab_size)
    else:
        start = appended(base, recipe, template=borrowed.chat_template)
        if start.vocab_size > recipe.vocab_size:
            count = start.vocab_size - base.vocab_size
            raise TokuiError(
                tr("--add {add} is too few: the new special tokens alone take {count}.", add=recipe.add, count=count)
            )
    Terms(recipe.terms, start, Rules(start, recipe)).check_rules()
    if recipe.chat_template is not None:
        from tokui.tokenizer.chat_template.validation import try_template

        try_template(start, recipe.chat_template)


def from_base(
    corpus: Corpus, recipe: Recipe, base: Tokenizer, monitor: Monitor, template: str | None = None
) -> BpeTrainer:
    """Extend a published tokenizer. With byte fallback, the characters that it lacks come before any merge."""
    start, missing = appended(base, recipe, "", template), []
    pieces, totals = count_corpus(corpus, start, recipe, monitor)
    if not base.pipeline.is_byte_level:
        needed = missing_from_base(start, term_characters(start, recipe))
        missing = list(dict.fromkeys([*needed, *missing_characters(start, recipe, totals.tally)]))
        characters = choose_missing(recipe, missing, recipe.vocab_size - start.vocab_size, len(needed))
        start = appended(base, recipe, characters, template)
    return _trainer(corpus, recipe, start, lay_out(pieces, totals, start, monitor), len(missing), monitor)


def from_recipe(
    corpus: Corpus, recipe: Recipe, monitor: Monitor, pipeline: Pipeline | None = None, borrowed: Borrowed = NOTHING
) -> BpeTrainer:
    """Start from nothing. The corpus chooses the alphabet."""
    start, ranked = start_of(recipe, "", pipeline, borrowed), []
    pieces, totals = count_corpus(corpus, start, recipe, monitor)
    if not start.pipeline.is_byte_level:
        needed = term_characters(start, recipe)
        ranked = list(dict.fromkeys([*needed, *ranked_characters(start, totals.tally)]))
        start = start_of(recipe, choose_alphabet(start, recipe, ranked, len(needed)), pipeline, borrowed)
    return _trainer(corpus, recipe, start, lay_out(pieces, totals, start, monitor), len(ranked), monitor)
