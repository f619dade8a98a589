"""Cut plain text into the passages that a shuffle moves: whole files, or long runs of paragraphs."""

import re
from collections.abc import Iterator

from tokui.corpus.sampler import LONG_BLOCK

_SHORTEST, LONGEST = 1 << 10, 1 << 16  # Bytes.
PASSAGES = 30
"""Within those limits a source is cut into at least this many, so that a small one too can give val its part."""
WHOLE_FILE = 1 << 12
"""A file of at most this many bytes is never cut."""
_AHEAD = 3 * LONGEST
"""A cut is chosen from this many bytes, so that it does not depend on the blocks in which the text comes."""
_PARAGRAPH_END = re.compile(rb"\n[ \t]*\n(?=[ \t]*\S)")
_BLOCK_END = re.compile(rb"\n[ \t]*\n(?=\S)")  # What follows is not indented, so a function stays whole.


class Passages:
    """Takes the files of one source in turn, each in any number of blocks."""

    def __init__(self, bytes_before: int = 0) -> None:
        self._waiting = bytearray()
        self._given = bytes_before

    def _cut(self) -> int | None:
        """Text without paragraphs is cut at the end of a line. No scrap is left over."""
        known = self._given + min(len(self._waiting), _AHEAD)
        least = min(max(known // PASSAGES, _SHORTEST), LONGEST)
        paragraph = _BLOCK_END.search(self._waiting, least, least + LONG_BLOCK)
        paragraph = paragraph or _PARAGRAPH_END.search(self._waiting, least, least + LONGEST)
        cut = paragraph.end() if paragraph else self._waiting.find(b"\n", least) + 1
        return cut if 0 < cut <= len(self._waiting) - least // 2 else None

    def _take(self, size: int) -> bytes:
        passage = bytes(self._waiting[:size])
        del self._waiting[:size]
        self._given += size
        return passage

    def add(self, block: bytes) -> Iterator[bytes]:
        self._waiting += block
        while len(self._waiting) >= _AHEAD and (cut := self._cut()):
            yield self._take(cut)

    def end_file(self) -> Iterator[bytes]:
        if len(self._waiting) > WHOLE_FILE:
            while cut := self._cut():
                yield self._take(cut)
        if self._waiting:
            yield self._take(len(self._waiting))
