"""Each `--layout` writes the files that one kind of trainer reads."""

import os
import re
import shutil
import struct
from abc import ABC, abstractmethod
from collections.abc import Iterator
from importlib.util import find_spec
from itertools import pairwise
from pathlib import Path
from typing import Any

import numpy as np

from tokui.core.errors import TokuiError
from tokui.core.i18n import tr
from tokui.corpus.sources.filenames import suffixes_of
from tokui.corpus.splits import SPLIT_WORDS
from tokui.corpus.spool import Spool
from tokui.formats.prepared import (
    DTYPES,
    INDEX_CODES,
    INDEX_FILES,
    INDEX_MAGIC,
    SHARD_HEADER,
    SHARD_MAGIC,
    dtype_for,
    shards_in,
    table_name,
    tables_in,
)
from tokui.tasks.prepare.blocks import EncodedDocuments, Numbers
from tokui.tasks.prepare.options import SHARD_TOKENS, PrepareOptions

MOST_SHARDS = 999_999
LONGEST_DOCUMENT = 2**31 - 1
INDEX_BLOCK = 1 << 18  # Documents.
LARGE_BATCH = 1 << 24  # Tokens. No batch of llm.c or modded-nanogpt has more.
LONGEST_ROW, ROW_GROUP = 1 << 20, 1 << 20  # Tokens.
IGNORED = -100  # PyTorch's loss skips this label.
_SPLIT_NAME = re.compile(rf"(?:^|[-._ 0-9])(?:{'|'.join(sum(SPLIT_WORDS.values(), ()))})(?:[-._ 0-9]|$)")


class Layout(ABC):
    """A layout takes the documents of one side, train or val, in their final order."""

    def __init__(self, folder: Path, side: str, dtype: str, options: PrepareOptions) -> None:
        self._folder, self._side, self._dtype, self._options = folder, side, dtype, options
        self._width = np.dtype(DTYPES[dtype]).itemsize
        self.files: list[str] = []
        """The first file holds the first ids."""
        self.tokens = 0
        self.longest = self.continued = 0
        """A layout with rows counts the tokens of the longest, and the documents that go on in more than one."""

    @staticmethod
    def dtype_for(vocab_size: int) -> str:
        return dtype_for(vocab_size)

    @staticmethod
    def claims(folder: Path) -> list[str]:
        """Return the names that its trainer would take for data, beside `DATA_FILES`."""
        return []

    @staticmethod  # noqa: B027
    def check_folder(folder: Path, replaced: list[str]) -> None:
        """Refuse a folder from which the trainer could not read the data, before the slow work starts."""

    def _append(self, name: str, data: bytes) -> None:
        if name not in self.files[-1:]:
            self.files.append(name)
        with (self._folder / name).open("ab") as file:
            file.write(data)

    def add(self, documents: EncodedDocuments) -> None:
        self._append(f"{self._side}.bin", documents.ids)
        self.tokens += len(documents.ids) // self._width

    @abstractmethod
    def finish(self) -> None: ...


class NanoGptLayout(Layout):
    """nanoGPT reads bare ids."""

    def finish(self) -> None:
        self._append(f"{self._side}.bin", b"")


