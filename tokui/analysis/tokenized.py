"""Tokenize typed text, and keep what it takes to say why the tokens are as they are.

That includes what else WordPiece tried, and what else Unigram could have chosen, where a token stands.
"""

import math
from bisect import bisect_right
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from functools import cache, cached_property, partial
from typing import NamedTuple

import numpy as np

from tokui.core.progress import SILENT, Monitor
from tokui.core.suspects import Suspect, find_suspects
from tokui.tokenizer.definition import Model
from tokui.tokenizer.encoders.stepwise import apply_merges, best_splits, longest_matches
from tokui.tokenizer.tokenizer import Tokenizer
from tokui.tokenizer.vocab import ListedTokens, Token, Vocabulary

_SEARCHING = (Model.WORDPIECE, Model.UNIGRAM)

MOST_CHARACTERS = 20  # Splits are shown for this much of a word. More would not fit a line.


class Departure(NamedTuple):
    """WordPiece's longest match cuts this stretch of a word in one way, and its merges in another."""

    matched: tuple[int, ...]
    trained: tuple[int, ...]


@dataclass(frozen=True, eq=False)
class Tokenized:
    tokenizer: Tokenizer | None = None
    text: str = ""
    tokens: tuple[Token, ...] = ()
    word_edges: Sequence[int] = ()
    """These places in `tokens` run from 0 to the end. A published BPE has none, nor have ids without a text."""
    departures: Mapping[int, Departure] = field(default_factory=dict)
    """A departure is listed under the place of each of its tokens."""
    missing: tuple[str, ...] = ()
    """These fell into byte tokens or the unknown token. ASCII comes last, since its bytes look like text."""
    suspects: Mapping[int, Suspect] = field(default_factory=dict)
    """They are listed by their places in the text, and include those that a normalizer keeps from the tokens."""

    @cached_property
    def unknown(self) -> int:
        return sum(token.kind == "unknown" for token in self.tokens)

    @property
    def searched_by(self) -> Model | None:
        """This is WordPiece or Unigram, which choose among ways to cut a word. For BPE it is None."""
        return (
            self.tokenizer.model if self.tokenizer and self.word_edges and self.tokenizer.model in _SEARCHING else None
        )

    def word_at(self, place: int) -> range:
        after = bisect_right(self.word_edges, place)
        return range(self.word_edges[after - 1], self.word_edges[after])


def _compare_cuts(vocabulary: Vocabulary, symbols: tuple[int, ...]) -> list[Departure | None]:
    """Return an entry for each token that longest match makes of one word."""
    spans = [(symbol, place, place + 1) for place, symbol in enumerate(symbols)]
    matched, trained = longest_matches(vocabulary, spans), apply_merges(vocabulary, spans)
    found: list[Departure | None] = []
    start = 0
    for end in sorted({span[2] for span in matched} & {span[2] for span in trained}):
        both = Departure(*(tuple(token for token, at, _ in cut if start <= at < end) for cut in (matched, trained)))
        found += [None if len(both.matched) == len(both.trained) == 1 else both] * len(both.matched)
        start = end
    return found


def _departures(tokenizer: Tokenizer, text: str, monitor: Monitor) -> Iterator[Departure | None]:
    """A published WordPiece has forgotten its merges."""
    if tokenizer.model is Model.WORDPIECE and tokenizer.start:
        compare = cache(partial(_compare_cuts, tokenizer.vocabulary))
        for symbols in tokenizer.start.words(text):
            monitor.check()
            yield from compare(tuple(symbol.id for symbol in symbols))


def _missing(tokenizer: Tokenizer, text: str, tokens: Sequence[Token]) -> tuple[str, ...]:
    byte_tokens = set(filter(tokenizer.is_byte_token, {token.id for token in tokens}))
    fallen = (token for token in tokens if token.kind == "unknown" or token.id in byte_tokens)
    texts = dict.fromkeys(text[token.start : token.end] for token in fallen)
    return tuple(sorted(filter(None, texts), key=str.isascii))


def tokenized(tokenizer: Tokenizer, text: str, monitor: Monitor = SILENT) -> Tokenized:
    tokens: list[Token] = []
    edges = []
    if tokenizer.start or tokenizer.model in _SEARCHING:
        edges.append(0)
        for word in tokenizer.words(text):
            monitor.check()
            tokens += word
            edges.append(len(tokens))
    else:
        tokens = tokenizer.tokenize(text)
    departures = {place: found for place, found in enumerate(_departures(tokenizer, text, monitor)) if found}
    return Tokenized(
        tokenizer, text, tuple(tokens), edges, departures, _missing(tokenizer, text, tokens), find_suspects(text)
    )


def failed_matches(tokenizer: Tokenizer, found: Tokenized, place: int) -> list[bytes]:
    """List the tries without ##, longest first. Every longer start of the rest of the word was tried in vain."""
    rest = b"".join(token.data for token in found.tokens[place : found.word_at(place).stop])
    ends = range(len(rest), len(found.tokens[place].data), -1)
    if tokenizer.pipeline.is_byte_level:
        return [rest[:end] for end in ends]
    return [rest[:end] for end in ends if end == len(rest) or rest[end] & 0xC0 != 0x80]


class UnigramSplit(NamedTuple):
    pieces: tuple[bytes, ...]
    scores: tuple[float, ...]
    """A score is the log of a piece's probability."""
    share: float
    """This is the split's part of the probability of all splits together."""


class UnigramSplits(NamedTuple):
    best: tuple[UnigramSplit, ...]
    ways: int
    is_whole_word: bool


def _all_splits(listed: ListedTokens, spelled: str) -> tuple[int, float]:
    """Return the number of splits, and the log of the sum of their probabilities."""
    ways, totals = [1] + [0] * len(spelled), [0.0] + [-math.inf] * len(spelled)
    for end in range(1, len(spelled) + 1):
        for start in range(max(0, end - listed.longest), end):
            if (token := listed.ids.get(spelled[start:end])) is not None:
                ways[end] += ways[start]
                totals[end] = float(np.logaddexp(totals[end], totals[start] + listed.scores[token]))
    return ways[-1], totals[-1]


def _stretch_around(listed: ListedTokens, found: Tokenized, place: int) -> range:
    """Take as much of the word as can be shown. Bytes and unknown text have no other split, and end it."""
    word, tokens = found.word_at(place), found.tokens

    def takes_in(other: int, first: int, last: int) -> bool:
        is_text = other in word and tokens[other].kind == listed.kind(tokens[other].id) == "text"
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


def splits_at(tokenizer: Tokenizer, found: Tokenized, place: int, limit: int) -> UnigramSplits:
    """Find the likeliest splits of the word around a token of ordinary text."""
    listed = tokenizer.vocabulary.listed
    stretch = _stretch_around(listed, found, place)
    spelled = "".join(listed.spelled(found.tokens[at].id) for at in stretch)
    ways, total = _all_splits(listed, spelled)
    best = (
        UnigramSplit(
            tuple(map(listed.data, ids)), tuple(listed.scores[token] for token in ids), math.exp(score - total)
        )
        for score, ids in best_splits(listed, spelled, limit)
    )
    return UnigramSplits(tuple(best), ways, stretch == found.word_at(place))
