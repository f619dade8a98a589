"""The corpus as one temporary file, so that pipes and compressed files are read only once."""

import hashlib
import os
import tempfile
import weakref
from collections.abc import Callable, Iterator
from threading import Lock

import numpy as np
from numpy.typing import NDArray

from tokui.core.errors import TokuiError
from tokui.core.paths import cache_folder
from tokui.core.progress import Monitor

END = b"\xff"  # Follows each document. No UTF-8 text holds this byte.


class Spool:
    """The system removes the file when it is closed, however the process ends."""

    def __init__(self, hashed: bool = True) -> None:
        try:
            self._folder = str(cache_folder())  # The temp folder may be memory.
            self._file = tempfile.TemporaryFile(dir=self._folder)  # noqa: SIM115
        except OSError:  # A container may have no home to write in.
            self._folder = tempfile.gettempdir()
            self._file = tempfile.TemporaryFile()  # noqa: SIM115
        weakref.finalize(self, self._file.raw.close)
        self._lock = Lock()
        self._hash, self._hashed = hashlib.sha256(), hashed
        self._unwritten: list[bytes] = []
        self.size = self._written = 0

    def append(self, documents: bytes) -> None:
        self._unwritten.append(documents)
        self.size += len(documents)
        if self.size - self._written > 1 << 20:
            self.finish()

    def finish(self) -> None:
        """Call before reading what was appended."""
        block = b"".join(self._unwritten)
        self._unwritten, self._written = [], self.size
        self._hash.update(block if self._hashed else b"")
        try:
            self._file.seek(0, os.SEEK_END)
            self._file.write(block)
            self._file.flush()
        except OSError as error:
            raise TokuiError(
                f"Cannot keep a copy of the corpus in {self._folder}: {error.strerror}. Free room, or use --sample."
            ) from None

    @property
    def sha256(self) -> str:
        return self._hash.hexdigest()

    def read(self, start: int, length: int) -> bytes:
        with self._lock:
            self._file.seek(start)
            return self._file.read(length)

    def chunks(self, size: int) -> Iterator[bytes]:
        """Runs of whole documents, of about `size` bytes."""
        unfinished: list[bytes] = []
        for start in range(0, self.size, size):
            whole, end, rest = self.read(start, size).rpartition(END)
            if end:
                yield b"".join([*unfinished, whole, end])
                unfinished = []
            unfinished.append(rest)

    def excerpts(self, count: int, size: int, start: int = 0, end: int | None = None) -> list[str]:
        """Documents and parts of documents from `count` evenly spaced stretches of `size` bytes."""
        end = self.size if end is None else end
        if end - start <= count * size:
            count, size = 1, end - start
        places = range(start, end, max(size, -(-(end - start) // count)))
        parts = (part for place in places for part in self.read(place, min(size, end - place)).split(END))
        return [text for part in parts if (text := part.decode("utf-8", "ignore"))]

    def tally_characters(self, monitor: Monitor, normalize: Callable[[str], str] = str) -> NDArray[np.int64]:
        """How often each code point occurs."""
        tally = np.zeros(0x110000, np.int64)
        for chunk in self.chunks(1 << 19):
            monitor.check()
            part = np.bincount(np.frombuffer(normalize(chunk.replace(END, b"").decode()).encode("utf-32-le"), "<u4"))
            tally[: len(part)] += part
        return tally
