"""The corpus as one temporary file, so that pipes and compressed files are read only once."""

import hashlib
import tempfile
import weakref
from collections.abc import Iterator
from threading import Lock

from tokui.errors import TokuiError
from tokui.paths import cache_folder

END = b"\xff"  # Follows each document. No UTF-8 text holds this byte.


class Spool:
    """The system removes the file when it is closed, however the process ends."""

    def __init__(self) -> None:
        try:
            self._folder = str(cache_folder())  # The temp folder may be memory.
            self._file = tempfile.TemporaryFile(dir=self._folder)  # noqa: SIM115
        except OSError:  # A container may have no home to write in.
            self._folder = tempfile.gettempdir()
            self._file = tempfile.TemporaryFile()  # noqa: SIM115
        weakref.finalize(self, self._file.raw.close)
        self._lock = Lock()
        self._hash = hashlib.sha256()
        self._unwritten: list[bytes] = []
        self.size = self._written = 0

    def append(self, documents: bytes) -> None:
        self._unwritten.append(documents)
        self.size += len(documents)
        if self.size - self._written > 1 << 20:
            self.finish()

    def finish(self) -> None:
        """Call after the last `append`."""
        block = b"".join(self._unwritten)
        self._unwritten, self._written = [], self.size
        self._hash.update(block)
        try:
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

    def excerpts(self, count: int, size: int) -> list[str]:
        """Documents and parts of documents from `count` evenly spaced stretches of `size` bytes."""
        stride = max(size, self.size // count)
        parts = (part for start in range(0, self.size, stride) for part in self.read(start, size).split(END))
        return [text for part in parts if (text := part.decode("utf-8", "ignore"))]