class MegatronLayout(Layout):
    """Megatron reads bare ids and an index, in which each document is a sequence. It cannot open an empty side."""

    def __init__(self, folder: Path, side: str, dtype: str, options: PrepareOptions) -> None:
        super().__init__(folder, side, dtype, options)
        self._lengths = Spool(hashed=False)
        self._last: int | None = None
        """The last document's length waits here, since the document may yet go on."""

    @staticmethod
    def dtype_for(vocab_size: int) -> str:
        return "uint16" if vocab_size < 65_500 else "int32"

    @staticmethod
    def claims(folder: Path) -> list[str]:
        return list(INDEX_FILES)

    def add(self, documents: EncodedDocuments) -> None:
        super().add(documents)
        lengths = documents.lengths.tolist()
        if self._last is not None and documents.goes_on and self._last + lengths[0] <= LONGEST_DOCUMENT:
            lengths[0] += self._last
        elif self._last is not None:
            lengths.insert(0, self._last)
        self._last = lengths.pop()
        self._lengths.append(np.array(lengths, "<i4").tobytes())

    def _blocks(self) -> Iterator[Numbers]:
        for start in range(0, self._lengths.size, 4 * INDEX_BLOCK):
            yield np.frombuffer(self._lengths.read(start, 4 * INDEX_BLOCK), "<i4").astype(np.int64)

    def finish(self) -> None:
        if self._last is None:
            return
        self._lengths.append(struct.pack("<i", self._last))
        self._lengths.finish()
        name, count = f"{self._side}.idx", self._lengths.size // 4
        self._append(name, INDEX_MAGIC + struct.pack("<BQQ", INDEX_CODES[self._dtype], count, count + 1))
        for lengths in self._blocks():
            self._append(name, lengths.astype("<i4").tobytes())
        before = 0
        for lengths in self._blocks():
            starts = before + np.cumsum(lengths) - lengths
            self._append(name, (starts * self._width).astype("<i8").tobytes())
            before += int(lengths.sum())
        for first in range(0, count + 1, INDEX_BLOCK):
            self._append(name, np.arange(first, min(first + INDEX_BLOCK, count + 1), dtype="<i8").tobytes())


