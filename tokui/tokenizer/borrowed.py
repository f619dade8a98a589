"""What a recipe names by a path. A run keeps it, and so needs those files only once."""

from typing import NamedTuple

from tokui.tokenizer.recipe import Recipe
from tokui.tokenizer.value import Tokenizer


class Borrowed(NamedTuple):
    like: Tokenizer | None = None
    """Without its vocabulary."""
    chat_template: str | None = None

    @classmethod
    def by(cls, start: Tokenizer, recipe: Recipe) -> "Borrowed":
        """What went into the start of a run. tokui's own template counts too, since a later release's may differ."""
        is_inherited = recipe.chat_template is None and (start.base or start.like)
        return cls(start.like, None if is_inherited else start.chat_template)


NOTHING = Borrowed()
