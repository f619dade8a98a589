"""Which files in a folder tokui wrote, and so may replace. In doubt a file is the user's."""

import json
from collections.abc import Iterable
from pathlib import Path
from typing import Any

from tokui.core.disk import fingerprint
from tokui.core.filenames import (
    DATA_RECORD,
    DATA_TOKENIZER,
    FILES,
    ID_MAP,
    NAMED_TEMPLATES,
    RANKS,
    RANKS_LOADER,
    RANKS_SETTINGS,
    RECIPE_FILE,
    RUN_FILE,
    TOKENIZER_FILES,
    marked_files,
    prepared_in,
)
from tokui.core.signing import is_signed

_CONFIG = "tokenizer_config.json"
_FIRST_TEMPLATE = "3c179ac9982487d2"  # The start of the SHA-256 of the chat template that 0.1.0 wrote.


def _object_in(path: Path) -> dict[str, Any]:
    try:
        return dict(json.loads(path.read_bytes()))
    except (OSError, ValueError, TypeError, RecursionError):
        return {}


def _is_replaceable(template: Any, new_template: Any) -> bool:
    import hashlib

    is_first = hashlib.sha256(str(template).encode(errors="replace")).hexdigest().startswith(_FIRST_TEMPLATE)
    return template is None or template == new_template or is_first


def _unlisted_export(folder: Path, stage: Path) -> set[str]:
    """Where no run file lists them, the config tells: tokui puts the class first, and `transformers` sorts."""
    config = _object_in(folder / _CONFIG)
    if next(iter(config.items()), None) != ("tokenizer_class", "PreTrainedTokenizerFast"):
        return set()
    if _is_replaceable(config.get("chat_template"), _object_in(stage / _CONFIG).get("chat_template")):
        return {*FILES, ID_MAP}
    return {*FILES, ID_MAP} - {_CONFIG}


def _unlisted_ranks(folder: Path, stage: Path) -> set[str]:
    """`convert` writes them with no config. Then the loader tells, which is the same for every tokenizer."""
    old, new = fingerprint(folder / RANKS_LOADER), fingerprint(stage / RANKS_LOADER)
    return {RANKS, RANKS_SETTINGS, RANKS_LOADER} if new and old == new else set()


def copied_for_data(folder: Path) -> tuple[str, ...]:
    """The tokenizer's files that `prepare` wrote there, and that are unchanged."""
    listed = _object_in(folder / DATA_RECORD).get("tokenizer_files")
    names = (
        name
        for name in (*TOKENIZER_FILES, NAMED_TEMPLATES, DATA_TOKENIZER)
        if isinstance(listed, dict) and name in listed
    )
    return tuple(name for name in names if fingerprint(folder / name) == listed[name])  # type: ignore[index]


def users_files(folder: Path, names: Iterable[str], stage: Path) -> set[str]:
    """Those of `names` that tokui did not write, or that have been edited since. `stage` holds what replaces them."""
    if not (names := set(names)):
        return names
    listed = _object_in(folder / RUN_FILE).get("files")
    if isinstance(listed, dict):
        own = {name for name in names & listed.keys() if fingerprint(folder / name) == listed[name]}
    else:
        own = _unlisted_export(folder, stage) | _unlisted_ranks(folder, stage)
    own.update(marked_files(folder))
    if (folder / DATA_RECORD).is_file():
        own.update(prepared_in(folder), copied_for_data(folder))
    if is_signed(folder / RECIPE_FILE):
        own.add(RECIPE_FILE)
    return names - own - {RUN_FILE}
