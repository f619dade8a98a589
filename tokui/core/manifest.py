"""Which files in a folder tokui wrote, and so may replace. In doubt a file is the user's."""

import json
import os
import re
import zlib
from collections.abc import Iterable, Iterator
from contextlib import suppress
from itertools import count
from pathlib import Path
from typing import Any

from tokui.core.disk import fingerprint
from tokui.core.i18n import translatable

RUN_FILE, RECIPE_FILE = "tokui.json", "tokui.toml"
RANKS, RANKS_SETTINGS, RANKS_LOADER = "tokenizer.tiktoken", "tokenizer.tiktoken.json", "load_tiktoken.py"
FILES = {
    "tokenizer.json": translatable("the whole tokenizer"),
    "tokenizer_config.json": translatable("special tokens and chat template"),
    RUN_FILE: translatable("the run, for --resume"),
    "vocab.json": translatable("tokens and ids, for older tools"),
    "merges.txt": translatable("merges, for older tools"),
    RANKS: translatable("ranks, for tiktoken"),
    RANKS_SETTINGS: translatable("their pattern and specials"),
    RANKS_LOADER: translatable("makes an Encoding of those two"),
}
# Left beside new files, the last three would override them.
TOKENIZER_FILES = (*FILES, "chat_template.jinja", "special_tokens_map.json", "added_tokens.json")
NAMED_TEMPLATES = "additional_chat_templates"
TEMPLATE_FILES = ("chat_template.jinja", "chat_template.json", NAMED_TEMPLATES)
PROCESSOR_FILES = (
    "preprocessor_config.json",
    "processor_config.json",
    "video_preprocessor_config.json",
    "normalizer.json",
)
COMPANIONS = (*TEMPLATE_FILES, *PROCESSOR_FILES)
OLDER_VOCABULARIES = ("tokenizer.model", "tekken.json")
GGUF, NANOCHAT_ENCODING, NANOCHAT_LENGTHS = "tokenizer.gguf", "tokenizer.pkl", "token_bytes.pt"
CONVERTED_FILES = (GGUF, NANOCHAT_ENCODING, NANOCHAT_LENGTHS)
MARK = "written-by-tokui"
ID_MAP = "id_map.json"
WEIGHT_FILES = ("model.safetensors", "model.safetensors.index.json")
MODEL_FILES = ("config.json", "generation_config.json", *WEIGHT_FILES)
DATA_RECORD = "tokui-data.json"
DATA_TOKENIZER = "tokui-data.tokenizer.json"
DATA_FILES = ("train.bin", "val.bin", "meta.pkl", DATA_RECORD)
INDEX_FILES = ("train.idx", "val.idx")
_SHARD = re.compile(r"(train|val)_\d{6}\.bin")
_TABLE = re.compile(r"(train|validation)-\d{5,}\.tokens\.parquet")
OPENED_FIRST = ("tokenizer.json", "train.bin")

_CONFIG = "tokenizer_config.json"
_FIRST_TEMPLATE = "3c179ac9982487d2"  # The start of the SHA-256 of the chat template that 0.1.0 wrote.


def signed(body: str) -> str:
    checksum = zlib.crc32(body.encode(errors="backslashreplace"))
    # Not translated: it is part of a file.
    return f"# Written by tokui ({checksum:08x}). Once edited, it is never replaced.\n{body}"


def is_signed(path: Path) -> bool:
    try:
        text = path.read_text("utf-8")
    except (OSError, UnicodeError):
        return False
    return text == signed(text.partition("\n")[2])


"""The one folder among these names."""
"""They go along with a base's tokenizer."""
"""llama.cpp and others would read them in place of a new tokenizer.json."""
"""Near the start of each of those, since no run file lists them."""
"""The data's tokenizer, where the usual names are taken by another."""
"""Other programs take these for the sign of a whole set, so they are the first to go and the last to come."""


def kept_names(name: str) -> Iterator[str]:
    """For a user's file that must make way."""
    yield f"{name}.kept"
    for number in count(2):
        yield f"{name}.kept-{number}"


def _is_data(name: str) -> bool:
    return name in (*DATA_FILES, *INDEX_FILES, DATA_TOKENIZER) or bool(_SHARD.fullmatch(name) or _TABLE.fullmatch(name))


def shards_in(folder: Path) -> list[str]:
    return sorted(path.name for path in folder.glob("*.bin") if _SHARD.fullmatch(path.name))


def table_name(split: str, number: int) -> str:
    return f"{split}-{number:05}.tokens.parquet"


def tables_in(folder: Path) -> list[str]:
    return sorted(path.name for path in folder.glob("*.parquet") if _TABLE.fullmatch(path.name))


def prepared_in(folder: Path) -> tuple[str, ...]:
    """The data that tokui wrote there. The record of any layout but nanoGPT's lists its files."""
    if not os.path.lexists(folder / DATA_RECORD):
        return ()
    try:
        record = json.loads((folder / DATA_RECORD).read_bytes())
        return (*filter(_is_data, [*record["files"], *record.get("tokenizer_files", ())]), DATA_RECORD)
    except (OSError, ValueError, KeyError, TypeError, RecursionError):
        return DATA_FILES


def _marked_files(folder: Path) -> tuple[str, ...]:
    """Those that `convert` wrote there."""
    found = []
    for name in CONVERTED_FILES:
        if os.path.isfile(folder / name):
            with suppress(OSError), (folder / name).open("rb") as file:
                if MARK.encode() in file.read(256):
                    found.append(name)
    return tuple(found)


def outdated_by_export(folder: Path) -> tuple[str, ...]:
    """Data that tokui prepared there, a map of ids or a conversion would no longer match the folder's tokenizer."""
    data = prepared_in(folder)
    derived = (ID_MAP, *_marked_files(folder)) if os.path.lexists(folder / "tokenizer.json") else ()
    recipe = (RECIPE_FILE,) if is_signed(folder / RECIPE_FILE) else ()
    return tuple(dict.fromkeys([*TOKENIZER_FILES, *TEMPLATE_FILES, *OLDER_VOCABULARIES, *recipe, *derived, *data]))


def is_own_output(name: str, siblings: list[str]) -> bool:
    """People export into the folder of their corpus, and the export must not become part of it."""
    is_export = not {RUN_FILE, DATA_RECORD, "tokenizer.json"}.isdisjoint(siblings)
    original, was_kept = re.subn(r"\.kept(-\d+)?$", "", name)
    if name == RECIPE_FILE:
        return True
    if was_kept and original in MODEL_FILES:
        return is_export
    if DATA_RECORD in siblings and _is_data(original):
        return True
    return is_export and original in (
        *TOKENIZER_FILES,
        *COMPANIONS,
        *OLDER_VOCABULARIES,
        *CONVERTED_FILES,
        ID_MAP,
        *DATA_FILES,
    )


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
    own.update(_marked_files(folder))
    if (folder / DATA_RECORD).is_file():
        own.update(prepared_in(folder), copied_for_data(folder))
    if is_signed(folder / RECIPE_FILE):
        own.add(RECIPE_FILE)
    return names - own - {RUN_FILE}
