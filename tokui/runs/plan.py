"""tokui.toml: what to train on and how, in a form that people edit. `--recipe` reads it."""

import os
from pathlib import Path
from typing import Any, NamedTuple

from tokui.core.disk import is_same_file
from tokui.core.options import differences, options_of
from tokui.core.paths import SAMPLES, locate
from tokui.core.signing import signed
from tokui.corpus.addresses import local_part
from tokui.corpus.filters import Filters
from tokui.corpus.options import ReadOptions
from tokui.corpus.selection import STANDARD_INPUT, Selection
from tokui.runs.runfile import exact_text
from tokui.tokenizer.recipe import PATH, Recipe
from tokui.training.beginning import AnySnapshot
from tokui.training.bpe.history import Pick
from tokui.training.unigram.snapshot import UnigramSnapshot


class Plan(NamedTuple):
    selection: Selection
    recipe: Recipe
    bans: tuple[bytes, ...] = ()
    picks: tuple[Pick, ...] = ()


def recipe_ending_here(run: AnySnapshot) -> Recipe:
    base = run.tokenizer.base
    if isinstance(run, UnigramSnapshot) or run.recipe.terms:  # The limits decide their earlier steps too.
        return run.recipe.but(alphabet_size=None if run.tokenizer.pipeline.is_byte_level else len(run.alphabet))
    counts = [merge.count for merge in run.history[: run.step] if run.recipe.score == "count"]
    return run.recipe.but(
        vocab_size=run.vocabulary.size,
        add=run.vocabulary.size - base.vocab_size if base else None,
        merges=None,
        min_frequency=min([run.recipe.min_frequency, *counts]),
        alphabet_size=len(run.alphabet) if not run.tokenizer.pipeline.is_byte_level else None,
    )


def _recipe_of(run: AnySnapshot) -> Recipe:
    """The run's own where that ends here, since a person chose its figures."""
    recipe = run.recipe if run.stopped and run.step == run.known_steps <= run.target else recipe_ending_here(run)
    if run.tokenizer.pipeline.is_byte_level:
        return recipe
    unpinned = recipe.but(alphabet_size=None)
    is_usual = not recipe.base and run.usual_alphabet_size(recipe.vocab_size) == len(run.alphabet)
    return unpinned if is_usual and run.recipe.alphabet_size is None else recipe.but(alphabet_size=len(run.alphabet))


def picks_made(run: AnySnapshot) -> tuple[Pick, ...]:
    return () if isinstance(run, UnigramSnapshot) else tuple(pick for pick in run.picks_made if pick.step <= run.step)


def plan_of(run: AnySnapshot) -> Plan:
    return Plan(run.origin.selection, _recipe_of(run).without_the_ignored(), run.bans, picks_made(run))


def _from(folder: Path, name: str) -> str:
    """A path as it is seen from there. An absolute one stays so, as does a bundled sample."""
    outer, path = local_part(name)
    if path is None or path == STANDARD_INPUT or path.startswith("~") or os.path.isabs(path):
        return name
    if path.startswith("samples/") and is_same_file(locate(path).parent, SAMPLES):
        return name
    try:
        return outer + Path(os.path.relpath(os.path.join(os.getcwd(), path), folder.resolve())).as_posix()
    except ValueError:  # It is on another drive.
        return outer + os.path.abspath(path)


def names_a_file(folder: Path, name: str) -> bool:
    """A tokenizer's name may be a path, with a split after a colon, or a name on the Hub."""
    return any(os.path.exists(folder / path) for path in (name, name.rpartition(":")[0] or name))


def _recipe_keys(plan: Plan, folder: Path) -> dict[str, Any]:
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
            keys[name] = _from(folder, path) if names_a_file(here, path) else path
    return {name: False if value is None else value for name, value in keys.items()}


def plan_text(plan: Plan, folder: Path) -> str:
    """For a file in `folder`."""
    import tomli_w

    selection = plan.selection.from_here()
    filters = differences(selection.options.filters, Filters())
    if "blocklist" in filters:
        filters["blocklist"] = _from(folder, filters["blocklist"])
    picks = [{"step": step, "left": exact_text(left), "right": exact_text(right)} for step, left, right in plan.picks]
    optional = {"bans": list(map(exact_text, plan.bans)), "picks": picks, "filters": filters}
    keys = {
        "sources": [_from(folder, source) for source in selection.sources],
        **differences(selection.options, ReadOptions()),
        **_recipe_keys(plan, folder),
        **{name: value for name, value in optional.items() if value},
    }
    return signed(tomli_w.dumps(keys))
