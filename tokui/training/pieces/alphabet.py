"""Choose the characters that get an id."""

import numpy as np

from tokui.core.errors import TokuiError
from tokui.core.messages import tr
from tokui.tokenizer.recipe import Recipe
from tokui.tokenizer.scripts import holds_script
from tokui.tokenizer.value import Tokenizer
from tokui.training.pieces.counting import Counts


def alphabet_limit(recipe: Recipe, characters: int) -> int:
    """How many of the corpus's characters get an id. Half of the free ids compresses best."""
    if recipe.alphabet_size is not None:
        return min(characters, recipe.alphabet_size)
    return characters if recipe.uses_unk else min(characters, (recipe.vocab_size - recipe.reserved_ids) // 2)


def ranked_characters(recipe: Recipe, tally: Counts) -> list[str]:
    """Commonest first. `tally` has a count for each code point."""
    codes = np.flatnonzero(tally)
    ranked = map(chr, codes[np.argsort(-tally[codes], kind="stable")].tolist())
    return [character for character in ranked if character not in recipe.specials]


def missing_characters(start: Tokenizer, recipe: Recipe, tally: Counts) -> list[str]:
    """Those that a base spells in several bytes, commonest first. A newline is one token as it is."""
    known = start.vocabulary.listed.ids
    missing = (found for found in ranked_characters(recipe, tally) if found not in known and not found.isascii())
    return [found for found in missing if recipe.script is None or holds_script(found.encode(), recipe.script)]


def choose_missing(recipe: Recipe, missing: list[str], room: int) -> str:
    """All, if the new ids can hold them. Otherwise rare characters would leave no room for merges, so half."""
    if recipe.alphabet_size is not None:
        size = min(room, recipe.alphabet_size)
    else:
        size = len(missing) if len(missing) <= room else (room + 1) // 2
    return "".join(sorted(missing[:size]))


def choose_alphabet(recipe: Recipe, ranked: list[str]) -> str:
    size = alphabet_limit(recipe, len(ranked))
    if recipe.reserved_ids + size > recipe.vocab_size:
        raise TokuiError(
            tr(
                "--vocab-size {size} is too small: the corpus's {characters:,} characters need at least {least}. "
                "Raise it, or keep fewer with --alphabet-size.",
                size=recipe.vocab_size,
                characters=size,
                least=recipe.reserved_ids + size,
            )
        )
    return "".join(sorted(ranked[:size]))
