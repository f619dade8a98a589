"""Encode with a tokenizer that is in training, at any step of any algorithm.

Building a library's object for each step would be slow, so the tokenizer that training began from normalizes,
splits and encodes, and what has been learned since is applied here.
"""

import heapq
from collections.abc import Callable, Iterator, Sequence
from functools import cached_property, lru_cache, partial
from itertools import chain, groupby
from operator import attrgetter
from typing import Any, NamedTuple

from tokui.tokenizer.definition import Definition, Model
from tokui.tokenizer.encoders import encoder_for
from tokui.tokenizer.encoders.encoder import Encoder
from tokui.tokenizer.vocab import AddedToken, ListedTokens, Span, Vocabulary

_GONE = -1

LONG_TEXT = 20_000  # Characters that are worth building the library's object for.
WORDS_CACHED = 4096


def apply_merges(vocabulary: Vocabulary, spans: list[Span]) -> list[Span]:
    """Give the tokens of one word. Earlier merges go first."""
    symbols = [token for token, _, _ in spans]
    merged, size = vocabulary.merged, len(symbols)
    queue = [(token, place) for place in range(size - 1) if (token := merged(symbols[place], symbols[place + 1]))]
    if not queue:
        return spans
    following, preceding = list(range(1, size + 1)), list(range(-1, size))
    heapq.heapify(queue)
    while queue:
        token, place = heapq.heappop(queue)
        right = following[place]
        if right == size or merged(symbols[place], symbols[right]) != token:
            continue
        symbols[place], symbols[right] = token, _GONE
        before, after = preceding[place], following[right]
        following[place], preceding[after] = after, place
        if before >= 0 and (grown := merged(symbols[before], token)):
            heapq.heappush(queue, (grown, before))
        if after < size and (grown := merged(token, symbols[after])):
            heapq.heappush(queue, (grown, place))
    return [(token, spans[at][1], spans[following[at] - 1][2]) for at, token in enumerate(symbols) if token != _GONE]


def longest_matches(vocabulary: Vocabulary, spans: list[Span]) -> list[Span]:
    """WordPiece forgets its merges, and takes the longest token at each place, from the left."""
    matches, start = [], 0
    while start < len(spans):
        best, end = spans[start][0], start + 1
        text = vocabulary.marked(best)
        for place in range(start + 1, min(len(spans), start + vocabulary.longest)):
            text += vocabulary.data(spans[place][0])
            if (token := vocabulary.find(text)) is not None:
                best, end = token, place + 1
        matches.append((best, spans[start][1], spans[end - 1][2]))
        start = end
    return matches


class Split(NamedTuple):
    score: float
    """This is the log of its probability."""
    tokens: tuple[int, ...]


class _Path(NamedTuple):
    score: float
    token: int
    before: "_Path | None"


def _split_of(path: _Path) -> Split:
    tokens, last = [], path
    while last.before is not None:
        tokens.append(last.token)
        last = last.before
    return Split(path.score, tuple(reversed(tokens)))


def best_splits(listed: ListedTokens, spelled: str, limit: int) -> list[Split]:
    """Give unigram's likeliest ways to cut some text, best first. Among equals the longest last token wins."""
    ids, scores = listed.ids, listed.scores
    best = [[_Path(0.0, _GONE, None)]]
    for end in range(1, len(spelled) + 1):
        arriving = []
        for start in range(max(0, end - listed.longest), end):
            if (token := ids.get(spelled[start:end])) is not None:
                arriving += [_Path(path.score + scores[token], token, path) for path in best[start]]
        best.append(heapq.nlargest(limit, arriving, key=attrgetter("score")))
    return list(map(_split_of, best[-1]))


def _likeliest(start: ListedTokens, listed: ListedTokens, spans: Sequence[Span]) -> list[Span]:
    (split,) = best_splits(listed, "".join(start.spelled(token) for token, _, _ in spans), 1)
    found, first = [], 0
    for token in split.tokens:
        end = first + len(listed.spelled(token))
        found.append((token, spans[first][1], spans[end - 1][2]))
        first = end
    return found


def _likeliest_split(start: ListedTokens, listed: ListedTokens, spans: list[Span]) -> list[Span]:
    """The spans have the ids of `start`. Added, unknown and byte tokens keep theirs at every step."""
    found = []
    for is_text, run in groupby(spans, lambda span: start.kind(span[0]) == "text"):
        together = list(run)
        found += _likeliest(start, listed, together) if is_text else together
    return found


def _regrouped_ids(regroup: Callable[[list[Span]], list[Span]], symbols: tuple[int, ...]) -> list[int]:
    return [token for token, _, _ in regroup([(symbol, 0, 0) for symbol in symbols])]


class StepEncoder(Encoder):
    def __init__(self, definition: Definition, start: Definition, start_encoder: Encoder) -> None:
        self._definition, self._vocabulary, self._start = definition, definition.vocabulary, start_encoder
        if definition.model is Model.UNIGRAM:
            self._regroup = partial(_likeliest_split, start.vocabulary.listed, self._vocabulary.listed)
        else:
            self._regroup = partial(
                longest_matches if definition.model is Model.WORDPIECE else apply_merges, self._vocabulary
            )
        self._ids_of_word = lru_cache(WORDS_CACHED)(partial(_regrouped_ids, self._regroup))

    @cached_property
    def _compiled(self) -> Encoder:
        return encoder_for(self._definition)

    def ordinary(self, aliases: Sequence[AddedToken] = ()) -> Encoder:
        return self._compiled.ordinary(aliases)

    def expect(self, characters: int) -> None:
        self._compiled.expect(characters)

    def encode(self, text: str) -> list[int]:
        if len(text) > LONG_TEXT:
            return self._compiled.encode(text)
        words = (tuple([token for token, _, _ in word]) for word in self._start.words(text))
        return list(chain.from_iterable(map(self._ids_of_word, words)))

    def encode_many(self, texts: list[str]) -> Sequence[Any]:
        return self._compiled.encode_many(texts)

    def spans(self, text: str) -> list[Span]:
        return [span for word in self.words(text) for span in word]

    def words(self, text: str) -> Iterator[list[Span]]:
        return map(self._regroup, self._start.words(text))

    def decode(self, ids: Sequence[int]) -> str:
        return self._definition.pipeline.decode([self._vocabulary.spelled(token) for token in ids])
