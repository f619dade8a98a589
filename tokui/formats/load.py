"""Open the tokenizer that `-t` names. Each kind's library is imported only when it is needed."""

import os
import re
from contextlib import suppress
from dataclasses import replace
from pathlib import Path

from tokui.core.atomic import recover_around
from tokui.core.errors import TokuiError
from tokui.core.i18n import sentences, tr
from tokui.core.signature import DATA_RECORD
from tokui.formats.config import BESIDE, CONFIG, MODEL_CONFIG, SPLITS
from tokui.formats.gguf.header import starts_as_gguf
from tokui.formats.gguf.reader import models_in, the_model_in
from tokui.formats.hub import hub_tokenizer, near_matches, tiktoken_encoding
from tokui.formats.prepared import DATA_TOKENIZER, read_record
from tokui.formats.registry import MAIN_FILES, READERS
from tokui.formats.tiktoken import RANKS, TiktokenRanks, from_encoding
from tokui.tokenizer.scores import needs_scores
from tokui.tokenizer.tokenizer import Tokenizer


def main_file_in(folder: Path) -> Path | None:
    found = (names for names in MAIN_FILES if all(os.path.isfile(folder / name) for name in names))
    named = next((folder / names[0] for names in found), None)
    return named or (next(iter(models_in(folder)), None) if os.path.isdir(folder) else None)


def tokenizer_in(folder: Path) -> Path | None:
    """An export comes before the tokenizer of any data that was prepared beside it."""
    is_data = os.path.isfile(folder / DATA_RECORD) and not os.path.isfile(folder / "tokenizer.json")
    return folder / DATA_RECORD if is_data else main_file_in(folder)


def is_tokenizer_folder(folder: Path) -> bool:
    """Judge strictly, since the folder might be a corpus, which can well hold a vocab.txt."""
    is_plain = any(os.path.isfile(folder / name) for name in (DATA_RECORD, "tokenizer.json", RANKS, CONFIG))
    return is_plain and tokenizer_in(folder) is not None


def open_prepared(folder: Path, name: str) -> Tokenizer:
    record = read_record(folder)
    if record and record.characters:
        from tokui.tokenizer.initial import character_tokenizer

        return character_tokenizer(name, record.characters)
    if record and record.encoding and (tokenizer := _open_named(record.encoding, name)):
        return tokenizer
    if record and DATA_TOKENIZER in record.tokenizer_files:
        return _open_file(folder / DATA_TOKENIZER, name, None)
    if path := main_file_in(folder):
        tokenizer = _open_file(path, name, None)
        if record is None or record.vocab_size == tokenizer.vocab_size:  # Another may have been saved over it.
            return tokenizer
    raise TokuiError(tr("The tokenizer that prepared {name} is no longer in that folder.", name=name))


def _open_named(encoding_name: str, name: str) -> Tokenizer | None:
    encoding = tiktoken_encoding(encoding_name)
    return from_encoding(encoding, name, tiktoken_name=encoding.name) if encoding else None


def _open_file(path: Path, name: str, split: str | None) -> Tokenizer:
    if path.name == DATA_RECORD and not split:
        return open_prepared(path.parent, name)
    reader = next((reader for reader in READERS if reader.reads(path)), READERS[-1])
    if split and not reader.takes_split:
        if path.suffix == ".json" or starts_as_gguf(path):
            raise TokuiError(tr("{path} states its own split. Leave :{split} out.", path=path, split=split))
        reader = TiktokenRanks()  # Ranks come under any name.
    tokenizer = reader.read(path, name, split)
    return replace(tokenizer) if needs_scores(tokenizer) else tokenizer  # A copy drops the encoder of the merges.


def _open_folder(main: Path, name: str, split: str | None) -> Tokenizer:
    folder = main.parent
    tokenizer = _open_file(the_model_in(folder) if main.suffix.lower() == ".gguf" else main, name, split)
    with suppress(TokuiError):  # The export does not depend on a record that is damaged.
        if main.name != DATA_RECORD and (record := read_record(folder)) and record.has_own_tokenizer:
            warning = tr(
                "This is the export in {folder}. The data there was made with another tokenizer, which is -t {path}.",
                folder=folder,
                path=folder / DATA_RECORD,
            )
            return replace(tokenizer, warnings=(*tokenizer.warnings, warning)).encoding_as(tokenizer)
    return tokenizer


def _without_split(name: str) -> tuple[str, str | None]:
    """`qwen.tiktoken:qwen2` is a file and its split, unless a file has that very name."""
    place, _, split = name.rpartition(":")
    if os.path.exists(os.path.expanduser(name)) or not (place and split.isalnum()):
        return name, None
    if split.lower() not in SPLITS:
        raise TokuiError(tr("There is no split {split!r}. Choose from {names}.", split=split, names=", ".join(SPLITS)))
    return place, split.lower()


def is_hub_id(name: str) -> bool:
    path = Path(name)
    is_here = os.path.lexists(path) or any(reader.reads(path) for reader in READERS)
    return not is_here and re.fullmatch(r"\w[\w.-]*/\w[\w.-]*", name, re.ASCII) is not None


def open_tokenizer(name: str) -> Tokenizer:
    place, split = _without_split(name)
    path = Path(os.path.expanduser(place))
    recover_around(path)
    is_file = os.path.isfile(path) and (path.suffix or split or starts_as_gguf(path))
    if found := place and (path if is_file else tokenizer_in(path)):
        return _open_file(found, name, split) if is_file else _open_folder(found, name, split)
    if "/" not in name and (tokenizer := _open_named(name.lower(), name)):
        return tokenizer
    if is_hub_id(place):
        return _open_file(hub_tokenizer(place, MAIN_FILES, (*BESIDE, MODEL_CONFIG)), name, split)
    if place and os.path.isdir(path):
        problem = tr(
            "The folder {name} holds no tokenizer.json, vocab.json with merges.txt, tokenizer.model, vocab.txt, "
            "tekken.json or GGUF file.",
            name=place,
        )
        raise TokuiError(problem)
    advice = near_matches(place) or tr("Give a folder, a tokenizer.json, a name such as gpt2, or org/name.")
    raise TokuiError(sentences(tr("There is no tokenizer {name!r}.", name=place), advice))
