"""Which pieces of the seed are ruled out, and which must stay."""

import numpy as np

from tokui.core.display import token_data, token_label
from tokui.core.errors import TokuiError
from tokui.core.messages import tr
from tokui.core.progress import Monitor
from tokui.tokenizer.recipe import Recipe
from tokui.tokenizer.spelling import Spelling, spelling_of
from tokui.training.rules import Rules
from tokui.training.unigram.phases import Table
from tokui.training.unigram.seeding import Seed
from tokui.training.unigram.texts import Mask


def pinned_in(table: Table, seed: Seed, recipe: Recipe, spelling: Spelling) -> Mask:
    return np.isin(table.members, [seed.places[spelling_of(token_data(pin), spelling)] for pin in recipe.pins])


def allowed_in(
    seed: Seed, recipe: Recipe, rules: Rules, spelling: Spelling, fixed: list[str], monitor: Monitor
) -> Mask:
    """Asking the rules about a million pieces is slow, so without a pattern only the suspects are asked about."""
    allowed = np.ones(len(seed.pieces), bool)
    if recipe.script or recipe.ban_regex:
        suspects = list(range(seed.symbols, len(allowed)))
    else:
        named = [*fixed, *(spelling_of(data, spelling) for data in (*rules.bans, *map(str.encode, fixed)))]
        suspects = [seed.places.get(text, 0) for text in named]
        suspects += np.flatnonzero(seed.pieces.symbols[seed.pieces.starts] == seed.places.get("<", -1)).tolist()
    for piece in suspects:
        monitor.check()
        data = seed.spelled[piece].encode() if not spelling.byte_level else spelling.read(seed.spelled[piece])
        allowed[piece] = piece < seed.symbols or rules.objection_to(data, data) is None
    return allowed


def check_pins(seed: Seed, recipe: Recipe, allowed: Mask, spelling: Spelling, room: int) -> None:
    for data in map(token_data, recipe.pins):
        if (piece := seed.places.get(spelling_of(data, spelling))) is None:
            message = tr(
                "'{text}' cannot be pinned: it is not in the seed, which has only what repeats within a word.",
                text=token_label(data),
            )
            raise TokuiError(message)
        if not allowed[piece]:
            raise TokuiError(tr("'{text}' cannot be both pinned and banned.", text=token_label(data)))
    if seed.symbols + len(recipe.pins) > room:
        raise TokuiError(tr("The vocabulary has no room for {count:,} pins. Raise its size.", count=len(recipe.pins)))
