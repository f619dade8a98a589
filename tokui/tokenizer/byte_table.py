"""Join many tokens' bytes at once. Where they spell the text, that gives offsets far faster than a library does."""

import threading
from typing import Any

import numpy as np
from numpy.typing import NDArray

from tokui.tokenizer.vocab import Vocabulary

Places = NDArray[np.intp]
_UNSEEN = -1


class ByteTable:
    """It takes a token in when it first meets it, since a text uses few of them. Threads may share it."""

    def __init__(self, vocabulary: Vocabulary) -> None:
        self._vocabulary, self._lock = vocabulary, threading.Lock()
        self._data = np.zeros(0, np.uint8)
        self._starts: Places = np.full(vocabulary.size, _UNSEEN, np.intp)
        self._lengths: Places = np.zeros(vocabulary.size, np.intp)

    def _take_in(self, tokens: Places) -> None:
        data = list(map(self._vocabulary.data, tokens.tolist()))
        lengths = np.array(list(map(len, data)), np.intp)
        with self._lock:  # The starts come last, since they tell other threads that the rest is there.
            starts = len(self._data) + np.cumsum(lengths) - lengths
            self._data = np.append(self._data, np.frombuffer(b"".join(data), np.uint8))
            self._lengths[tokens] = lengths
            self._starts[tokens] = starts

    def byte_starts(self, ids: Any, data: bytes) -> Places | None:
        """Give where each token starts in `data`, or None unless the tokens' own bytes join to just that."""
        ids = np.asarray(ids, np.intp)
        sources = self._starts.take(ids)
        if sources.min(initial=0) == _UNSEEN:
            self._take_in(np.unique(ids[sources == _UNSEEN]))
            sources = self._starts.take(ids)
        lengths = self._lengths.take(ids)
        if lengths.sum() != len(data):
            return None
        starts = lengths.cumsum() - lengths
        places = (sources - starts).repeat(lengths)
        places += np.arange(len(data))
        return starts if self._data.take(places).tobytes() == data else None

    def character_starts(self, ids: Any, text: str) -> Places | None:
        """Do the same in characters. The tokens of one split character all start at that character."""
        data = text.encode()
        starts = self.byte_starts(ids, data)
        if starts is None or text.isascii():
            return starts
        firsts = np.flatnonzero(np.frombuffer(data, np.uint8) & 0xC0 != 0x80)
        return firsts.searchsorted(starts, "right") - 1
