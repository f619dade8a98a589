"""The files of prepared data: their names, the tokui-data.json that says how they were made, and how to read them."""

import json
import re
import struct
from collections.abc import Mapping
from pathlib import Path
from types import MappingProxyType
from typing import NamedTuple

from tokui.core.errors import TokuiError
from tokui.core.i18n import tr
from tokui.core.signature import DATA_RECORD

TRAIN_FILE = "train.bin"
DATA_FILES = (TRAIN_FILE, "val.bin", "meta.pkl", DATA_RECORD)
INDEX_FILES = ("train.idx", "val.idx")
DATA_TOKENIZER = "tokui-data.tokenizer.json"
"""The data's tokenizer gets this name where another tokenizer has the usual ones."""
_SHARD = re.compile(r"(train|val)_\d{6}\.bin")
_TABLE = re.compile(r"(train|validation)-\d{5,}\.tokens\.parquet")

FORMAT = 3
"""Format 2 adds `layout` and `files`, and 3 Parquet and `DATA_TOKENIZER`. Data gets the lowest that holds it."""
DTYPES = {"uint16": "<u2", "uint32": "<u4", "int32": "<i4"}
_STRUCT_CODES = {"uint16": "H", "uint32": "I", "int32": "i"}
INDEX_MAGIC, INDEX_CODES = b"MMIDIDX\0\0" + struct.pack("<Q", 1), {"uint16": 8, "int32": 4}
SHARD_MAGIC, SHARD_HEADER = struct.pack("<2i", 20240520, 1), 1024


def is_data_name(name: str) -> bool:
    return name in (*DATA_FILES, *INDEX_FILES, DATA_TOKENIZER) or bool(_SHARD.fullmatch(name) or _TABLE.fullmatch(name))


def shards_in(folder: Path) -> list[str]:
    return sorted(path.name for path in folder.glob("*.bin") if _SHARD.fullmatch(path.name))


def table_name(split: str, number: int) -> str:
    return f"{split}-{number:05}.tokens.parquet"


def tables_in(folder: Path) -> list[str]:
    return sorted(path.name for path in folder.glob("*.parquet") if _TABLE.fullmatch(path.name))


class DataRecord(NamedTuple):
    tokenizer: str
    """This is the name that `-t` gave."""
    vocab_size: int
    dtype: str
    train_tokens: int
    val_tokens: int
    encoding: str | None = None
    """This is set for one of tiktoken's own encodings."""
    characters: str | None = None
    """This is set for `char`. If neither is set, the tokenizer's files are in the folder."""
    layout: str = "nanogpt"
    files: tuple[str, ...] = ()
    tokenizer_files: Mapping[str, str] = MappingProxyType({})
    """`prepare` lists the files that it copied in, with their fingerprints, so that a later one may replace them."""

    @property
    def has_own_tokenizer(self) -> bool:
        """Tell whether the ids are those of another tokenizer than the one that the folder's usual files hold."""
        return bool(self.characters or self.encoding or DATA_TOKENIZER in self.tokenizer_files)


_FIELDS = {1: DataRecord._fields[:-3], 2: DataRecord._fields[:-1], 3: DataRecord._fields[:-1]}
"""A record of each format must have these fields."""


def dtype_for(vocab_size: int) -> str:
    return "uint16" if vocab_size <= 1 << 16 else "uint32"


def write_record(folder: Path, record: DataRecord) -> None:
    if record.layout == "huggingface" or DATA_TOKENIZER in record.tokenizer_files:
        version = FORMAT
    else:
        version = 1 if record.layout == "nanogpt" else 2
    contents = {"format": version, **{name: getattr(record, name) for name in _FIELDS[version]}}
    if record.tokenizer_files:
        contents["tokenizer_files"] = dict(record.tokenizer_files)
    (folder / DATA_RECORD).write_text(json.dumps(contents, indent=2) + "\n", newline="\n")


