"""The only names that tokui writes or removes in a user's folder."""

import json
import os
import re
from collections.abc import Iterator
from contextlib import suppress
from itertools import count
from pathlib import Path

from tokui.core.messages import translatable
from tokui.core.signing import is_signed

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
"""The one folder among these names."""
TEMPLATE_FILES = ("chat_template.jinja", "chat_template.json", NAMED_TEMPLATES)
PROCESSOR_FILES = (
    "preprocessor_config.json",
    "processor_config.json",
    "video_preprocessor_config.json",
    "normalizer.json",
)
COMPANIONS = (*TEMPLATE_FILES, *PROCESSOR_FILES)
"""They go along with a base's tokenizer."""
OLDER_VOCABULARIES = ("tokenizer.model", "tekken.json")
"""llama.cpp and others would read them in place of a new tokenizer.json."""
GGUF, NANOCHAT_ENCODING, NANOCHAT_LENGTHS = "tokenizer.gguf", "tokenizer.pkl", "token_bytes.pt"
CONVERTED_FILES = (GGUF, NANOCHAT_ENCODING, NANOCHAT_LENGTHS)
MARK = "written-by-tokui"
"""Near the start of each of those, since no run file lists them."""
ID_MAP = "id_map.json"
WEIGHT_FILES = ("model.safetensors", "model.safetensors.index.json")
MODEL_FILES = ("config.json", "generation_config.json", *WEIGHT_FILES)
DATA_RECORD = "tokui-data.json"
DATA_TOKENIZER = "tokui-data.tokenizer.json"
"""The data's tokenizer, where the usual names are taken by another."""
DATA_FILES = ("train.bin", "val.bin", "meta.pkl", DATA_RECORD)
INDEX_FILES = ("train.idx", "val.idx")
_SHARD = re.compile(r"(train|val)_\d{6}\.bin")
_TABLE = re.compile(r"(train|validation)-\d{5,}\.tokens\.parquet")
OPENED_FIRST = ("tokenizer.json", "train.bin")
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


def marked_files(folder: Path) -> tuple[str, ...]:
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
    derived = (ID_MAP, *marked_files(folder)) if os.path.lexists(folder / "tokenizer.json") else ()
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
