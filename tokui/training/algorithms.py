"""Bring the trainer of any algorithm to step 0."""

from collections.abc import Callable
from functools import partial
from typing import TYPE_CHECKING, TypeAlias

from tokui.core.progress import Monitor
from tokui.corpus.loader import Corpus
from tokui.tokenizer.pretrained import Borrowed
from tokui.tokenizer.recipe import Recipe
from tokui.tokenizer.tokenizer import Tokenizer
from tokui.training.bpe.snapshot import BpeSnapshot
from tokui.training.bpe.start import check_start, from_base, from_recipe
from tokui.training.bpe.trainer import BpeTrainer
from tokui.training.unigram.snapshot import UnigramSnapshot

if TYPE_CHECKING:
    from tokui.training.unigram.trainer import UnigramTrainer

AnyTrainer: TypeAlias = "BpeTrainer | UnigramTrainer"
AnySnapshot = BpeSnapshot | UnigramSnapshot
"""WordPiece's are subclasses of BPE's."""


def _from_words(corpus: Corpus, recipe: Recipe, borrowed: Borrowed, monitor: Monitor) -> AnyTrainer:
    from tokui.training.pretokenize.words import words_for
    from tokui.training.unigram.trainer import begin_unigram
    from tokui.training.wordpiece import begin_wordpiece

    begin = begin_wordpiece if recipe.algorithm == "wordpiece" else begin_unigram
    return begin(corpus, recipe, words_for(corpus, recipe, borrowed, monitor), monitor)


def beginning(
    recipe: Recipe, base: Tokenizer | None, borrowed: Borrowed, monitor: Monitor
) -> Callable[[Corpus], AnyTrainer]:
    """What can be refused without a corpus is refused now."""
    if recipe.algorithm != "bpe":
        from tokui.training.pretokenize.words import check_words_start

        check_words_start(recipe, borrowed)
        return partial(_from_words, recipe=recipe, borrowed=borrowed, monitor=monitor)
    check_start(recipe, base, borrowed)
    if base is None:
        return partial(from_recipe, recipe=recipe, monitor=monitor, borrowed=borrowed)
    return partial(from_base, recipe=recipe, base=base, monitor=monitor, template=borrowed.chat_template)
