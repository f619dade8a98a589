"""Open the tokenizer that `-t` names. Each kind's library is imported only when it is needed."""

import os
import re
from pathlib import Path

from tokui.core.errors import TokuiError
from tokui.core.filenames import DATA_RECORD, RANKS
from tokui.formats.fetching import hub_tokenizer, near_matches, tiktoken_encoding
from tokui.tokenizer.value import Tokenizer

TOKENIZER_HELP = "An exported folder, a tokenizer.json, a tiktoken name such as gpt-4o, or a Hub id (org/name)."
_HELD = (DATA_RECORD, "tokenizer.json", RANKS)


def tokenizer_in(folder: Path, names: tuple[str, ...] = _HELD) -> Path | None:
    return next((folder / name for name in names if os.path.isfile(folder / name)), None)


def _open_prepared(folder: Path, name: str) -> Tokenizer:
    from tokui.formats.prepared import read_record

    record = read_record(folder)
    if record and record.characters:
        from tokui.tokenizer.encoders.characters import CharacterEncoder

        return CharacterEncoder(name, record.characters)
    if record and record.encoding and (encoder := _open_named(record.encoding, name)):
        return encoder
    if path := tokenizer_in(folder, _HELD[1:]):
        return _open_file(path, name)
    raise TokuiError(f"The tokenizer that prepared {name} is no longer in that folder.")


def _open_named(encoding_name: str, name: str) -> Tokenizer | None:
    from tokui.tokenizer.encoders.ranks import TiktokenEncoder

    encoding = tiktoken_encoding(encoding_name)
    return TiktokenEncoder(name, encoding) if encoding else None


def _open_file(path: Path, name: str) -> Tokenizer:
    if path.name == DATA_RECORD:
        return _open_prepared(path.parent, name)
    if path.suffix == ".tiktoken":
        from tokui.formats.ranks import open_ranks

        return open_ranks(path, name)
    from tokui.tokenizer.encoders.huggingface import HuggingFaceEncoder

    return HuggingFaceEncoder.open(path, name)


def open_tokenizer(name: str) -> Tokenizer:
    path = Path(os.path.expanduser(name))
    if found := name and (path if os.path.isfile(path) and path.suffix else tokenizer_in(path)):
        return _open_file(found, name)
    if "/" not in name and (encoder := _open_named(name.lower(), name)):
        return encoder
    if re.fullmatch(r"\w[\w.-]*/\w[\w.-]*", name, re.ASCII) and path.suffix not in (".json", ".tiktoken"):
        from tokui.tokenizer.encoders.huggingface import BESIDE

        return _open_file(hub_tokenizer(name, BESIDE), name)
    where = (
        f"The folder {name} holds no tokenizer.json."
        if name and os.path.isdir(path)
        else f"There is no tokenizer {name!r}."
    )
    raise TokuiError(
        where + (near_matches(name) or " Give a folder, a tokenizer.json, a name such as gpt2, or org/name.")
    )
