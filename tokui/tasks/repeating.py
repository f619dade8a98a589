"""The `tokui train` command that repeats a run."""

import shlex

from tokui.core.display import token_text
from tokui.core.options import arguments_for, flag_words
from tokui.tasks.launch import usual_preset
from tokui.tokenizer.fitted import Fitted
from tokui.tokenizer.recipe import Recipe
from tokui.training.bpe.snapshot import BpeSnapshot


def _ban_text(data: bytes) -> str:
    """Only printable characters, so that the command survives being copied."""
    text = "<0x3C>0x".join(map(token_text, data.split(b"<0x")))
    return "".join(character if character.isprintable() else _as_bytes(character) for character in text)


def _as_bytes(character: str) -> str:
    return "".join(f"<0x{byte:02X}>" for byte in character.encode())


def _recipe_ending_here(run: BpeSnapshot) -> Recipe:
    counts = [merge.count for merge in run.history[: run.step]]
    return run.recipe.but(
        vocab_size=run.vocabulary.size,
        merges=None,
        min_frequency=min([run.recipe.min_frequency, *counts]),
        alphabet_size=len(run.alphabet) if run.recipe.level == "char" else None,
    )


def _recipe_words(recipe: Recipe, sources: tuple[str, ...]) -> list[str]:
    preset = recipe.nearest_preset
    words = [] if preset == usual_preset(sources) else ["--preset", preset]
    return words + arguments_for(recipe, Recipe.preset(preset))


def _replay_words(run: BpeSnapshot, folder: str) -> list[str]:
    words = [*flag_words("--resume", folder), "--vocab-size", str(run.vocabulary.size)]
    if (least := _recipe_ending_here(run).min_frequency) < run.recipe.min_frequency:
        words += ["--min-frequency", str(least)]
    return [*words, "-o", f"{folder.rstrip('/')}-again"]


def train_command(run: BpeSnapshot, folder: str, fitted: Fitted | None = None) -> str:
    """A run with picks can only be replayed, from its export in `folder`."""
    if not fitted and any(merge.picked for merge in run.history[: run.step]):
        return shlex.join(["tokui", "train", *_replay_words(run, folder)])
    selection = run.origin.selection.from_here()
    words = [f"./{name}" if name.startswith("-") and name != "-" else name for name in selection.sources]
    words += _recipe_words(fitted.recipe.but(merges=None) if fitted else _recipe_ending_here(run), selection.sources)
    words += selection.options.flags()
    if fitted:
        words += ["--algorithm", fitted.name]
    else:
        words += [word for data in run.bans for word in flag_words("--ban", _ban_text(data))]
    return shlex.join(["tokui", "train", *words, "-o", folder])
