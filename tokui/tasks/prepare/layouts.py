"""A writer for each trainer's files. It takes the documents of one side, train or val, in their final order."""

import struct
from abc import ABC, abstractmethod
from collections.abc import Iterator
from pathlib import Path
from typing import ClassVar

import numpy as np

from tokui.core.errors import TokuiError
from tokui.core.filenames import INDEX_FILES, shards_in
from tokui.core.messages import tr
from tokui.corpus.spool import Spool
from tokui.formats.prepared import DTYPES, INDEX_CODES, INDEX_MAGIC, SHARD_HEADER, SHARD_MAGIC, dtype_for
from tokui.tasks.prepare.options import SHARD_TOKENS, PrepareOptions
from tokui.tasks.prepare.pool import Documents, Numbers

MOST_SHARDS = 999_999
LONGEST_DOCUMENT = 2**31 - 1
INDEX_BLOCK = 1 << 18  # Documents.


class Layout(ABC):
    keeps_documents: ClassVar = False

    def __init__(self, folder: Path, side: str, dtype: str, options: PrepareOptions) -> None:
        self._folder, self._side, self._dtype, self._options = folder, side, dtype, options
        self._width = np.dtype(DTYPES[dtype]).itemsize
        self.files: list[str] = []
        """The first holds the first ids."""
        self.tokens = 0

    @staticmethod
    def dtype_for(vocab_size: int) -> str:
        return dtype_for(vocab_size)

    @staticmethod
    def claims(folder: Path) -> list[str]:
        """The names that its trainer would take for data, beside `DATA_FILES`."""
        return []

    def _append(self, name: str, data: bytes) -> None:
        if name not in self.files[-1:]:
            self.files.append(name)
        with (self._folder / name).open("ab") as file:
            file.write(data)

    def add(self, documents: Documents) -> None:
        self._append(f"{self._side}.bin", documents.ids)
        self.tokens += len(documents.ids) // self._width

    @abstractmethod
    def finish(self) -> None: ...


class NanoGpt(Layout):
    """Bare ids."""

    def finish(self) -> None:
        self._append(f"{self._side}.bin", b"")


class Megatron(Layout):
    """Bare ids and an index, in which each document is one sequence. Its reader cannot open an empty side."""

    keeps_documents: ClassVar = True

    def __init__(self, folder: Path, side: str, dtype: str, options: PrepareOptions) -> None:
        super().__init__(folder, side, dtype, options)
        self._lengths = Spool(hashed=False)
        self._last: int | None = None
        """The length of the document that may yet go on."""

    @staticmethod
    def dtype_for(vocab_size: int) -> str:
        return "uint16" if vocab_size < 65_500 else "int32"

    @staticmethod
    def claims(folder: Path) -> list[str]:
        return list(INDEX_FILES)

    def add(self, documents: Documents) -> None:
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


class LlmC(Layout):
    """Shards with a header. As in llm.c's own data, val's are numbered from 0 and train's from 1."""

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

    def add(self, documents: Documents) -> None:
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

    def finish(self) -> None:
        for shard, name in enumerate(self.files):
            count = min(self._shard_tokens, self.tokens - shard * self._shard_tokens)
            with (self._folder / name).open("r+b") as file:
                file.write(SHARD_MAGIC + struct.pack("<i", count))


LAYOUTS: dict[str, type[Layout]] = {"nanogpt": NanoGpt, "megatron": Megatron, "llmc": LlmC}
