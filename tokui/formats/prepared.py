"""tokui-data.json, which says how the .bin files beside it were made, and how to read them back."""

import json
from pathlib import Path
from typing import NamedTuple

from tokui.core.errors import TokuiError
from tokui.core.filenames import DATA_RECORD
from tokui.core.messages import tr

FORMAT = 1
DTYPES = {"uint16": "<u2", "uint32": "<u4"}


class DataRecord(NamedTuple):
    tokenizer: str
    """The name that it was given by."""
    vocab_size: int
    dtype: str
    train_tokens: int
    val_tokens: int
    encoding: str | None = None
    """For one of tiktoken's own."""
    characters: str | None = None
    """For `char`. With neither, the tokenizer's files are in the folder."""


def dtype_for(vocab_size: int) -> str:
    return "uint16" if vocab_size <= 1 << 16 else "uint32"


def write_record(folder: Path, record: DataRecord) -> None:
    (folder / DATA_RECORD).write_text(json.dumps({"format": FORMAT, **record._asdict()}, indent=2) + "\n", newline="\n")


def read_record(folder: Path) -> DataRecord | None:
    if not (path := folder / DATA_RECORD).is_file():
        return None
    try:
        contents = json.loads(path.read_bytes())
        if contents["format"] > FORMAT:
            raise TokuiError(tr("{path} comes from a later tokui. Upgrade tokui to open it.", path=path))
        record = DataRecord(**{name: contents[name] for name in DataRecord._fields})
        if record.dtype not in DTYPES or not all(isinstance(text, str | None) for text in record[-2:]):
            raise ValueError(tr("a value is of the wrong kind"))
    except (ValueError, KeyError, TypeError, RecursionError) as error:
        raise TokuiError(tr("{path} is damaged: {error}.", path=path, error=repr(error))) from None
    return record