class LlmCLayout(Layout):
    """llm.c reads shards with a header. As in its own data, val's are numbered from 0 and train's from 1."""

    @staticmethod
    def dtype_for(vocab_size: int) -> str:
        if dtype_for(vocab_size) != "uint16":
            message = tr(
                "--layout llmc holds at most 65,536 ids, and this tokenizer has {size:,}. "
                "Use another layout, or `tokui shrink`.",
                size=vocab_size,
            )
            raise TokuiError(message)
        return "uint16"

    @staticmethod
    def claims(folder: Path) -> list[str]:
        return shards_in(folder)

    @property
    def _shard_tokens(self) -> int:
        return self._options.shard_tokens or SHARD_TOKENS

    def add(self, documents: EncodedDocuments) -> None:
        ids = np.frombuffer(documents.ids, DTYPES[self._dtype])
        while len(ids):
            shard, filled = divmod(self.tokens, self._shard_tokens)
            if shard >= MOST_SHARDS:
                raise TokuiError(tr("That makes over {most:,} shards. Raise --shard-tokens.", most=MOST_SHARDS))
            name = f"{self._side}_{shard if self._side == 'val' else shard + 1:06}.bin"
            if not filled:
                self._append(name, bytes(SHARD_HEADER))
            taken, ids = np.split(ids, [self._shard_tokens - filled])
            self._append(name, taken.tobytes())
            self.tokens += len(taken)

    def _even_out_last_two(self) -> None:
        """llm.c stops at a shard that is shorter than a batch, so the one before gives a short one its end."""
        before, last = (self._folder / name for name in self.files[-2:])
        tail = last.read_bytes()[SHARD_HEADER:]
        moved = (self._shard_tokens - len(tail) // self._width) // 2 * self._width
        with before.open("r+b") as source, last.open("wb") as target:
            end = source.seek(-moved, os.SEEK_END)
            target.write(bytes(SHARD_HEADER))
            shutil.copyfileobj(source, target)
            target.write(tail)
            source.truncate(end)

    def finish(self) -> None:
        if len(self.files) > 1 and 0 < self.tokens % self._shard_tokens < min(self._shard_tokens // 2, LARGE_BATCH):
            self._even_out_last_two()
        for path in map(self._folder.joinpath, self.files):
            count = (path.stat().st_size - SHARD_HEADER) // self._width
            with path.open("r+b") as file:
                file.write(SHARD_MAGIC + struct.pack("<i", count))


class HuggingFaceLayout(Layout):
    """`datasets` reads Parquet with `input_ids` and `labels`. A document is a row, and a long text goes on in more."""

    def __init__(self, folder: Path, side: str, dtype: str, options: PrepareOptions) -> None:
        super().__init__(folder, "validation" if side == "val" else side, dtype, options)
        self._most = options.max_length or LONGEST_ROW
        self._rows: list[Numbers] = []
        self._open = np.empty(0, np.int32)
        """The end of the last document waits here, since the document may yet go on."""
        self._is_continued = False
        self._writer: Any = None
        self._waiting = self._in_file = 0

    @staticmethod
    def dtype_for(vocab_size: int) -> str:
        return "int32"

    @staticmethod
    def claims(folder: Path) -> list[str]:
        return tables_in(folder)

    @staticmethod
    def check_folder(folder: Path, replaced: list[str]) -> None:
        if find_spec("pyarrow") is None:
            raise TokuiError(tr("--layout huggingface needs: pip install pyarrow"))
        for path in sorted(folder.glob("[!.]*")):
            is_data = path.is_dir() or path.suffix == ".txt" or suffixes_of(path.name).known
            if is_data and path.name not in replaced and _SPLIT_NAME.search(path.name):
                message = tr("load_dataset would take {path} for a part of the data. Choose another folder.", path=path)
                raise TokuiError(message)

    def _add_row(self, row: Any) -> None:
        if len(row) > 1:  # A model learns nothing from one token.
            self._rows.append(row)
            self._waiting += len(row)
            self.tokens += len(row)
            self.longest = max(self.longest, len(row))
        if self._waiting >= ROW_GROUP:
            self._write_rows()

    def _extend(self, ids: Any) -> None:
        """The last row of a text has at least two tokens, so that its end is learned."""
        rest = np.concatenate([self._open, ids]) if len(self._open) else ids
        while len(rest) > self._most + 1:
            self._add_row(rest[: self._most])
            rest, self._is_continued = rest[self._most :], True
        self._open = rest

    def _close_document(self) -> None:
        is_over = len(self._open) > self._most
        for row in np.split(self._open, [-2]) if is_over else [self._open]:
            self._add_row(row)
        self.continued += self._is_continued or is_over
        self._open, self._is_continued = self._open[:0], False

    def _write_rows(self) -> None:
        import pyarrow
        from pyarrow import parquet

        marked, offsets = np.concatenate(self._rows), np.cumsum([0, *map(len, self._rows)], dtype=np.int32)
        columns = {"input_ids": np.where(marked < 0, ~marked, marked), "labels": np.where(marked < 0, IGNORED, marked)}
        table = pyarrow.table({name: pyarrow.ListArray.from_arrays(offsets, own) for name, own in columns.items()})
        if self._writer is None:
            self.files.append(table_name(self._side, len(self.files)))
            self._writer = parquet.ParquetWriter(self._folder / self.files[-1], table.schema)
        self._writer.write_table(table)
        self._rows, self._waiting, self._in_file = [], 0, self._in_file + self._waiting
        if self._in_file >= SHARD_TOKENS:
            self._close_file()

    def _close_file(self) -> None:
        if self._writer:
            self._writer.close()
        self._writer, self._in_file = None, 0

    def add(self, documents: EncodedDocuments) -> None:
        ids = np.frombuffer(documents.ids, DTYPES[self._dtype])
        for number, (start, end) in enumerate(pairwise([0, *np.cumsum(documents.lengths).tolist()])):
            if number or not documents.goes_on:
                self._close_document()
            self._extend(ids[start:end])

    def finish(self) -> None:
        self._close_document()
        if self._rows:
            self._write_rows()
        self._close_file()


LAYOUTS: dict[str, type[Layout]] = {
    "nanogpt": NanoGptLayout,
    "megatron": MegatronLayout,
    "llmc": LlmCLayout,
    "huggingface": HuggingFaceLayout,
}
