"""The character classes that the split patterns use.

They come from Hugging Face's regex engine, which will encode with the export. Python knows another
version of Unicode.
"""

from functools import cache
from threading import Lock

import numpy as np
from numpy.typing import NDArray
from tokenizers import Regex, normalizers

UNSEEN, OTHER, MARK, LETTER, NUMBER, BREAK, SPACE, NEWLINE, BLANK = range(9)
"""BREAK ends a document. The classes after it are whitespace: U+0020, CR or LF, and the rest."""

_TESTS = ((MARK, r"\p{M}"), (LETTER, r"\p{L}"), (NUMBER, r"\p{N}"), (BLANK, r"\s"), (NEWLINE, r"[\r\n]"), (SPACE, " "))
_table = np.zeros(0x110000, np.uint8)
_learning = Lock()


def _learn(codes: list[int]) -> None:
    text = "".join(map(chr, codes))
    classes = dict.fromkeys(text, OTHER)
    for kind, pattern in _TESTS:
        others = normalizers.Replace(Regex(pattern), "").normalize_str(text)
        classes.update(dict.fromkeys(classes.keys() - set(others), kind))
    _table[codes] = list(classes.values())


def classify(codes: NDArray[np.uint32]) -> NDArray[np.uint8]:
    classes = _table.take(codes)
    if not classes.all():
        with _learning:
            _learn(np.flatnonzero(np.bincount(codes[classes == UNSEEN])).tolist())
        classes = _table.take(codes)
    return classes


@cache
def classes_of_bytes() -> bytes:
    """For `bytes.translate`. The first byte of a longer character is UNSEEN, and END is a BREAK."""
    return classify(np.arange(128, dtype=np.uint32)).tobytes() + bytes([UNSEEN] * 127 + [BREAK])
