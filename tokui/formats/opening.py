"""Open the tokenizer that `-t` names. Each kind's library is imported only when it is needed."""

import os
import re
from pathlib import Path

from tokui.core.errors import TokuiError
from tokui.core.filenames import DATA_RECORD
from tokui.core.messages import tr, translatable
from tokui.formats.fetching import hub_tokenizer, near_matches, tiktoken_encoding
from tokui.formats.huggingface import BESIDE
from tokui.formats.prepared import read_record
from tokui.formats.ranks import from_encoding
from tokui.formats.registry import READERS
from tokui.tokenizer.value import Tokenizer

TOKENIZER_HELP = translatable(
    "An exported folder, a tokenizer.json, a tiktoken name such as gpt-4o, or a Hub id (org/name)."
)
_MAIN_FILES = tuple(reader.main_file for reader in READERS)


def tokenizer_in(folder: Path, names: tuple[str, ...] = (DATA_RECORD, *_MAIN_FILES)) -> Path | None:
    return next((folder / name for name in names if os.path.isfile(folder / name)), None)


def _open_prepared(folder: Path, name: str) -> Tokenizer:
    record = read_record(folder)
    if record and record.characters:
        from tokui.tokenizer.building import character_tokenizer

        return character_tokenizer(name, record.characters)
    if record and record.encoding and (tokenizer := _open_named(record.encoding, name)):
        return tokenizer
    if path := tokenizer_in(folder, _MAIN_FILES):
        return _open_file(path, name)
    raise TokuiError(tr("The tokenizer that prepared {name} is no longer in that folder.", name=name))


def _open_named(encoding_name: str, name: str) -> Tokenizer | None:
    encoding = tiktoken_encoding(encoding_name)
    return from_encoding(encoding, name, tiktoken_name=encoding.name) if encoding else None


def _open_file(path: Path, name: str) -> Tokenizer:
    if path.name == DATA_RECORD:
        return _open_prepared(path.parent, name)
    return next((reader for reader in READERS if reader.reads(path)), READERS[0]).read(path, name)


def open_tokenizer(name: str) -> Tokenizer:
    path = Path(os.path.expanduser(name))
    if found := name and (path if os.path.isfile(path) and path.suffix else tokenizer_in(path)):
        return _open_file(found, name)
    if "/" not in name and (tokenizer := _open_named(name.lower(), name)):
        return tokenizer
    if re.fullmatch(r"\w[\w.-]*/\w[\w.-]*", name, re.ASCII) and not any(reader.reads(path) for reader in READERS):
        return _open_file(hub_tokenizer(name, BESIDE), name)
    if name and os.path.isdir(path):
        problem = tr("The folder {name} holds no tokenizer.json.", name=name)
    else:
        problem = tr("There is no tokenizer {name!r}.", name=name)
    advice = near_matches(name) or tr("Give a folder, a tokenizer.json, a name such as gpt2, or org/name.")
    raise TokuiError(f"{problem} {advice}")
