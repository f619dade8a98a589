"""The `tokui train` command that repeats a run."""

import shlex
from typing import Any

from tokui.core.display import token_text
from tokui.core.options import arguments_for, flag_words
from tokui.tokenizer.fitted import Fitted
from tokui.tokenizer.recipe import Recipe
from tokui.training.bpe.snapshot import BpeSnapshot


def _option(name: str, value: Any) -> list[str]:
    return flag_words("--" + name.replace("_", "-"), str(value))


def _ban_text(data: bytes) -> str:
    """Only printable characters, so that the command survives being copied."""
    parts = (
        part if part.isprintable() else part.encode() for part in "<0x3C>0x".join(map(token_text, data.split(b"<0x")))
    )
    return "".join(part if isinstance(part, str) else "".join(f"<0x{byte:02X}>" for byte in part) for part in parts)


def train_command(snapshot: BpeSnapshot, folder: str, fitted: Fitted | None = None) -> str:
    """A run with picks can only be replayed, from its export in `folder`."""
    vocabulary, made = snapshot.vocabulary, snapshot.history[: snapshot.step]
    if not fitted and any(merge.picked for merge in made):
        words = ["--resume", folder, *_option("vocab_size", vocabulary.size), "-o", f"{folder.rstrip('/')}-again"]
        return shlex.join(["tokui", "train", *words])
    recipe = snapshot.recipe.but(
        vocab_size=vocabulary.size,
        merges=None,
        min_frequency=min([snapshot.recipe.min_frequency, *(merge.count for merge in made)]),
        alphabet_size=len(snapshot.alphabet) if snapshot.recipe.level == "char" else None,
    )
    recipe = fitted.recipe.but(merges=None) if fitted else recipe
    preset = recipe.nearest_preset
    words = [*snapshot.origin.selection.sources, *(() if preset == "default" else ("--preset", preset))]
    words += arguments_for(recipe, Recipe.preset(preset))
    words += snapshot.origin.selection.options.flags()
    words += _option("algorithm", fitted.name) if fitted else []
    for data in () if fitted else snapshot.bans:
        words += _option("ban", _ban_text(data))
    return shlex.join(["tokui", "train", *words, "-o", folder])
