"""A source is what the pager reads one file from: plain text, records, or prepared ids.

UTF-8 on a disk is read where it lies. Anything else is copied, as UTF-8, to a scratch file that is shown as it grows.
"""

import pickle
import struct
import tempfile
import weakref
from abc import ABC, abstractmethod
from array import array
from bisect import bisect_left, bisect_right
from collections.abc import Callable, Sequence
from contextlib import suppress
from functools import lru_cache
from itertools import accumulate
from pathlib import Path
from threading import Event, Lock
from typing import IO, Any

from tokui.core.errors import TokuiError
from tokui.core.i18n import tr
from tokui.core.paths import cache_folder
from tokui.core.progress import Monitor, Stage
from tokui.corpus.documents import Document, utf8
from tokui.corpus.examples import example_of
from tokui.formats.prepared import IdFile
from tokui.tasks.prepare.layouts import IGNORED
from tokui.tasks.view.texts import ChatText, IdText, PlainText, Text
from tokui.tokenizer.chat_template.preview import preview_chat
from tokui.tokenizer.tokenizer import Tokenizer

BLOCK = 1 << 18  # The lines before each block of this many bytes are remembered.
NEAR = 32  # Lines are counted at once if no more blocks than this are left to count.
_BOUNDS = struct.Struct("<2q")


class Bytes:
    """Any thread may read these bytes of a file, while one adds to them."""

    def __init__(self, file: IO[bytes], start: int = 0, size: int = 0) -> None:
        self._file, self._start, self.size = file, start, size
        self._lock = Lock()
        weakref.finalize(self, file.close)

    @classmethod
    def scratch(cls) -> "Bytes":
        """The file has no name, so the system removes it. It lies in the cache, since the temp folder may be memory."""
        try:
            return cls(tempfile.TemporaryFile(dir=cache_folder()))
        except OSError:  # A container may have no home to write in.
            return cls(tempfile.TemporaryFile())

    def read(self, start: int, end: int) -> bytes:
        with self._lock:
            self._file.seek(self._start + start)
            return self._file.read(max(0, min(end, self.size) - start))

    def append(self, data: bytes) -> None:
        with self._lock:
            self._file.seek(self._start + self.size)
            self._file.write(data)
            self.size += len(data)


class Source(ABC):
    has_records = False
    has_only_ids = False
    own_tokenizer: Tokenizer | None = None
    """Prepared data may say what made it."""
    encoding = ""
    """This is set if the text was not in UTF-8."""
    problem: Exception | None = None
    """This ended the reading early."""
    warnings: Sequence[str] = ()
    """Once it is complete, these say what the reading left out."""

    def __init__(self, *, is_complete: bool = True) -> None:
        self.is_streamed = not is_complete
        self.complete, self.wants_all = Event(), Event()
        if is_complete:
            self.complete.set()

    @property
    def records(self) -> int:
        return 1

    @property
    @abstractmethod
    def size(self) -> int:
        """This grows until the source is complete."""

    @abstractmethod
    def text(self, record: int, tokenizer: Tokenizer) -> Text: ...

    def finish(self, monitor: Monitor, is_enough: Callable[[], bool] = lambda: False) -> None:
        """Wait until all has been read, or enough."""
        while not (self.complete.is_set() or is_enough()):
            self.wants_all.set()
            self.complete.wait(0.05)
            monitor.report(Stage.READING)


