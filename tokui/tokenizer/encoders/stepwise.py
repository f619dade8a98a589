"""Our own tokenizer, at any step.

Building a `tokenizers` object for each step would be slow, so one without merges normalises and splits,
and the merges are applied here.
"""

import heapq
import json
from collections.abc import Iterator, Mapping, Sequence
from functools import cached_property, lru_cache
from itertools import groupby
from typing import Any

import tokenizers

from tokui.tokenizer.encoders.huggingface import HuggingFaceEncoder
from tokui.tokenizer.recipe import Recipe
from tokui.tokenizer.spec import tokenizer_config, tokenizer_spec
from tokui.tokenizer.value import Token, Tokenizer
from tokui.tokenizer.vocabulary import Vocabulary

LONG_TEXT = 20_000


def _compile(vocabulary: Vocabulary) -> tokenizers.Tokenizer:
    return tokenizers.Tokenizer.from_str(json.dumps(tokenizer_spec(vocabulary)))


@lru_cache(maxsize=4)
def _without_merges(recipe: Recipe, alphabet: str) -> tokenizers.Tokenizer:
    return _compile(Vocabulary.start(recipe, alphabet))


def _apply_merges(vocabulary: Vocabulary, symbols: list[int]) -> list[tuple[int, int, int]]:
    """The tokens of one piece, each with its first and last symbol's place. Earlier merges go first."""
    merged, size = vocabulary.merged, len(symbols)
    following, preceding = list(range(1, size + 1)), list(range(-1, size))
    queue = [(token, place) for place in range(size - 1) if (token := merged(symbols[place], symbols[place + 1]))]
    heapq.heapify(queue)
    while queue:
        token, place = heapq.heappop(queue)
        right = following[place]
        if right == size or merged(symbols[place], symbols[right]) != token:
            continue
        symbols[place], symbols[right] = token, -1
        before, after = preceding[place], following[right]
        following[place], preceding[after] = after, place
        if before >= 0 and (grown := merged(symbols[before], token)):
            heapq.heappush(queue, (grown, before))
        if after < size and (grown := merged(token, symbols[after])):
            heapq.heappush(queue, (grown, place))
    return [(token, place, following[place] - 1) for place, token in enumerate(symbols) if token >= 0]


class StepEncoder(Tokenizer):
    def __init__(self, vocabulary: Vocabulary, name: str = "this BPE") -> None:
        self.vocabulary, self.name, self.vocab_size = vocabulary, name, vocabulary.size
        self.unknown_id = vocabulary.unknown_id
        self._base = _without_merges(vocabulary.recipe, vocabulary.alphabet)

    @cached_property
    def compiled(self) -> HuggingFaceEncoder:
        """The same tokenizer for bulk work."""
        return HuggingFaceEncoder(self.name, _compile(self.vocabulary))

    @cached_property
    def config(self) -> Mapping[str, Any]:  # type: ignore[override]
        return tokenizer_config(self.vocabulary.recipe)

    def ordinary(self) -> Tokenizer:
        return self.compiled.ordinary()

    def encode_many(self, texts: list[str]) -> list[list[int]]:
        return self.compiled.encode_many(texts)

    def is_byte_token(self, token: int) -> bool:
        return self.vocabulary.is_fallback(token)

    def encode(self, text: str) -> list[int]:
        return self.compiled.encode(text) if len(text) > LONG_TEXT else [token.id for token in self.tokenize(text)]

    def tokenize(self, text: str) -> list[Token]:
        return [token for piece in self.pieces(text) for token in piece]

    def pieces(self, text: str) -> Iterator[list[Token]]:
        """The tokens of each piece that the split makes. Only tokens within a piece can pair."""
        vocabulary = self.vocabulary
        encoding = self._base.encode(text, add_special_tokens=False)
        symbols, offsets, unknown = encoding.ids, encoding.offsets, vocabulary.unknown_id
        first = 0
        for _, piece in groupby(encoding.word_ids):
            size, tokens = len(list(piece)), []
            for token, low, high in _apply_merges(vocabulary, symbols[first : first + size]):
                start, end, data = offsets[first + low][0], offsets[first + high][1], vocabulary.data(token)
                if token == unknown and text[start:end].encode() != data:
                    tokens.append(Token(token, text[start:end].encode(), start, end, "unknown"))
                else:
                    tokens.append(Token(token, data, start, end, "special" if vocabulary.is_special(token) else "text"))
            first += size
            yield tokens

    def token_bytes(self, token: int) -> bytes | None:
        return self.vocabulary.data(token) if 0 <= token < self.vocab_size else None

    def decode_own(self, ids: Sequence[int]) -> str:
        return self._base.decoder.decode([self.vocabulary.spelling(token) for token in ids]) if ids else ""
