"""A spool holds a corpus in one temporary file, so that pipes and compressed files are read only once."""

import hashlib
import math
import os
import tempfile
import weakref
from array import array
from bisect import bisect_right
from collections.abc import Callable, Iterator
from concurrent.futures import Future
from contextlib import suppress
from threading import Lock
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from tokui.core.errors import TokuiError, reason_of
from tokui.core.i18n import tr
from tokui.core.parallel import meanwhile
from tokui.core.paths import cache_folder
from tokui.core.progress import Monitor

END = b"\xff"  # This byte follows each document. No UTF-8 text holds it.
_USUAL_DOCUMENT = 1 << 14  # Bytes.


class _Location(NamedTuple):
    path: str
    inode: int
    """This tells the file from another that has taken its path."""


class SpoolShard(NamedTuple):
    """Any process on this machine can read this range of a spool's bytes, while the spool lives."""

    start: int
    end: int
    place: _Location | bytes
    """On a system where the spool has no path, the shard carries the bytes themselves."""

    @property
    def size(self) -> int:
        return self.end - self.start

    def read(self) -> bytes:
        if isinstance(self.place, bytes):
            return self.place
        with suppress(FileNotFoundError):
            if os.stat(self.place.path).st_ino == self.place.inode:
                with open(self.place.path, "rb") as file:
                    file.seek(self.start)
                    return file.read(self.size)
        raise TokuiError(tr("A worker cannot reach the working copy of the corpus."))


def _location_of(descriptor: int) -> _Location | None:
    """Linux gives even a file without a name a path, for as long as it is open."""
    path = f"/proc/{os.getpid()}/fd/{descriptor}"
    with suppress(OSError):
        if os.path.samestat(os.stat(path), own := os.fstat(descriptor)):
            open(path, "rb").close()  # Some file systems cannot open such a file again.
            return _Location(path, own.st_ino)
    return None


class Spool:
    """The file has no name in its folder, so the system removes it however the process ends."""

    def __init__(self, hashed: bool = True) -> None:
        try:
            self._folder = str(cache_folder())  # The temp folder may be memory.
            self._file = tempfile.TemporaryFile(dir=self._folder)  # noqa: SIM115
        except OSError:  # A container may have no home to write in.
            self._folder = tempfile.gettempdir()
            self._file = tempfile.TemporaryFile()  # noqa: SIM115
        weakref.finalize(self, self._file.raw.close)
        self._location = _location_of(self._file.fileno())
        self._lock = Lock()
        self._hash, self._hashed = hashlib.sha256(), hashed
        self._hashing: Future[None] | None = None
        self._unwritten: list[bytes] = []
        self.size = self._written = 0
        self._file_bounds = array("q")  # Each file of plain text adds its start and its last END.

    def append(self, documents: bytes) -> None:
        self._unwritten.append(documents)
        self.size += len(documents)
        if self.size - self._written > 1 << 20:
            self._write()

    def mark_as_file(self, start: int, goes_on: bool) -> None:
        """The documents from `start` on are the lines of one file, or more lines of the last one."""
        if goes_on:
            self._file_bounds[-1] = self.size - 1
        else:
            self._file_bounds.extend((start, self.size - 1))

    @property
    def has_only_files(self) -> bool:
        """Tell whether all its documents are the lines of plain files."""
        return sum(self._file_bounds[1::2]) - sum(self._file_bounds[::2]) + len(self._file_bounds) // 2 == self.size

    def finish(self) -> None:
        """Call this before reading what was appended."""
        self._write()
        self._wait_for_hash()

    def _wait_for_hash(self) -> None:
        if self._hashing:
            self._hashing.result()
            self._hashing = None

    def _write(self) -> None:
        block = b"".join(self._unwritten)
        self._unwritten, self._written = [], self.size
        if self._hashed:
            self._wait_for_hash()
            self._hashing = meanwhile(self._hash.update, block)
        try:
            self._file.seek(0, os.SEEK_END)
            self._file.write(block)
            self._file.flush()
        except OSError as error:
            message = tr(
                "Cannot keep a copy of the corpus in {folder}: {reason}. Free room, or use --sample.",
                folder=self._folder,
                reason=reason_of(error),
            )
            raise TokuiError(message) from None

    @property
    def sha256(self) -> str:
        return self._hash.hexdigest()

    def read(self, start: int, length: int) -> bytes:
        with self._lock:
            self._file.seek(start)
            return self._file.read(length)

    def shard(self, start: int, end: int) -> SpoolShard:
        return SpoolShard(start, end, self._location or self.read(start, end - start))

    def _last_end(self, start: int, end: int) -> int | None:
        """Return the place after the last END in a range."""
        for first in (max(start, end - _USUAL_DOCUMENT), start):
            if (found := self.read(first, end - first).rfind(END)) >= 0:
                return first + found + 1
        return None

    def shards(self, size: int, start: int = 0, end: int | None = None) -> Iterator[SpoolShard]:
        """Cut the spool into runs of whole documents, of about `size` bytes each."""
        end = self.size if end is None else end
        for block in range(start, end, size):
            if cut := self._last_end(block, min(block + size, end)):
                yield self.shard(start, cut)
                start = cut

    def chunks(self, size: int) -> Iterator[bytes]:
        for shard in self.shards(size):
            yield shard.read()

    def _texts(self, start: int, length: int, joins_lines: bool) -> Iterator[bytes]:
        lines: list[bytes] = []
        for document in self.read(start, length).split(END):
            lines.append(document)
            start += len(document)
            is_inside_a_file = bisect_right(self._file_bounds, start) % 2 == 1
            if not (joins_lines and is_inside_a_file):
                yield b"".join(lines)
                lines = []
            start += len(END)
        yield b"".join(lines)

    def excerpts(
        self, count: int, size: int, start: int = 0, end: int | None = None, *, joins_lines: bool = False
    ) -> list[str]:
        """Return documents and parts of documents, from `count` evenly spaced stretches of `size` bytes."""
        end = self.size if end is None else end
        if end - start <= count * size:
            count, size = 1, end - start
        places = range(start, end, max(size, math.ceil((end - start) / count)))
        parts = (part for place in places for part in self._texts(place, min(size, end - place), joins_lines))
        return [text for part in parts if (text := part.decode("utf-8", "ignore"))]

    def tally_characters(self, monitor: Monitor, normalize: Callable[[str], str] = str) -> NDArray[np.int64]:
        """Count how often each code point occurs."""
        tally = np.zeros(0x110000, np.int64)
        for chunk in self.chunks(1 << 19):
            monitor.check()
            text = normalize(chunk.replace(END, b"").decode())
            part = np.bincount(np.frombuffer(text.encode("utf-32-le"), "<u4"))
            tally[: len(part)] += part
        return tally
