"""The `tokui train` command that repeats a run."""

import shlex
from typing import Any

from tokui.display import token_text
from tokui.encoders.fitted import Fitted
from tokui.recipe import flag
from tokui.snapshot import Snapshot


def _option(name: str, value: Any) -> list[str]:
    text = str(value)
    return [f"{flag(name)}={text}"] if text.startswith("-") else [flag(name), text]


def _ban_text(data: bytes) -> str:
    """Only printable characters, so that the command survives being copied."""
    parts = (
        part if part.isprintable() else part.encode() for part in "<0x3C>0x".join(map(token_text, data.split(b"<0x")))
    )
    return "".join(part if isinstance(part, str) else "".join(f"<0x{byte:02X}>" for byte in part) for part in parts)


def train_command(snapshot: Snapshot, folder: str, fitted: Fitted | None = None) -> str:
    """A run with picks can only be replayed, from its export in `folder`."""
    vocabulary, made = snapshot.vocabulary, snapshot.history[: snapshot.step]
    if not fitted and any(merge.picked for merge in made):
        words = ["--resume", folder, *_option("vocab_size", vocabulary.size), "-o", f"{folder.rstrip('/')}-again"]
        return shlex.join(["tokui", "train", *words])
    recipe = snapshot.recipe.but(
        vocab_size=vocabulary.size,
        merges=None,
        min_frequency=min([snapshot.recipe.min_frequency, *(merge.count for merge in made)]),
        alphabet_size=len(vocabulary.alphabet) if snapshot.recipe.level == "char" else None,
    )
    recipe = fitted.recipe.but(merges=None) if fitted else recipe
    preset = recipe.nearest_preset
    words = [*snapshot.origin.sources, *(() if preset == "default" else ("--preset", preset))]
    for name, value in recipe.changes_from(preset).items():
        if name == "specials":
            words += [word for special in value for word in _option(name, special)] or ["--no-specials"]
        else:
            words += _option(name, value)
    words += snapshot.origin.options.flags()
    words += _option("algorithm", fitted.name) if fitted else []
    for data in () if fitted else snapshot.bans:
        words += _option("ban", _ban_text(data))
    return shlex.join(["tokui", "train", *words, "-o", folder])
