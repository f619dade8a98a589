"""The corpus as one temporary file, so that pipes and compressed files are read only once."""

import hashlib
import tempfile
import weakref
from collections.abc import Iterator
from threading import Lock

from tokui.paths import cache_folder

END = b"\xff"  # Follows each document. No UTF-8 text holds this byte.


class Spool:
    """The system removes the file when it is closed, however the process ends."""

    def __init__(self) -> None:
        try:
            folder = cache_folder()  # The temp folder may be memory.
            self._file = tempfile.TemporaryFile(dir=folder)  # noqa: SIM115
        except OSError:  # A container may have no home to write in.
            self._file = tempfile.TemporaryFile()  # noqa: SIM115
        weakref.finalize(self, self._file.raw.close)
        self._lock = Lock()
        self._hash = hashlib.sha256()
        self.size = 0

    def append(self, documents: bytes) -> None:
        self._file.write(documents)
        self._hash.update(documents)
        self.size += len(documents)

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
