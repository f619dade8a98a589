"""Join many tokens' bytes at once. Where they spell the text, that gives offsets far faster than a library does."""

import threading
from typing import Any

import numpy as np
from numpy.typing import NDArray

from tokui.tokenizer.vocab import Vocabulary

Places = NDArray[np.intp]
_UNSEEN = -1
_PADDING = bytes(8)
_FIRST_BYTES = np.array([(1 << 8 * count) - 1 for count in range(9)], "<u8")


def _eights(padded: bytes) -> NDArray[np.uint64]:
    """View the eight bytes at each place as one number."""
    return np.ndarray(len(padded) - 7, "<u8", padded, strides=1)


def _are_equal(
    one: NDArray[np.uint64], places: Places, other: NDArray[np.uint64], other_places: Places, lengths: Places
) -> bool:
    while len(lengths):
        if ((one[places] ^ other[other_places]) & _FIRST_BYTES.take(lengths, mode="clip")).any():
            return False
        longer = np.flatnonzero(lengths > 8)
        places, other_places, lengths = places.take(longer) + 8, other_places.take(longer) + 8, lengths.take(longer) - 8
    return True


class ByteTable:
    """It takes a token in when it first meets it, since a text uses few of them. Threads may share it."""

    def __init__(self, vocabulary: Vocabulary) -> None:
        self._vocabulary, self._lock = vocabulary, threading.Lock()
        self._data = _PADDING
        self._starts: Places = np.full(vocabulary.size, _UNSEEN, np.intp)
        self._lengths: Places = np.zeros(vocabulary.size, np.intp)

    def _take_in(self, tokens: Places) -> None:
        data = list(map(self._vocabulary.data, tokens.tolist()))
        lengths = np.array(list(map(len, data)), np.intp)
        with self._lock:  # The starts come last, since they tell other threads that the rest is there.
            starts = len(self._data) - len(_PADDING) + np.cumsum(lengths) - lengths
            self._data = b"".join([self._data[: -len(_PADDING)], *data, _PADDING])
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
        return starts if _are_equal(_eights(self._data), sources, _eights(data + _PADDING), starts, lengths) else None

    def character_starts(self, ids: Any, text: str) -> Places | None:
        """Do the same in characters. The tokens of one split character all start at that character."""
        data = text.encode()
        starts = self.byte_starts(ids, data)
        if starts is None or text.isascii():
            return starts
        firsts = np.flatnonzero(np.frombuffer(data, np.uint8) & 0xC0 != 0x80)
        return firsts.searchsorted(starts, "right") - 1
