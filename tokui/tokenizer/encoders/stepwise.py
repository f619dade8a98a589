"""A tokenizer in training, at any step.

Building a library's object for each step would be slow, so the tokenizer that training began from normalises,
splits and encodes, and the merges learned since are applied here.
"""

import heapq
from collections.abc import Iterator, Sequence
from functools import cached_property
from typing import Any

from tokui.tokenizer.definition import Definition
from tokui.tokenizer.encoders.choosing import encoder_for
from tokui.tokenizer.encoders.encoder import Encoder
from tokui.tokenizer.tokens import Span
from tokui.tokenizer.vocabulary import Vocabulary

LONG_TEXT = 20_000  # Characters that are worth building the library's object for.
_GONE = -1


def apply_merges(vocabulary: Vocabulary, spans: list[Span]) -> list[Span]:
    """The tokens of one piece. Earlier merges go first."""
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


class StepEncoder(Encoder):
    def __init__(self, definition: Definition, start: Encoder) -> None:
        self._definition, self._vocabulary, self._start = definition, definition.vocabulary, start

    @cached_property
    def _compiled(self) -> Encoder:
        return encoder_for(self._definition)

    def ordinary(self) -> Encoder:
        return self._compiled.ordinary()

    def encode(self, text: str) -> list[int]:
        return self._compiled.encode(text) if len(text) > LONG_TEXT else [token for token, _, _ in self.spans(text)]

    def encode_many(self, texts: list[str]) -> Sequence[Any]:
        return self._compiled.encode_many(texts)

    def spans(self, text: str) -> list[Span]:
        return [span for piece in self.pieces(text) for span in piece]

    def pieces(self, text: str) -> Iterator[list[Span]]:
        return (apply_merges(self._vocabulary, piece) for piece in self._start.pieces(text))

    def decode(self, ids: Sequence[int]) -> str:
        return self._definition.pipeline.decode([self._vocabulary.spelled(token) for token in ids])
