"""Write tokui.toml, which says what to train on and how, in a form that people edit. `--recipe` reads it."""

import glob
import os
from collections.abc import Callable
from functools import partial
from pathlib import Path
from typing import Any, NamedTuple

from tokui.core.disk import is_same_file
from tokui.core.options import differences, options_of
from tokui.core.paths import SAMPLES, locate
from tokui.core.redaction import elided, home_names, is_elided, masked
from tokui.core.signature import signed
from tokui.corpus.options import Filters, ReadOptions
from tokui.corpus.selection import STANDARD_INPUT, Selection, is_percentage, percentage_text
from tokui.corpus.urls import local_part
from tokui.runs.corpus_paths import KEY, PrivatePaths
from tokui.tokenizer.recipe import PATH, Recipe
from tokui.training.merges import Pick
from tokui.training.saved_run import exact_text
from tokui.training.trainer import Snapshot


class RecipeFile(NamedTuple):
    selection: Selection
    recipe: Recipe
    bans: tuple[bytes, ...] = ()
    picks: tuple[Pick, ...] = ()
    holdout: tuple[str, ...] = ()


def _recipe_of(run: Snapshot) -> Recipe:
    """Keep the run's own recipe where that ends here, since a person chose its figures."""
    recipe = run.recipe if run.stopped and run.step == run.known_steps <= run.target else run.recipe_ending_here()
    recipe = recipe.but(fair_after=run.plain_merges)
    if run.tokenizer.pipeline.is_byte_level:
        return recipe
    unpinned = recipe.but(alphabet_size=None)
    is_usual = not recipe.base and run.usual_alphabet_size(recipe.vocab_size) == len(run.alphabet)
    return unpinned if is_usual and run.recipe.alphabet_size is None else recipe.but(alphabet_size=len(run.alphabet))


def picks_made(run: Snapshot) -> tuple[Pick, ...]:
    return tuple(pick for pick in run.picks_made if pick.step <= run.step)


def holdout_of(run: Snapshot) -> tuple[str, ...]:
    """Give the held-out texts' names as seen from the current directory."""
    share = run.origin.selection.set_aside
    named = [text.corpus.origin.selection for text in run.held_out if not text.corpus.is_set_aside]
    return (
        *([percentage_text(share)] if share else ()),
        *(name for text in named for name in text.from_here().sources),
    )


def recipe_file_of(run: Snapshot) -> RecipeFile:
    recipe = _recipe_of(run).without_the_ignored()
    return RecipeFile(run.origin.selection, recipe, run.bans, picks_made(run), holdout_of(run))


def _way_from(folder: Path, path: str) -> str | None:
    """Give a relative path, if both are in one project: below the current directory, or side by side."""
    try:
        shared, way = Path(os.path.commonpath([folder, path])), Path(os.path.relpath(path, folder))
    except ValueError:  # It is on another drive.
        return None
    is_near = shared.is_relative_to(Path.cwd()) or shared.is_relative_to(folder.parent)
    return way.as_posix() if is_near and shared != shared.parent and home_names().isdisjoint(way.parts) else None


def _from(folder: Path, private_paths: PrivatePaths, name: str) -> str:
    """Give a path as a file in `folder` may have it. A bundled sample keeps its name."""
    outer, path = local_part(name)
    if path is None or path == STANDARD_INPUT or is_elided(path):
        return private_paths.hide(name)
    if path.startswith("samples/") and is_same_file(locate(path).parent, SAMPLES):
        return name
    here = glob.escape(os.getcwd()) if glob.has_magic(path) and not os.path.exists(path) else os.getcwd()
    path = os.path.expanduser(path)
    way = _way_from(folder.resolve(), os.path.abspath(path))
    public = masked(outer) + (way or elided(os.path.abspath(path)))
    if way and not os.path.isabs(path) and masked(outer) == outer:
        return public  # A project's recipe is then the same file on every machine.
    return private_paths.hide(outer + os.path.join(here, path), public)


def names_a_file(folder: Path, name: str) -> bool:
    """A tokenizer's name may be a path, with a split after a colon, or a name on the Hub."""
    return any(os.path.exists(folder / os.path.expanduser(path)) for path in (name, name.rpartition(":")[0] or name))


def _recipe_keys(plan: RecipeFile, place: Callable[[str], str], private_paths: PrivatePaths) -> dict[str, Any]:
    recipe, here = plan.recipe, Path()
    if recipe.base:
        keys = differences(recipe, Recipe(base=recipe.base, vocab_size=recipe.vocab_size))
        keys = {"base": recipe.base, **keys}
    elif recipe.like:
        keys = {"like": recipe.like, "vocab_size": recipe.vocab_size, **differences(recipe, Recipe(like=recipe.like))}
    else:
        preset = recipe.nearest_preset
        keys = {"preset": preset, "vocab_size": recipe.vocab_size, **differences(recipe, Recipe.preset(preset))}
    for name in keys.keys() & options_of(Recipe, PATH).keys():
        if keys[name]:
            path = plan.selection.path_from_here(keys[name])
            keys[name] = place(path) if names_a_file(here, path) else private_paths.hide(path)
    return {name: False if value is None else value for name, value in keys.items()}


def recipe_file_text(plan: RecipeFile, folder: Path) -> str:
    """Its paths are relative to `folder`."""
    import tomli_w

    selection, private_paths = plan.selection.from_here(), PrivatePaths()
    place = partial(_from, folder, private_paths)
    filters = differences(selection.options.filters, Filters())
    if "blocklist" in filters:
        filters["blocklist"] = place(filters["blocklist"])
    picks = [{"step": step, "left": exact_text(left), "right": exact_text(right)} for step, left, right in plan.picks]
    keys = {
        "sources": list(map(place, selection.sources)),
        **differences(selection.options, ReadOptions()),
        **_recipe_keys(plan, place, private_paths),
    }
    optional = {
        "holdout": [name if is_percentage(name) else place(name) for name in plan.holdout],
        KEY: private_paths.save(),
        "bans": list(map(exact_text, plan.bans)),
        "picks": picks,
        "filters": filters,
    }
    return signed(tomli_w.dumps(keys | {name: value for name, value in optional.items() if value}))
