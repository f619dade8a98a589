"""Choose the characters that get an id."""

import numpy as np

from tokui.core.errors import TokuiError
from tokui.core.i18n import tr
from tokui.tokenizer.recipe import Recipe
from tokui.tokenizer.scripts import holds_script
from tokui.tokenizer.spelling import METASPACE
from tokui.tokenizer.tokenizer import Tokenizer
from tokui.training.pretokenize.word_counts import Counts


def _fixed_ids(start: Tokenizer) -> int:
    """Count the tokens that exist whatever the corpus is."""
    listed = start.vocabulary.listed
    return listed.size - len(listed.alphabet)


def alphabet_limit(start: Tokenizer, size: int, chosen: int | None, characters: int) -> int:
    """Give how many of the corpus's characters get an id, of `size` in all. Half of the free ids compresses best."""
    if chosen is not None:
        return min(characters, chosen)
    return min(characters, (size - _fixed_ids(start)) // 2) if start.model_settings["byte_fallback"] else characters


def term_characters(start: Tokenizer, recipe: Recipe) -> list[str]:
    """Give the characters of the terms that the split leaves whole. Only a character with an id can be merged."""
    if not recipe.terms:
        return []
    normalize, split = start.pipeline.normalizing(), start.pipeline.splitting()
    whole = [words[0] for term in recipe.terms if len(words := split(normalize(term))) == 1]
    return sorted(set("".join(whole)) - {token.content for token in start.added})


def ranked_characters(start: Tokenizer, tally: Counts) -> list[str]:
    """List the characters, commonest first. `tally` has a count for each code point."""
    codes, added = np.flatnonzero(tally), {token.content for token in start.added}
    ranked = list(map(chr, codes[np.argsort(-tally[codes], kind="stable")].tolist()))
    if start.like and start.pipeline.spelling().metaspace:  # As bytes, it would not be decoded to a space.
        ranked = list(dict.fromkeys([METASPACE, *ranked]))
    return [character for character in ranked if character not in added]


def missing_from_base(start: Tokenizer, characters: list[str]) -> list[str]:
    return [found for found in characters if found not in start.vocabulary.listed.ids and not found.isascii()]


def missing_characters(start: Tokenizer, recipe: Recipe, tally: Counts) -> list[str]:
    """List the characters that a base spells in several bytes, commonest first. A newline is one token as it is."""
    missing = missing_from_base(start, ranked_characters(start, tally))
    return [found for found in missing if recipe.script is None or holds_script(found.encode(), recipe.script)]


def choose_missing(recipe: Recipe, missing: list[str], room: int, least: int = 0) -> str:
    """Take all, if the new ids can hold them. Otherwise take half, since rare ones would leave no room for merges."""
    if recipe.alphabet_size is not None:
        size = min(room, recipe.alphabet_size)
    else:
        size = len(missing) if len(missing) <= room else (room + 1) // 2
    return "".join(sorted(missing[: max(size, min(least, room))]))


def choose_alphabet(start: Tokenizer, recipe: Recipe, ranked: list[str], least: int = 0) -> str:
    """The first `least` characters get an id whatever the limit is."""
    size = max(least, alphabet_limit(start, recipe.vocab_size, recipe.alphabet_size, len(ranked)))
    if _fixed_ids(start) + size > recipe.vocab_size:
        raise TokuiError(
            tr(
                "--vocab-size {size} is too small: the corpus's {characters:,} characters need at least {least}. "
                "Raise it, or keep fewer with --alphabet-size.",
                size=recipe.vocab_size,
                characters=size,
                least=_fixed_ids(start) + size,
            )
        )
    return "".join(sorted(ranked[:size]))
