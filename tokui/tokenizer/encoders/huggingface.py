"""Any model of tokenizer.json, through `tokenizers`."""

import json
from collections.abc import Iterator, Sequence
from itertools import groupby
from typing import Any

import tokenizers

from tokui.tokenizer.definition import Definition
from tokui.tokenizer.encoders.encoder import Encoder
from tokui.tokenizer.spec import spec_of
from tokui.tokenizer.tokens import Span


def _spans(encoding: Any) -> list[Span]:
    return [(token, start, end) for token, (start, end) in zip(encoding.ids, encoding.offsets, strict=True)]


class HuggingFaceEncoder(Encoder):
    def __init__(self, compiled: tokenizers.Tokenizer) -> None:
        compiled.no_truncation()
        compiled.no_padding()
        self._compiled = compiled

    @classmethod
    def of(cls, definition: Definition) -> "HuggingFaceEncoder":
        return cls(tokenizers.Tokenizer.from_str(json.dumps(spec_of(definition))))

    def ordinary(self) -> Encoder:
        twin = tokenizers.Tokenizer.from_str(self._compiled.to_str())
        twin.encode_special_tokens = True
        return HuggingFaceEncoder(twin)

    def encode(self, text: str) -> list[int]:
        return self.encode_many([text])[0]

    def encode_many(self, texts: list[str]) -> list[list[int]]:
        return [encoding.ids for encoding in self._compiled.encode_batch_fast(texts, add_special_tokens=False)]

    def spans(self, text: str) -> list[Span]:
        # Only the batch call lets go of the interpreter lock.
        return _spans(self._compiled.encode_batch([text], add_special_tokens=False)[0])

    def pieces(self, text: str) -> Iterator[list[Span]]:
        encoding = self._compiled.encode(text, add_special_tokens=False)
        spans, first = _spans(encoding), 0
        for _, piece in groupby(encoding.word_ids):
            end = first + len(list(piece))
            yield spans[first:end]
            first = end

    def decode(self, ids: Sequence[int]) -> str:
        return self._compiled.decode(list(ids), skip_special_tokens=False)
