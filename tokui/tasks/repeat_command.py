"""Work out the command that repeats a run."""

import os

from tokui.core.options import arguments_for, flag_words, options_of
from tokui.core.shell import command_line, is_hard_to_quote
from tokui.corpus.selection import Selection
from tokui.corpus.urls import shown
from tokui.runs.recipe_file import holdout_of, picks_made
from tokui.tasks.launch import usual_preset
from tokui.tokenizer.recipe import PATH, Recipe
from tokui.training.saved_run import exact_text
from tokui.training.trainer import Snapshot
from tokui.tuning.record import Ending, Tuning


def _ban_text(data: bytes) -> str:
    text = exact_text(data)
    return "".join(character if _survives_copying(character) else _as_bytes(character) for character in text)


def _survives_copying(character: str) -> bool:
    return character.isprintable() and not is_hard_to_quote(character)


def _as_bytes(character: str) -> str:
    return "".join(f"<0x{byte:02X}>" for byte in character.encode())


def _recipe_words(recipe: Recipe, selection: Selection) -> list[str]:
    paths = {name: getattr(recipe, name) for name in options_of(Recipe, PATH)}
    recipe = recipe.but(**{name: selection.path_from_here(path) for name, path in paths.items() if path})
    if recipe.base:
        plain = Recipe(base=recipe.base, vocab_size=recipe.vocab_size)
        return flag_words("--base", recipe.base) + arguments_for(recipe, plain)
    if recipe.like:
        return flag_words("--like", recipe.like) + arguments_for(recipe, Recipe(like=recipe.like))
    preset = recipe.nearest_preset
    words = [] if preset == usual_preset(selection.from_here().sources) else ["--preset", preset]
    return words + arguments_for(recipe, Recipe.preset(preset))


def _replay_words(run: Snapshot, folder: str) -> list[str]:
    words = [*flag_words("--resume", folder), "--vocab-size", str(run.recipe_ending_here().vocab_size)]
    if (least := run.recipe_ending_here().min_frequency) < run.recipe.min_frequency:
        words += ["--min-frequency", str(least)]
    return [*words, "-o", f"{folder.rstrip('/' + os.sep)}-again"]


def train_command(run: Snapshot, folder: str, with_model: bool = False, tuning: Tuning | None = None) -> str:
    """A run with picks can only be replayed, from its export in `folder`."""
    command = ["tokui", "extend" if run.recipe.base else "train"]
    if with_model:
        command.append("--with-model")
    if tuning and tuning.tokens:
        command += ["--tune"] if tuning.ending is Ending.NO_GAIN else ["--tune-tokens", str(tuning.tokens)]
    if picks_made(run):
        return command_line([*command, *_replay_words(run, folder)])
    selection = run.origin.selection.from_here()
    words = [f"./{name}" if name.startswith("-") and name != "-" else name for name in map(shown, selection.sources)]
    words += _recipe_words(run.recipe_ending_here().without_the_ignored(), run.origin.selection)
    words += selection.options.flags()
    words += [word for source in holdout_of(run) for word in flag_words("--holdout", shown(source))]
    words += [word for data in run.bans for word in flag_words("--ban", _ban_text(data))]
    return command_line([*command, *words, "-o", folder])
