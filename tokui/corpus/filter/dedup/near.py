"""Remove near duplicates.

`NearDedup` finds documents whose MinHash signatures are alike, and spares those that say something of their own. A
shared passage or system prompt makes any two questions look alike to MinHash, so what is not shared decides. That is
found by comparing the two texts' traces, which have one byte for each character.
"""

import hashlib
import re
from array import array
from collections.abc import Iterator
from operator import ne

import numpy as np
from numpy.typing import NDArray

from tokui.corpus.filter.dedup.exact import FirstSeen
from tokui.corpus.filter.dedup.minhash import PERMUTATIONS, Signatures
from tokui.corpus.options import Filters
from tokui.corpus.spool import Spool

LONGEST_TRACE = 1 << 15
ANCHOR, REACH = 8, 1 << 12  # Texts are in step again where so many characters agree, no further off than this.
WORD, SENTENCE, TURN = 3, 12, 160
_SAME = {"？": "?", "؟": "?", "。": ".", "！": "!", "；": ";", "，": ",", "：": ":"}
_BYTES = np.arange(1 << 16, dtype=np.uint32).astype(np.uint8) | np.uint8(128)
_BYTES[:128] = list(bytes(range(128)).lower())
_BYTES[list(map(ord, _SAME))] = list("".join(_SAME.values()).encode())
_REST_OF_QUESTION = re.compile(rb"[^.!;?\n]*\?")
_TEMPLATE = re.compile(rb"\|>|_turn>|/inst\]|assistant:|### response")
_TURN_START = re.compile(_TEMPLATE.pattern + rb"|\?\s|^[^\n.,]{1,20}:", re.MULTILINE)
_LETTER = re.compile(rb"[-+*/=\w\x80-\xff]")
_MIXERS = np.frombuffer(hashlib.shake_128().digest(8 * PERMUTATIONS), "<u8") | np.uint64(1)


def trace_of(text: str) -> bytes:
    """A long text is traced only at its two ends."""
    if len(text) > LONGEST_TRACE:
        text = text[: LONGEST_TRACE // 2] + text[-LONGEST_TRACE // 2 :]
    return _BYTES.take(np.frombuffer(text.strip().encode("utf-16-le", "surrogatepass"), "<u2")).tobytes()


def _agreement(one: bytes, other: bytes) -> int:
    size = min(len(one), len(other))
    differing = int.from_bytes(one[:size], "big") ^ int.from_bytes(other[:size], "big")
    return size - (differing.bit_length() + 7) // 8


def _skips(one: bytes, other: bytes) -> tuple[int, int]:
    """Return the fewest characters to leave out at the start of each, for them to agree again."""
    ending = _agreement(one[-ANCHOR:][::-1], other[-ANCHOR:][::-1])
    best = len(one) - ending, len(other) - ending
    for skip in range(min(len(one) - ANCHOR + 1, REACH)):
        if skip >= sum(best):
            break
        found = other.find(one[skip : skip + ANCHOR], 0, min(sum(best) - skip - 1, REACH) + ANCHOR)
        if found >= 0:
            best = skip, found
    return best


def _differences(one: bytes, other: bytes) -> Iterator[tuple[int, bytes, bytes]]:
    """Yield each difference's place in the first trace, and what the two have there."""
    size = len(one)
    while one != other:
        agreed = _agreement(one, other)
        one, other = one[agreed:], other[agreed:]
        skip, other_skip = _skips(one, other)
        yield size - len(one), one[:skip], other[:other_skip]
        one, other = one[skip:], other[other_skip:]


def _is_rewritten(ours: bytes, theirs: bytes, least: int) -> bool:
    """A few slips that lie close together are no rewriting."""
    size = min(len(ours), len(theirs))
    changed = min(sum(map(ne, ours, theirs)), sum(map(ne, ours[::-1], theirs[::-1])))
    return changed >= least and 2 * changed > size


def _is_in_exchange(trace: bytes, place: int) -> bool:
    """Say whether the place is in a question, or in a last turn."""
    if _REST_OF_QUESTION.match(trace, place, place + TURN):
        return True
    return bool(_TURN_START.search(trace, max(0, len(trace) - TURN), place + 1))


def _says_its_own(trace: bytes, earlier: bytes) -> bool:
    """Say whether the text has a sentence in place of another, or asks or answers something else."""
    slight = elsewhere = 0
    for place, ours, theirs in _differences(trace, earlier):
        if _is_rewritten(ours, theirs, SENTENCE) or (len(ours) >= SENTENCE and b"?" in ours and b"?" not in theirs):
            return True
        if not (_LETTER.search(ours) and _LETTER.search(theirs) and _is_in_exchange(trace, place)):
            elsewhere += bool(ours and theirs)
        elif _is_rewritten(ours, theirs, WORD) or (ours[:1] + theirs[:1]).isdigit() or _TEMPLATE.search(trace):
            return True
        else:
            slight += 1
    # One character can change a question. Slips would lie all over a text of some length.
    return slight > 0 and not elsewhere and len(trace) > max(2, slight) * TURN


class NearDedup:
    """Documents are compared where their signatures share a band, a run of values. `_is_near` then decides.

    A document is compared only with ones that were kept, so that a chain of small changes does not drift.
    """

    def __init__(self, similarity: float) -> None:
        self._least = similarity * PERMUTATIONS
        chances = {rows: 1 - (1 - similarity**rows) ** (PERMUTATIONS // rows) for rows in (16, 8, 4, 2)}
        self._rows = next(rows for rows, chance in chances.items() if chance > 0.9)
        self._bands, self._entries = FirstSeen(), Spool(hashed=False)
        self._numbers, self._kept_as, self._starts = array("I"), array("I"), array("Q", [0])
        self._is_loose = similarity < Filters().similarity

    def _is_near(self, rival: int, signature: Signatures, trace: bytes) -> bool:
        start, end = self._starts[rival : rival + 2]
        entry = self._entries.read(start, end - start)
        if np.count_nonzero(np.frombuffer(entry, np.uint16, PERMUTATIONS) == signature) < self._least:
            return False
        return self._is_loose or not _says_its_own(trace, entry[2 * PERMUTATIONS :])

    def originals(self, batch: Signatures, traces: list[bytes], numbers: NDArray[np.uint32]) -> list[int | None]:
        """Return for each document the number of an earlier one that is kept and nearly equal, or None."""
        start, bands = len(self._numbers), PERMUTATIONS // self._rows
        places = np.arange(start, start + len(batch), dtype=np.uint32)
        for signature, trace in zip(batch, traces, strict=True):
            self._entries.append(signature.tobytes() + trace)
            self._starts.append(self._entries.size)
        self._entries.finish()
        self._numbers.extend(numbers.tolist())
        self._kept_as.extend(places.tolist())
        keys = ((batch * _MIXERS).reshape(-1, self._rows).sum(1) >> np.uint64(32)).astype(np.uint32)
        firsts = self._bands.settle(keys, np.repeat(places, bands)).reshape(-1, bands)
        found: list[int | None] = [None] * len(batch)
        for row in np.flatnonzero((firsts != places[:, None]).any(1)).tolist():
            for rival in sorted({self._kept_as[first] for first in firsts[row].tolist()} - {start + row}):
                if self._is_near(rival, batch[row], traces[row]):
                    found[row], self._kept_as[start + row] = self._numbers[rival], rival
                    break
        return found
