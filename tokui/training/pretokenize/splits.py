"""Find the words of a whole chunk of text at once, by array operations over character classes.

Each split marks the characters at which its pattern in `pipeline.PATTERNS` starts a match, but for the cuts within runs
of digits, which come last. Every chunk starts and ends with a BREAK, so neighbours always exist.

The classes come from Hugging Face's regex engine, which will encode with the export. Python knows another version of
Unicode.
"""

import re
from collections.abc import Callable, Iterator
from functools import cache
from threading import Lock

import numpy as np
from numpy.typing import NDArray
from tokenizers import Regex, normalizers

from tokui.core.text import CONTINUATION_BYTES
from tokui.corpus.spool import END

# BREAK ends a document. The classes after it are whitespace: U+0020, CR or LF, and the rest.
_UNSEEN, _OTHER, _MARK, _LETTER, _NUMBER, _BREAK, _SPACE, _NEWLINE, _BLANK = range(9)

_TESTS = (
    (_MARK, r"\p{M}"),
    (_LETTER, r"\p{L}"),
    (_NUMBER, r"\p{N}"),
    (_BLANK, r"\s"),
    (_NEWLINE, r"[\r\n]"),
    (_SPACE, " "),
)

_CONTRACTIONS = ("s", "t", "re", "ve", "m", "ll", "d")
_NARROW = bytes(range(128)) + END
_LONG_S = "ſ".encode()  # It matches s where case is ignored. Its last byte starts no character, so that stands for it.
_table = np.zeros(0x110000, np.uint8)
_learning = Lock()


def _learn(codes: list[int]) -> None:
    text = "".join(map(chr, codes))
    classes = dict.fromkeys(text, _OTHER)
    for kind, pattern in _TESTS:
        others = normalizers.Replace(Regex(pattern), "").normalize_str(text)
        classes.update(dict.fromkeys(classes.keys() - set(others), kind))
    _table[codes] = list(classes.values())


def _classify(codes: NDArray[np.uint32]) -> NDArray[np.uint8]:
    classes = _table.take(codes)
    if not classes.all():
        with _learning:
            _learn(np.flatnonzero(np.bincount(codes[classes == _UNSEEN])).tolist())
        classes = _table.take(codes)
    return classes


@cache
def _classes_of_bytes() -> bytes:
    """Make a table for `bytes.translate`. The first byte of a longer character is UNSEEN, and END is a BREAK."""
    return _classify(np.arange(128, dtype=np.uint32)).tobytes() + bytes([_UNSEEN] * 127 + [_BREAK])


Mask = NDArray[np.bool_]
Codes = NDArray[np.uint8]
Classes = NDArray[np.uint8]
Places = NDArray[np.intp]


def code_points(data: NDArray[np.uint8]) -> tuple[NDArray[np.uint32], Mask]:
    """Give the characters of UTF-8 that holds END bytes, and which of them are those."""
    is_end = data == END[0]
    text = str(np.where(is_end, np.uint8(0), data).data, "utf-8")
    codes = np.frombuffer(text.encode("utf-32-le"), "<u4")
    if len(codes) == len(data):
        return codes, is_end
    breaks = codes == 0
    breaks[np.flatnonzero(breaks)] = is_end[np.flatnonzero(is_end | (data == 0))]  # A real NUL is no break.
    return codes, breaks


def _before(mask: Mask) -> Mask:
    return np.concatenate(([False], mask[:-1]))


def _after(mask: Mask) -> Mask:
    return np.concatenate((mask[1:], [False]))


def _runs(mask: Mask) -> tuple[Places, Places]:
    edges = np.flatnonzero(mask[1:] != mask[:-1]) + 1
    return edges[0::2], edges[1::2]


def _changes(groups: Classes) -> Mask:
    return np.concatenate(([True], groups[1:] != groups[:-1]))


def _cut_digits(starts: Mask, classes: Classes, longest: int) -> None:
    first, end = _runs(classes == _NUMBER)
    cuts = (end - first - 1) // longest
    nth = np.arange(cuts.sum()) - np.repeat(np.cumsum(cuts) - cuts, cuts) + 1
    starts[np.repeat(first, cuts) + longest * nth] = True


def _cut_after_last_newline(starts: Mask, newline: Mask, white: Mask) -> None:
    """Within a run of whitespace, a word ends with the last newline."""
    first, end = _runs(white & ~newline)
    starts[first[newline[first - 1] & ~newline[end]]] = True


def _contractions(starts: Mask, codes: Codes, ignore_case: bool) -> Iterator[tuple[Places, int]]:
    """Give where `'s` and its kin match, which is only where a match starts."""
    apostrophes = np.flatnonzero(codes == ord("'"))
    apostrophes = apostrophes[starts[apostrophes]]
    following = [codes.take(apostrophes + distance, mode="clip") for distance in (1, 2)]
    if ignore_case:
        following = [np.where(code == _LONG_S[-1], ord("s"), code | 0x20) for code in following]
    for suffix in _CONTRACTIONS:
        matches = [code == ord(letter) for code, letter in zip(following, suffix, strict=False)]
        yield apostrophes[np.logical_and.reduce(matches)], len(suffix)


