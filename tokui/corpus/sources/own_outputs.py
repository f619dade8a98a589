"""What tokui itself wrote into a corpus's folder, and what must not become part of the corpus.

People export into the folder of their corpus. Exports and prepared data are known by their names, which works in
archives and buckets too. A file that `clean` wrote has a hidden note, which keeps a folder from giving its text twice.
"""

import hashlib
import json
import os
import re
from collections.abc import Callable, Collection
from functools import lru_cache
from pathlib import Path

from tokui.core.signature import (
    DATA_RECORD,
    PICTURE_FILE,
    RECIPE_FILE,
    RUN_FILE,
    fingerprints_in,
    is_marked,
    is_unchanged,
)

NOTED_INPUTS = 100
_TOKENIZER_FILE = re.compile(
    r"tokenizer\.(json|model|gguf|pkl|tiktoken(\.json)?)|load_tiktoken\.py|token_bytes\.pt|merges\.txt|(train|val)\.bin"
    r"|(tokui|tokui-data|vocab|tekken|id_map|added_tokens|special_tokens_map|normalizer)\.json|meta\.pkl"
    r"|(tokenizer|processor|(video_)?preprocessor)_config\.json|chat_template\.(jinja|json)|additional_chat_templates"
)
_DATA_FILE = re.compile(
    r"(train|val)(\.idx|_\d{6}\.bin)|(train|validation)-\d{5,}\.tokens\.parquet|tokui-data\.tokenizer\.json"
)
_MODEL_FILE = re.compile(r"(generation_)?config\.json|model\.safetensors(\.index\.json)?")
_PICTURE = re.compile(PICTURE_FILE.format(r"\d+"))
_KEPT = re.compile(r"\.kept(-\d+)?$")


def is_own_output(name: str, siblings: list[str]) -> bool:
    original, was_kept = _KEPT.subn("", name)
    if _DATA_FILE.fullmatch(original):
        return DATA_RECORD in siblings
    if _TOKENIZER_FILE.fullmatch(original) or (was_kept and _MODEL_FILE.fullmatch(original)):
        return not {RUN_FILE, DATA_RECORD, "tokenizer.json"}.isdisjoint(siblings)
    return name == RECIPE_FILE or _PICTURE.fullmatch(name) is not None


def exported_among(folder: Path, names: Collection[str]) -> set[str]:
    """Pick out the files that the folder's run file lists, which covers a model and a format of any name."""
    listed = fingerprints_in(folder / RUN_FILE) or {}
    return {name for name in listed if name in names and is_unchanged(folder / name, listed)}


def reports_among(folder: Path, names: Collection[str]) -> set[str]:
    return {name for name in names if name.lower().endswith((".html", ".htm", ".md")) and is_marked(folder / name)}


def note_of(output: Path) -> Path:
    return output.with_name(f".{output.name}.tokui")


def resolved_folder(path: Path) -> Path:
    """The file itself may be a link, which counts where it lies."""
    return path.parent.resolve() / path.name


def _digest(path: Path, home: Path) -> str:
    """Hash the way from the note to an input, since the way itself may lead through private folders."""
    return hashlib.sha256(os.fsencode(Path(os.path.relpath(path, home)).as_posix())).hexdigest()[:16]


def write_note(written: Path, folder: Path, inputs: list[Path] | None) -> None:
    """The file and its note are yet to move into `folder`. What was rejected has no `inputs`."""
    home, names = folder.resolve(), None
    if inputs is not None:
        spread = inputs[:: len(inputs) // NOTED_INPUTS + 1]
        names = [_digest(path, home) for path in spread]
    note_of(written).write_text(json.dumps({"bytes": written.stat().st_size, "inputs": names}), "ascii")


def _is_left_out(path: Path, digests_from: Callable[[Path], set[str]]) -> bool:
    try:
        note = json.loads(note_of(path).read_bytes())
        if note["bytes"] != path.stat().st_size:  # The user has put something else there.
            return False
        return note["inputs"] is None or not digests_from(path.parent.resolve()).isdisjoint(note["inputs"])
    except (OSError, ValueError, KeyError, TypeError, RecursionError):
        return False


def without_cleaned(paths: list[Path]) -> list[Path]:
    """Leave out what `clean` rejected, and what it made of other files among these."""
    noted = [path for path in paths if os.path.exists(note_of(path))]
    if not noted:
        return paths
    folders = {folder: folder.resolve() for folder in {path.parent for path in paths}}
    listed = [folders[path.parent] / path.name for path in paths]

    @lru_cache(maxsize=1)  # A folder may hold thousands of notes, and they come one after another.
    def digests_from(home: Path) -> set[str]:
        return {_digest(path, home) for path in listed}

    left_out = {path for path in noted if _is_left_out(path, digests_from)}
    return [path for path in paths if path not in left_out]
