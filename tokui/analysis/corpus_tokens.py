"""Tokenize the corpus around a place in the spool, and find where a token or a pair next stands."""

import re
from collections import Counter
from collections.abc import Iterator
from itertools import accumulate, islice, pairwise
from typing import NamedTuple
from weakref import WeakKeyDictionary

from tokui.core.progress import Monitor
from tokui.core.text import CONTINUATION_BYTES
from tokui.corpus.spool import END, Spool
from tokui.tokenizer.definition import Model
from tokui.tokenizer.encoders.stepwise import apply_merges
from tokui.tokenizer.pipeline import WORD_END
from tokui.tokenizer.tokenizer import Tokenizer
from tokui.tokenizer.vocab import Token

MARGIN = 240  # This many bytes are read on each side, so that a word at the edge is tokenized whole.
SEARCH_BLOCK = 1 << 20
EXCERPTS, EXCERPT_BYTES, MOST_SIGHTINGS = 50, 2000, 300


class PlacedToken(NamedTuple):
    token: Token
    place: int
    """This is the offset of its first character in the spool."""
    last_character: str
    pairs_with_previous: bool
    gap: str
    """This lies before it and is in no token: whitespace that the split drops, or a newline between documents."""


def _documents(spool: Spool, start: int, length: int) -> Iterator[tuple[int, str]]:
    lead = spool.read(max(0, start - MARGIN), min(start, MARGIN)).rpartition(END)[2]
    lead = lead.lstrip(CONTINUATION_BYTES)
    data = spool.read(start - len(lead), len(lead) + length + MARGIN)
    place = start - len(lead) + len(data) - len(data := data.lstrip(CONTINUATION_BYTES))
    for document in data.split(END):
        yield place, document.decode("utf-8", "ignore")
        place += len(document) + 1


def _words(tokenizer: Tokenizer, text: str) -> Iterator[list[Token]]:
    """Yield each word's tokens as training has them. WordPiece's longest match would hide pairs that are counted."""
    if tokenizer.model is not Model.WORDPIECE or tokenizer.start is None:
        yield from tokenizer.words(text)
        return
    vocabulary = tokenizer.vocabulary
    for symbols in tokenizer.start.words(text):
        unmerged = {(symbol.id, symbol.start, symbol.end): symbol for symbol in symbols}
        spans = apply_merges(vocabulary, [(symbol.id, symbol.start, symbol.end) for symbol in symbols])
        yield [unmerged.get(span) or Token(span[0], vocabulary.data(span[0]), *span[1:]) for span in spans]


def tokens_from(spool: Spool, tokenizer: Tokenizer, start: int, length: int) -> Iterator[PlacedToken]:
    """Yield the tokens that lie in about `length` bytes from `start`."""
    gap = ""
    for place, text in _documents(spool, start, length):
        places = list(accumulate((len(character.encode()) for character in text), initial=place))
        end = 0
        for word in _words(tokenizer, text):
            for index, token in enumerate(word):
                if places[token.end] > start:
                    last = text[token.end - 1 : token.end]
                    yield PlacedToken(token, places[token.start], last, index > 0, gap + text[end : token.start])
                gap, end = "", token.end
        gap = "\n"


_samples: WeakKeyDictionary[Spool, tuple[bytes, dict[bytes, bytes]]] = WeakKeyDictionary()


def commonest_around(spool: Spool, fragment: bytes) -> bytes:
    """Find the whole characters that most often hold these bytes, in a sample from all over the corpus."""
    if spool not in _samples:
        _samples[spool] = "\n".join(spool.excerpts(EXCERPTS, EXCERPT_BYTES)).encode(), {}
    sample, known = _samples[spool]
    if fragment not in known:
        wholes: Counter[bytes] = Counter()
        for found in islice(re.finditer(re.escape(fragment) + rb"[\x80-\xbf]*", sample), MOST_SIGHTINGS):
            start = found.start()
            while sample[start] in CONTINUATION_BYTES:
                start -= 1
            wholes[sample[start : found.end()]] += 1
        known[fragment] = max(wholes, key=wholes.__getitem__, default=b"")
    return known[fragment]


def _stands_at(spool: Spool, tokenizer: Tokenizer, subject: tuple[int, ...], hit: int) -> int | None:
    length = sum(len(tokenizer.vocabulary.data(token)) for token in subject)
    nearby = list(tokens_from(spool, tokenizer, hit, length))
    for first, second in pairwise([*nearby, None]):
        if first is None or first.place > hit:
            break
        paired = second and second.pairs_with_previous and (second.token.id,) == subject[1:]
        if first.token.id == subject[0] and (len(subject) == 1 or paired):
            return first.place
    return None


def next_occurrence(
    spool: Spool, tokenizer: Tokenizer, subject: tuple[int, ...], after: int, monitor: Monitor
) -> int | None:
    """Find where a token or a pair next stands as such, going round the end of the corpus."""
    needle = b"".join(map(tokenizer.vocabulary.data, subject))
    if tokenizer.pipeline.ends_words:
        needle = needle.removesuffix(WORD_END.encode())
    for low, high in ((after + 1, spool.size), (0, after + 1)):
        for start in range(low, high, SEARCH_BLOCK):
            size = min(SEARCH_BLOCK, high - start)
            block, hit = spool.read(start, size + len(needle)), -1
            monitor.check()
            while 0 <= (hit := block.find(needle, hit + 1)) < size:
                monitor.check()
                place = _stands_at(spool, tokenizer, subject, start + hit)
                if place is not None and place >= low:
                    return place
    return None
