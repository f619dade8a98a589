"""Cut plain text into the passages that a shuffle moves: whole files, or long runs of paragraphs."""

import re
from collections.abc import Iterator

SHORTEST, LONGEST = 1 << 12, 1 << 16  # Bytes.
GROWTH = 20
"""A passage is at least a twentieth of its source so far, so that a small source still has some to give to val."""
_PARAGRAPH_END = re.compile(rb"\n[ \t]*\n(?=[ \t]*\S)")


class Passages:
    """Takes the files of one source in turn, each in any number of blocks."""

    def __init__(self) -> None:
        self._waiting = bytearray()
        self._given = 0

    def _cut(self) -> int | None:
        """Text without paragraphs is cut at the end of a line. No scrap is left over."""
        least = min(max(self._given // GROWTH, SHORTEST), LONGEST)
        paragraph = _PARAGRAPH_END.search(self._waiting, least, least + LONGEST)
        cut = paragraph.end() if paragraph else self._waiting.find(b"\n", least) + 1
        return cut if 0 < cut <= len(self._waiting) - least // 2 else None

    def _take(self, size: int) -> bytes:
        passage = bytes(self._waiting[:size])
        del self._waiting[:size]
        self._given += size
        return passage

    def add(self, block: bytes) -> Iterator[bytes]:
        self._waiting += block
        while len(self._waiting) >= 3 * LONGEST and (cut := self._cut()):
            yield self._take(cut)

    def end_file(self) -> Iterator[bytes]:
        while self._waiting:
            yield self._take(self._cut() or len(self._waiting))
