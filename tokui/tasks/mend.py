"""Extend a published tokenizer with no corpus: add named tokens, rename reserved ones, and set roles in every file."""

from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path
from typing import NamedTuple

from tokui.core.errors import TokuiError
from tokui.core.i18n import tr
from tokui.core.progress import Monitor, Stage
from tokui.formats.bases import check_can_grow, model_writer
from tokui.formats.companions import ConfigWriter
from tokui.formats.config import WEIGHT_FILES
from tokui.formats.export import Export, export
from tokui.formats.format import Writer
from tokui.formats.load import open_tokenizer
from tokui.formats.weights.model import generation_config
from tokui.formats.weights.model_card import ModelCard
from tokui.tokenizer.chat_template.validation import chat_notes, read_template
from tokui.tokenizer.initial import check_template
from tokui.tokenizer.pretrained import extension_start, with_every_id
from tokui.tokenizer.recipe import Recipe
from tokui.tokenizer.renaming import parse_renaming, renamed
from tokui.tokenizer.scores import scores_refusal
from tokui.tokenizer.tokenizer import Tokenizer

MENDING = ("specials", "added_tokens", "reserve", "bos", "eos", "pad", "chat_template")
"""These options of a recipe need no corpus."""


class Mended(NamedTuple):
    base: Tokenizer
    """This has the old names."""
    tokenizer: Tokenizer
    renamed: tuple[int, ...]
    export: Export


def _open(name: str, monitor: Monitor) -> Tokenizer:
    """Nothing is merged here, so WordPiece and Unigram will do too."""
    monitor.report(Stage.OPENING_BASE)
    published = open_tokenizer(name)
    if problem := scores_refusal(published):
        raise TokuiError(problem)
    check_can_grow(published)
    return with_every_id(published)


def _model_files(tokenizer: Tokenizer, folder: Path, with_model: bool, force: bool, monitor: Monitor) -> list[Writer]:
    """Without the weights, the model's configs still follow the tokenizer, unless the folder has a model of its own."""
    base = tokenizer.base
    assert base is not None
    if with_model:
        model = model_writer(base, base.name, folder, tokenizer.vocab_size, force, monitor)
        return [model, ModelCard(folder, model)]
    if not base.model_config or any((folder / name).exists() for name in WEIGHT_FILES):
        return []
    return [ConfigWriter(generation_config(base))]


def mend(
    recipe: Recipe,
    renamings: Sequence[str],
    folder: Path,
    monitor: Monitor,
    *,
    with_model: bool = False,
    force: bool = False,
) -> Mended:
    """Each of the `renamings` is OLD=NEW. They come first, so the recipe may give a new name a role."""
    assert recipe.base is not None
    recipe.check_reserve()
    published = base = _open(recipe.base, monitor)
    changed = []
    for renaming in renamings:
        token, name = parse_renaming(renaming, base)
        base = renamed(base, token, name, is_special=name not in recipe.added_tokens)
        changed.append(token)
    template = None if recipe.chat_template is None else read_template(recipe.chat_template)
    tokenizer = extension_start(base, recipe, template=template)
    check_template(tokenizer, recipe)
    extras = _model_files(tokenizer, folder, with_model, force, monitor)
    done = export(folder, tokenizer, None, (), force, monitor, extras)
    notes = [*published.warnings, *done.notes]
    if tokenizer.chat_template and (recipe.eos or template):
        notes += chat_notes(tokenizer, recipe)
    if base.model_config and not with_model and tokenizer.vocab_size > base.vocab_size:
        notes.append(tr("The new tokens have no rows yet. --with-model writes the model with them."))
    return Mended(published, tokenizer, tuple(changed), replace(done, notes=tuple(notes)))
