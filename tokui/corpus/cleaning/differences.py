"""Whether two texts that are mostly alike each say something of their own.

A shared passage or system prompt makes any two questions look alike to MinHash, so what is not shared decides. That
is found in their traces, which have one byte for each character.
"""

import re
from collections.abc import Iterator
from operator import ne

import numpy as np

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


def trace_of(text: str) -> bytes:
    """Of a long text, only the ends."""
    if len(text) > LONGEST_TRACE:
        text = text[: LONGEST_TRACE // 2] + text[-LONGEST_TRACE // 2 :]
    return _BYTES.take(np.frombuffer(text.strip().encode("utf-16-le", "surrogatepass"), "<u2")).tobytes()


def _agreement(one: bytes, other: bytes) -> int:
    size = min(len(one), len(other))
    differing = int.from_bytes(one[:size], "big") ^ int.from_bytes(other[:size], "big")
    return size - (differing.bit_length() + 7) // 8


def _skips(one: bytes, other: bytes) -> tuple[int, int]:
    """The fewest characters to leave out at the start of each, for them to agree again."""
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
    """Each one's place in the first, and what the two have there."""
    size = len(one)
    while one != other:
        agreed = _agreement(one, other)
        one, other = one[agreed:], other[agreed:]
        skip, other_skip = _skips(one, other)
        yield size - len(one), one[:skip], other[:other_skip]
        one, other = one[skip:], other[other_skip:]


def _is_rewritten(ours: bytes, theirs: bytes, least: int) -> bool:
    """Unlike a few slips that lie close together."""
    size = min(len(ours), len(theirs))
    changed = min(sum(map(ne, ours, theirs)), sum(map(ne, ours[::-1], theirs[::-1])))
    return changed >= least and 2 * changed > size


def _is_in_exchange(trace: bytes, place: int) -> bool:
    """In a question, or in a last turn."""
    if _REST_OF_QUESTION.match(trace, place, place + TURN):
        return True
    return bool(_TURN_START.search(trace, max(0, len(trace) - TURN), place + 1))


def says_its_own(trace: bytes, earlier: bytes) -> bool:
    """Whether it has a sentence in place of another, or asks or answers something else."""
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
