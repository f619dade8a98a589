"""A WordPiece or Unigram tokenizer that was just trained, with what its export needs."""

from dataclasses import dataclass

from tokui.corpus.selection import Selection
from tokui.tokenizer.recipe import Recipe
from tokui.tokenizer.value import Tokenizer


@dataclass(frozen=True, eq=False, repr=False, kw_only=True)
class Fitted(Tokenizer):
    recipe: Recipe
    selection: Selection
    samples: list[str]
