"""What else WordPiece tried, and Unigram could have chosen, where a token stands."""

import math
from typing import NamedTuple

import numpy as np

from tokui.analysis.tokenized import Tokenized
from tokui.tokenizer.encoders.regrouping import best_splits
from tokui.tokenizer.listing import Listing
from tokui.tokenizer.value import Tokenizer

MOST_CHARACTERS = 20  # Of a piece whose splits are shown. More would not fit a line.


def failed_matches(tokenizer: Tokenizer, found: Tokenized, place: int) -> list[bytes]:
    """Longest first, without ##. Every longer start of the rest of the word was tried, or it would have matched."""
    rest = b"".join(token.data for token in found.tokens[place : found.piece_at(place).stop])
    ends = range(len(rest), len(found.tokens[place].data), -1)
    if tokenizer.pipeline.is_byte_level:
        return [rest[:end] for end in ends]
    return [rest[:end] for end in ends if end == len(rest) or rest[end] & 0xC0 != 0x80]


class Choice(NamedTuple):
    pieces: tuple[bytes, ...]
    scores: tuple[float, ...]
    """The log of each piece's probability."""
    share: float
    """Of the probability of all splits together."""


class Choices(NamedTuple):
    best: tuple[Choice, ...]
    ways: int
    is_whole_piece: bool


def _all_splits(listed: Listing, spelled: str) -> tuple[int, float]:
    """Their number, and the log of the sum of their probabilities."""
    ways, totals = [1] + [0] * len(spelled), [0.0] + [-math.inf] * len(spelled)
    for end in range(1, len(spelled) + 1):
        for start in range(max(0, end - listed.longest), end):
            if (token := listed.ids.get(spelled[start:end])) is not None:
                ways[end] += ways[start]
                totals[end] = float(np.logaddexp(totals[end], totals[start] + listed.scores[token]))
    return ways[-1], totals[-1]


def _stretch_around(listed: Listing, found: Tokenized, place: int) -> range:
    """As much of the piece as can be shown. Bytes and unknown text have no other split, and end it."""
    piece, tokens = found.piece_at(place), found.tokens

    def takes_in(other: int, first: int, last: int) -> bool:
        is_text = other in piece and tokens[other].kind == listed.kind(tokens[other].id) == "text"
        return is_text and tokens[last].end - tokens[first].start <= MOST_CHARACTERS

    first = last = place
    while True:
        before = first, last
        if takes_in(last + 1, first, last + 1):
            last += 1
        if takes_in(first - 1, first - 1, last):
            first -= 1
        if (first, last) == before:
            return range(first, last + 1)


def choices_at(tokenizer: Tokenizer, found: Tokenized, place: int, limit: int) -> Choices:
    """For a token of ordinary text."""
    listed = tokenizer.vocabulary.listed
    stretch = _stretch_around(listed, found, place)
    spelled = "".join(listed.spelled(found.tokens[at].id) for at in stretch)
    ways, total = _all_splits(listed, spelled)
    best = (
        Choice(tuple(map(listed.data, ids)), tuple(listed.scores[token] for token in ids), math.exp(score - total))
        for score, ids in best_splits(listed, spelled, limit)
    )
    return Choices(tuple(best), ways, stretch == found.piece_at(place))
