"""Open the base that a recipe names, and the model that goes with it."""

from pathlib import Path

from tokui.core.errors import TokuiError
from tokui.core.i18n import tr
from tokui.core.progress import Monitor, Stage
from tokui.formats.companions import check_can_be_carried
from tokui.formats.config import family_of
from tokui.formats.export import check_not_the_bases
from tokui.formats.load import open_tokenizer
from tokui.formats.weights.embeddings import ModelWriter
from tokui.formats.weights.model import weights_of
from tokui.tokenizer.definition import Model
from tokui.tokenizer.pretrained import as_base, without_vocab
from tokui.tokenizer.tokenizer import Tokenizer


def check_can_grow(base: Tokenizer) -> None:
    check_can_be_carried(base)
    if base.model is Model.CHARACTERS:
        raise TokuiError(tr("It is only the list of characters that some data was prepared with."))
    if family_of(base.class_name or "") == "whisper":
        raise TokuiError(
            tr("{name} cannot be extended: Whisper takes every id after its own for a timestamp.", name=base.name)
        )


def open_base(name: str, monitor: Monitor) -> Tokenizer:
    monitor.report(Stage.OPENING_BASE)
    base = as_base(open_tokenizer(name))
    check_can_grow(base)
    return base


def open_like(name: str, monitor: Monitor) -> Tokenizer:
    monitor.report(Stage.OPENING_LIKE)
    return without_vocab(open_tokenizer(name))


def _found_again(stored: Tokenizer, name: str, monitor: Monitor) -> Tokenizer:
    """A run file holds its base, but not the base's model."""
    try:
        base = open_base(name, monitor)
    except TokuiError:
        message = tr(
            "The model is not in the run file, and {name} cannot be opened. Put it back, or leave the model out.",
            name=name,
        )
        raise TokuiError(message) from None
    if base.vocabulary.listed.entries != stored.vocabulary.listed.entries:
        raise TokuiError(tr("{name} has changed since the run was saved, so its model would not fit.", name=name))
    return base


def model_writer(base: Tokenizer, name: str, folder: Path, size: int, force: bool, monitor: Monitor) -> ModelWriter:
    """Give the writer of an extension's model, or refuse.

    `name` opens the base from here, and `size` is the size of the extension.
    """
    base = base if base.files else _found_again(base, name, monitor)
    check_not_the_bases(folder, base)
    writer = ModelWriter(weights_of(base, monitor), monitor)
    writer.check_room(folder, size, force)
    return writer