def read_record(folder: Path) -> DataRecord | None:
    if not (path := folder / DATA_RECORD).is_file():
        return None
    try:
        contents = json.loads(path.read_bytes())
        if contents["format"] > FORMAT:
            raise TokuiError(tr("{path} comes from a later tokui. Upgrade tokui to open it.", path=path))
        record = DataRecord(**{name: contents[name] for name in _FIELDS[contents["format"]]})
        record = record._replace(tokenizer_files=dict(contents.get("tokenizer_files", {})))
        texts = record.encoding, record.characters
        if record.dtype not in DTYPES or not all(isinstance(text, str | None) for text in texts):
            raise ValueError(tr("a value is of the wrong kind"))
    except (ValueError, KeyError, TypeError, RecursionError) as error:
        raise TokuiError(tr("{path} is damaged: {error}.", path=path, error=repr(error))) from None
    return record


class IdFile(NamedTuple):
    """A .bin file of any layout."""

    path: Path
    dtype: str
    header: int
    tokens: int

    def read(self, start: int, count: int) -> list[int]:
        code = _STRUCT_CODES[self.dtype]
        width = struct.calcsize("<" + code)
        with self.path.open("rb") as file:
            file.seek(self.header + start * width)
            data = file.read(count * width)
        return list(struct.unpack(f"<{len(data) // width}{code}", data))


class IdTable:
    """The `input_ids` of a Parquet file, end to end."""

    def __init__(self, path: Path) -> None:
        try:
            from pyarrow import ArrowException, parquet
        except ImportError:
            raise TokuiError(tr("{name} is Parquet, which needs: pip install pyarrow", name=path)) from None
        try:
            self._file = parquet.ParquetFile(path)
        except ArrowException as error:
            raise TokuiError(tr("{path} is damaged: {error}.", path=path, error=error)) from None
        if self._file.schema_arrow.names[:1] != ["input_ids"]:
            raise TokuiError(tr("The first column of {path} is not input_ids.", path=path))
        groups = map(self._file.metadata.row_group, range(self._file.num_row_groups))
        self._sizes = [group.column(0).num_values for group in groups]
        self.tokens = sum(self._sizes)

    def read(self, start: int, count: int) -> list[int]:
        ids: list[int] = []
        for group, size in enumerate(self._sizes):
            if start < size and len(ids) < count:
                column = self._file.read_row_group(group, ["input_ids"]).column(0).combine_chunks()
                ids += column.flatten()[start : start + count - len(ids)].to_pylist()
            start = max(0, start - size)
        return ids


def _start_of(path: Path) -> bytes:
    with path.open("rb") as file:
        return file.read(32)


def _indexed_dtype(index: Path) -> str | None:
    start = _start_of(index) if index.is_file() else b""
    return next((dtype for dtype, code in INDEX_CODES.items() if start.startswith(INDEX_MAGIC + bytes([code]))), None)


def open_ids(path: Path, record: DataRecord | None, vocab_size: int) -> IdFile | IdTable:
    """A shard tells its own layout, and so does a file with an index, even away from their record."""
    start, size = _start_of(path), path.stat().st_size
    if path.suffix == ".parquet":
        return IdTable(path)
    if start.startswith(INDEX_MAGIC):
        raise TokuiError(tr("{path} is an index. The ids are in {ids}.", path=path, ids=path.with_suffix(".bin")))
    if start.startswith(SHARD_MAGIC) or (record and record.layout == "llmc" and path.name in record.files):
        tokens = int.from_bytes(start[len(SHARD_MAGIC) :][:4], "little")
        if not start.startswith(SHARD_MAGIC) or size != SHARD_HEADER + 2 * tokens:
            raise TokuiError(tr("{path} does not match its header. It may be cut short.", path=path))
        return IdFile(path, "uint16", SHARD_HEADER, tokens)
    dtype = record.dtype if record else _indexed_dtype(path.with_suffix(".idx")) or dtype_for(vocab_size)
    width = struct.calcsize("<" + _STRUCT_CODES[dtype])
    if size % width:
        raise TokuiError(
            tr("{path} is not a whole number of {bits}-bit ids. It may be cut short.", path=path, bits=8 * width)
        )
    return IdFile(path, dtype, 0, size // width)