class TextSource(Source):
    def __init__(self, data: Bytes, *, is_complete: bool = True) -> None:
        super().__init__(is_complete=is_complete)
        self.data = data
        self._lines_before = array("q", [0])
        self._counting = Lock()

    @property
    def size(self) -> int:
        return self.data.size

    def text(self, record: int, tokenizer: Tokenizer) -> Text:
        return PlainText(record, self.size, tokenizer, self.data.read)

    def _count_block(self) -> bool:
        """Count the lines of one more block, if a whole one is left."""
        with self._counting:
            start = (len(self._lines_before) - 1) * BLOCK
            if start + BLOCK > self.size:
                return False
            self._lines_before.append(self._lines_before[-1] + self.data.read(start, start + BLOCK).count(b"\n"))
            return True

    def count_lines(self, monitor: Monitor) -> None:
        while self._count_block():
            monitor.check()

    def lines_before(self, offset: int) -> int | None:
        """Far into the text, this is not known until `count_lines` has come there."""
        block = offset // BLOCK
        if block - len(self._lines_before) > NEAR:
            return None
        while block >= len(self._lines_before):
            self._count_block()
        return self._lines_before[block] + self.data.read(block * BLOCK, offset).count(b"\n")

    def line_start(self, line: int, monitor: Monitor) -> int:
        """Lines count from 0. One that is past the end starts at the end."""
        while self._lines_before[-1] < line and self._count_block():
            monitor.report(Stage.READING, len(self._lines_before) * BLOCK, self.size)
        block = max(0, bisect_left(self._lines_before, line) - 1)
        data = self.data.read(block * BLOCK, (block + 1) * BLOCK)
        *passed, rest = data.split(b"\n", line - self._lines_before[block])
        is_there = len(passed) == line - self._lines_before[block]
        return block * BLOCK + len(data) - len(rest) if is_there else self.size


class RecordSource(Source):
    """Even the list of where the records lie is on disk, so that memory does not grow with them."""

    has_records = True

    def __init__(self, field: str | None = None) -> None:
        super().__init__(is_complete=False)
        self._field = field
        self._records, self._bounds = Bytes.scratch(), Bytes.scratch()

    @property
    def records(self) -> int:
        return self._bounds.size // _BOUNDS.size

    @property
    def size(self) -> int:
        return self._records.size

    def add(self, document: Document) -> None:
        start = self.size
        self._records.append(pickle.dumps(document))
        self._bounds.append(_BOUNDS.pack(start, self.size))

    def text(self, record: int, tokenizer: Tokenizer) -> Text:
        bounds = _BOUNDS.unpack(self._bounds.read(record * _BOUNDS.size, (record + 1) * _BOUNDS.size))
        document = pickle.loads(self._records.read(*bounds))
        data, chats = utf8(document.text), example_of(document, self._field).chats
        if chats and tokenizer.chat_template:
            with suppress(TokuiError):  # A chat that the template refuses is shown as text, and its heading says so.
                return ChatText(record, tokenizer, [preview_chat(tokenizer, chat) for chat in chats])
        text = PlainText(record, len(data), tokenizer, lambda start, end: data[start:end])
        text.is_bare_chat = bool(chats)
        return text


class IdSource(Source):
    has_only_ids = True

    def __init__(self, file: IdFile) -> None:
        super().__init__()
        self._file = file

    @property
    def size(self) -> int:
        return self._file.tokens

    def text(self, record: int, tokenizer: Tokenizer) -> Text:
        return IdText(record, self.size, tokenizer, lambda start, end: self._file.read(start, max(0, end - start)))


class RowSource(Source):
    """Each row of a prepared Parquet file is a record."""

    has_records = has_only_ids = True

    def __init__(self, path: Path) -> None:
        from pyarrow import parquet

        super().__init__()
        self._file, self._lock = parquet.ParquetFile(path), Lock()
        if "labels" not in self._file.schema_arrow.names:
            raise TokuiError(tr("{path} has no column of labels.", path=path))
        groups = map(self._file.metadata.row_group, range(self._file.num_row_groups))
        self._first_rows = list(accumulate((group.num_rows for group in groups), initial=0))
        self._group = lru_cache(2)(self._read_group)

    @property
    def records(self) -> int:
        return self._first_rows[-1]

    @property
    def size(self) -> int:
        return self.records

    def _read_group(self, group: int) -> Any:
        with self._lock:
            return self._file.read_row_group(group, ["input_ids", "labels"])

    def text(self, record: int, tokenizer: Tokenizer) -> Text:
        group = bisect_right(self._first_rows, record) - 1
        ids, labels = (column[record - self._first_rows[group]].as_py() for column in self._group(group).columns)
        masked = [label == IGNORED for label in labels]
        return IdText(record, len(ids), tokenizer, lambda start, end: ids[start:end], masked)
