"""A tokenizer in training, at any step.

Building a library's object for each step would be slow, so the tokenizer that training began from normalises,
splits and encodes, and what has been learned since is applied here.
"""

from collections.abc import Iterator, Sequence
from functools import cached_property, partial
from typing import Any

from tokui.tokenizer.definition import Definition, Model
from tokui.tokenizer.encoders.choosing import encoder_for
from tokui.tokenizer.encoders.encoder import Encoder
from tokui.tokenizer.encoders.regrouping import apply_merges, likeliest_split, longest_matches
from tokui.tokenizer.tokens import AddedToken, Span

LONG_TEXT = 20_000  # Characters that are worth building the library's object for.


class StepEncoder(Encoder):
    def __init__(self, definition: Definition, start: Definition, start_encoder: Encoder) -> None:
        self._definition, self._vocabulary, self._start = definition, definition.vocabulary, start_encoder
        if definition.model is Model.UNIGRAM:
            self._regroup = partial(likeliest_split, start.vocabulary.listed, self._vocabulary.listed)
        else:
            self._regroup = partial(
                longest_matches if definition.model is Model.WORDPIECE else apply_merges, self._vocabulary
            )

    @cached_property
    def _compiled(self) -> Encoder:
        return encoder_for(self._definition)

    def ordinary(self, aliases: Sequence[AddedToken] = ()) -> Encoder:
        return self._compiled.ordinary(aliases)

    def encode(self, text: str) -> list[int]:
        return self._compiled.encode(text) if len(text) > LONG_TEXT else [token for token, _, _ in self.spans(text)]

    def encode_many(self, texts: list[str]) -> Sequence[Any]:
        return self._compiled.encode_many(texts)

    def spans(self, text: str) -> list[Span]:
        return [span for piece in self.pieces(text) for span in piece]

    def pieces(self, text: str) -> Iterator[list[Span]]:
        return map(self._regroup, self._start.pieces(text))

    def decode(self, ids: Sequence[int]) -> str:
        return self._definition.pipeline.decode([self._vocabulary.spelled(token) for token in ids])
