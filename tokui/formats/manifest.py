"""Which files in a folder tokui wrote, and so may replace. In doubt a file is the user's."""

import hashlib
import os
from collections.abc import Iterable, Sequence
from contextlib import AbstractContextManager
from pathlib import Path
from typing import Any

from tokui.core.atomic import Replacement, check_destination, staged
from tokui.core.disk import fingerprint
from tokui.core.i18n import translatable
from tokui.core.progress import Tell, announce
from tokui.core.signature import (
    DATA_RECORD,
    MODEL_CARDS,
    RECIPE_FILE,
    RUN_FILE,
    fingerprints_in,
    is_marked,
    is_signed,
    is_unchanged,
    object_in,
)
from tokui.formats.config import ADDED, CONFIG, ROLES, TEMPLATE
from tokui.formats.huggingface import MAIN
from tokui.formats.prepared import DATA_FILES, DATA_TOKENIZER, TRAIN_FILE, is_data_name
from tokui.formats.registry import TARGETS, WRITERS
from tokui.formats.tiktoken import RANKS_LOADER, TiktokenRanks
from tokui.tokenizer.definition import NAMED_TEMPLATES, TEMPLATE_FILES

ID_MAP = "id_map.json"
_SMALLEST_FIRST = sorted(WRITERS[1:], key=lambda writer: len(writer.files))
FILES = {
    **WRITERS[0].purposes,
    RUN_FILE: translatable("the run, for --resume"),
    **{name: purpose for writer in _SMALLEST_FIRST for name, purpose in writer.purposes.items()},
}
"""These are all the files that an export may have, each with its purpose, in the order in which they are shown."""
TOKENIZER_FILES = (*FILES, TEMPLATE, ROLES, ADDED)
"""If the last three were left beside new files, they would override them."""

_CONVERTED_FILES = tuple(name for target in TARGETS.values() if not target.is_exported for name in target.files)
_OLDER_VOCABULARIES = ("tokenizer.model", "tekken.json")  # llama.cpp and others read these before a tokenizer.json.
_FIRST_TEMPLATE = "3c179ac9982487d2"  # This starts the SHA-256 of the chat template that 0.1.0 wrote.


def _is_replaceable(template: Any, new_template: Any) -> bool:
    is_first = hashlib.sha256(str(template).encode(errors="replace")).hexdigest().startswith(_FIRST_TEMPLATE)
    return template is None or template == new_template or is_first


class Manifest:
    """What tokui wrote in one folder. Each answer is read from the folder as it is at that moment."""

    def __init__(self, folder: Path) -> None:
        self.folder = folder

    def data(self) -> tuple[str, ...]:
        """List the data that `prepare` wrote. The record of any layout but nanoGPT's names its files."""
        if not os.path.lexists(self.folder / DATA_RECORD):
            return ()
        record = object_in(self.folder / DATA_RECORD)
        try:
            return (*filter(is_data_name, [*record["files"], *record.get("tokenizer_files", ())]), DATA_RECORD)
        except (KeyError, TypeError):
            return DATA_FILES

    def tokenizer_copy(self) -> tuple[str, ...]:
        """List the files of the tokenizer that `prepare` copied in, and that are unchanged."""
        listed = fingerprints_in(self.folder / DATA_RECORD, "tokenizer_files") or {}
        names = (*TOKENIZER_FILES, NAMED_TEMPLATES, DATA_TOKENIZER)
        return tuple(name for name in names if is_unchanged(self.folder / name, listed))

    def _conversions(self) -> tuple[str, ...]:
        return tuple(name for name in _CONVERTED_FILES if is_marked(self.folder / name))

    def _recipe(self) -> tuple[str, ...]:
        return (RECIPE_FILE,) if is_signed(self.folder / RECIPE_FILE) else ()

    def _unlisted_export(self, stage: Path) -> set[str]:
        """Recognise what `convert` and 0.1.0 wrote, which no run file lists."""
        names: set[str] = set()
        loader = fingerprint(stage / RANKS_LOADER)  # It is the same for every tokenizer.
        if loader and loader == fingerprint(self.folder / RANKS_LOADER):
            names.update(TiktokenRanks.files)
        config = object_in(self.folder / CONFIG)
        # tokui puts the class first in the config, whereas `transformers` sorts the keys.
        if next(iter(config.items()), None) == ("tokenizer_class", "PreTrainedTokenizerFast"):
            names.update(FILES, [ID_MAP])
            if not _is_replaceable(config.get("chat_template"), object_in(stage / CONFIG).get("chat_template")):
                names.remove(CONFIG)
        return names

    def users_files(self, names: Iterable[str], stage: Path) -> set[str]:
        """Pick out those of `names` that tokui did not write, or that were edited. `stage` holds what replaces them."""
        if not (names := set(names)):
            return names
        if (listed := fingerprints_in(self.folder / RUN_FILE)) is None:
            own = self._unlisted_export(stage)
        else:
            own = {name for name in names if is_unchanged(self.folder / name, listed)}
        own.update(self._conversions(), self._recipe(), [RUN_FILE])
        own.update(name for name in MODEL_CARDS if is_signed(self.folder / name))
        if (self.folder / DATA_RECORD).is_file():
            own.update(self.data(), self.tokenizer_copy())
        return names - own

    def outdated_by_export(self) -> tuple[str, ...]:
        """List the names that must make way for a new tokenizer: an older one's, and all that was made from that."""
        derived = (ID_MAP, *self._conversions()) if os.path.lexists(self.folder / MAIN) else ()
        names = [*TOKENIZER_FILES, *TEMPLATE_FILES, *_OLDER_VOCABULARIES, *self._recipe(), *derived, *self.data()]
        return tuple(dict.fromkeys(names))

    def check(self, names: Sequence[str], force: bool) -> None:
        """Refuse now, before the slow work, if these names cannot be replaced."""
        check_destination(self.folder, names, force, folders=[NAMED_TEMPLATES])

    def replacing(self, outdated: Sequence[str], tell: Tell = announce) -> AbstractContextManager[Path]:
        """Give a place to write the files that replace the `outdated` ones, as `staged` does."""
        return staged(self.folder, Replacement(outdated, self.users_files, opened_first=(MAIN, TRAIN_FILE)), tell)
