"""Several files read as one run of bytes, by any worker that can see them."""

from bisect import bisect_left, bisect_right
from collections.abc import Sequence
from typing import NamedTuple


def read_range(path: str, start: int, size: int) -> bytes:
    with open(path, "rb") as file:
        file.seek(start)
        return file.read(size)


class Tape(NamedTuple):
    paths: Sequence[str]
    starts: Sequence[int]
    """Where each file starts, and last where all end."""

    def around(self, start: int, end: int) -> "Tape":
        """Only the files that this range needs, at the same places."""
        first, last = bisect_right(self.starts, start) - 1, bisect_left(self.starts, end)
        return Tape(self.paths[first:last], self.starts[first : last + 1])

    def read(self, start: int, end: int) -> bytes:
        paths, starts = self.around(start, end)
        parts = []
        for path, first in zip(paths, starts, strict=False):
            skipped = max(0, start - first)
            parts.append(read_range(path, skipped, end - first - skipped))
        return b"".join(parts)