def _cut_contractions(starts: Mask, codes: Codes, ignore_case: bool) -> None:
    for places, length in _contractions(starts, codes, ignore_case):
        starts[places + 1] = False
        starts[places + 1 + length] = True


def _words(codes: Codes, classes: Classes) -> Mask:
    white = classes > _BREAK
    groups = np.clip(classes, _LETTER, _SPACE)
    starts = _changes(groups) | (classes == _OTHER)
    starts |= _before(classes == _OTHER)
    leads_word = (classes == _SPACE) & _after((classes == _LETTER) | (classes == _MARK))
    starts = (starts | leads_word) & ~_before(leads_word)
    _cut_after_last_newline(starts, classes == _NEWLINE, white)
    return starts


def _gpt2(codes: Codes, classes: Classes) -> Mask:
    last_white = (classes > _BREAK) & _after(classes < _BREAK)
    starts = _changes(np.clip(classes, _MARK, _SPACE)) | last_white
    starts &= ~_before(last_white & (classes == _SPACE))
    _cut_contractions(starts, codes, ignore_case=False)
    return starts


def _gpt4(codes: Codes, classes: Classes) -> Mask:
    white, newline, other = classes > _BREAK, classes == _NEWLINE, classes <= _MARK
    starts = _changes(np.clip(classes, _MARK, _SPACE))
    _cut_after_last_newline(starts, newline, white)
    first, end = _runs(newline)
    trails_punctuation = other[first - 1]
    starts[first[trails_punctuation]] = False
    starts[end[trails_punctuation]] = True
    starts |= white & ~newline & _after(classes < _BREAK)
    starts &= ~(other & _before(classes == _SPACE))
    leads_word = starts & (other | (white & ~newline)) & _after(classes == _LETTER)
    starts &= ~_before(leads_word)
    _cut_contractions(starts, codes, ignore_case=True)
    return starts


def _whitespace(codes: Codes, classes: Classes) -> Mask:
    return _changes(np.clip(classes, _NUMBER, _BREAK))


def _dictionary_cuts(chunk: bytes, classes: Classes) -> Mask:
    """Give where jieba cuts between two letters. Elsewhere `words` decides, as it will for the export."""
    import rjieba

    lengths: list[int] = []
    for document in chunk.split(END)[:-1]:
        lengths += [1, *map(len, rjieba.cut(document.decode()))]
    cuts = np.zeros(len(classes), bool)
    cuts[np.cumsum(lengths)] = True
    return cuts & (classes == _LETTER) & _before(classes == _LETTER)


_SPLITS: dict[str, Callable[[Codes, Classes], Mask]] = {
    "words": _words,
    "gpt2": _gpt2,
    "gpt4": _gpt4,
    "whitespace": _whitespace,
    "jieba": _words,
}


def sure_cut(split: str) -> re.Pattern[bytes]:
    """The pattern matches UTF-8 that always ends a word: a letter before a space, or Han before a stop."""
    han_before_stop = b"" if split == "whitespace" else rb"|[\xe5-\xe9][\x80-\xbf]{2}(?=%s)" % "，|。".encode()
    return re.compile(rb"[A-Za-z](?= )" + han_before_stop)


def _classified(text: bytes) -> tuple[Codes, Classes]:
    """Give the first byte of each character, and its class. Only characters outside ASCII are decoded."""
    firsts = text.translate(None, CONTINUATION_BYTES)
    codes = np.frombuffer(firsts, np.uint8)
    classes = np.frombuffer(bytearray(firsts.translate(_classes_of_bytes())), np.uint8)
    if len(firsts) < len(text):
        wide = np.frombuffer(text.translate(None, _NARROW).decode().encode("utf-32-le"), "<u4")
        places = np.flatnonzero(classes == _UNSEEN)
        classes[places] = _classify(wide)
        if (is_long_s := wide == ord("ſ")).any():
            codes = codes.copy()
            codes[places[is_long_s]] = _LONG_S[-1]
    return codes, classes


def find_words(chunk: bytes, split: str, digits: int | None) -> tuple[Places, Places]:
    """Give the byte offset and length of each word in documents that each end with END."""
    text = END + chunk
    codes, classes = _classified(text)
    marks = _SPLITS[split](codes, classes)
    if digits:
        _cut_digits(marks, classes, digits)
    starts = np.flatnonzero(marks | _dictionary_cuts(chunk, classes) if split == "jieba" else marks)
    first_classes = classes.take(starts[:-1])
    kept = np.flatnonzero(first_classes < _BREAK if split == "whitespace" else first_classes != _BREAK)
    if len(codes) < len(text):
        starts = np.flatnonzero(np.frombuffer(text, np.int8) >= -0x40).take(starts)  # All but continuation bytes.
    return starts.take(kept) - 1, np.diff(starts).take(kept)
