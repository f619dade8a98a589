"""Open the tokenizer that `-t` names. Each kind's library is imported only when it is needed."""

import os
import re
from pathlib import Path

from tokui.encoders.base import Encoder
from tokui.errors import TokuiError
from tokui.formats.fetching import hub_tokenizer, near_matches, tiktoken_encoding

TOKENIZER_HELP = "An exported folder, a tokenizer.json, a tiktoken name such as gpt-4o, or a Hub id (org/name)."
_HELD = ("tokenizer.json",)


def tokenizer_in(folder: Path) -> Path | None:
    return next((folder / name for name in _HELD if os.path.isfile(folder / name)), None)


def _open_file(path: Path, name: str) -> Encoder:
    from tokui.encoders.huggingface import HuggingFaceEncoder

    return HuggingFaceEncoder.open(path, name)


def open_tokenizer(name: str) -> Encoder:
    path = Path(os.path.expanduser(name))
    if found := name and (path if os.path.isfile(path) and path.suffix else tokenizer_in(path)):
        return _open_file(found, name)
    if "/" not in name and (encoding := tiktoken_encoding(name.lower())):
        from tokui.encoders.ranks import TiktokenEncoder

        return TiktokenEncoder(name, encoding)
    if re.fullmatch(r"\w[\w.-]*/\w[\w.-]*", name, re.ASCII) and path.suffix not in (".json", ".tiktoken"):
        from tokui.encoders.huggingface import BESIDE

        return _open_file(hub_tokenizer(name, BESIDE), name)
    where = (
        f"The folder {name} holds no tokenizer.json."
        if name and os.path.isdir(path)
        else f"There is no tokenizer {name!r}."
    )
    raise TokuiError(
        where + (near_matches(name) or " Give a folder, a tokenizer.json, a name such as gpt2, or org/name.")
    )
