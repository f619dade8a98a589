"""Typed text as tokens, with what it takes to say why they are so."""

from bisect import bisect_right
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from functools import cache, cached_property, partial
from typing import NamedTuple

from tokui.core.progress import SILENT, Monitor
from tokui.tokenizer.definition import Model
from tokui.tokenizer.encoders.regrouping import apply_merges, longest_matches
from tokui.tokenizer.tokens import Token
from tokui.tokenizer.value import Tokenizer
from tokui.tokenizer.vocabulary import Vocabulary

_SEARCHING = (Model.WORDPIECE, Model.UNIGRAM)


class Departure(NamedTuple):
    """A stretch of a word that WordPiece's longest match cuts in one way, and its merges in another."""

    matched: tuple[int, ...]
    trained: tuple[int, ...]


@dataclass(frozen=True, eq=False)
class Tokenized:
    tokenizer: Tokenizer | None = None
    text: str = ""
    tokens: tuple[Token, ...] = ()
    piece_edges: Sequence[int] = ()
    """Places in `tokens`, from 0 to the end. Empty for a published BPE, and for ids that came without a text."""
    departures: Mapping[int, Departure] = field(default_factory=dict)
    """By the place of each token that is in one."""
    missing: tuple[str, ...] = ()
    """What fell into byte tokens or the unknown token, each once. ASCII is last, as its bytes look like text."""

    @cached_property
    def unknown(self) -> int:
        return sum(token.kind == "unknown" for token in self.tokens)

    @property
    def searched_by(self) -> Model | None:
        """WordPiece or Unigram, which choose among ways to cut a piece."""
        return (
            self.tokenizer.model if self.tokenizer and self.piece_edges and self.tokenizer.model in _SEARCHING else None
        )

    def piece_at(self, place: int) -> range:
        after = bisect_right(self.piece_edges, place)
        return range(self.piece_edges[after - 1], self.piece_edges[after])


def _compare_cuts(vocabulary: Vocabulary, symbols: tuple[int, ...]) -> list[Departure | None]:
    """An entry for each token that longest match makes of one word."""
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
        for symbols in tokenizer.start.pieces(text):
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
        for piece in tokenizer.pieces(text):
            monitor.check()
            tokens += piece
            edges.append(len(tokens))
    else:
        tokens = tokenizer.tokenize(text)
    departures = {place: found for place, found in enumerate(_departures(tokenizer, text, monitor)) if found}
    return Tokenized(tokenizer, text, tuple(tokens), edges, departures, _missing(tokenizer, text, tokens))
