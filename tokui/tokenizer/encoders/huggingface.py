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


def _with_specials_out_of_reach(text: str) -> str:
    """Unigram finds `</s>` in its own table too, so that gets a name that no text holds."""
    spec = json.loads(text)
    vocab = spec["model"]["vocab"]
    for token in spec["added_tokens"]:
        if token["special"] and token["id"] < len(vocab):
            token["content"] = vocab[token["id"]][0] = "\U0010ffff" + token["content"]
    return json.dumps(spec)


class HuggingFaceEncoder(Encoder):
    def __init__(self, compiled: tokenizers.Tokenizer, decoding: tokenizers.Tokenizer | None = None) -> None:
        compiled.no_truncation()
        compiled.no_padding()
        self._compiled, self._decoding = compiled, decoding or compiled

    @classmethod
    def of(cls, definition: Definition) -> "HuggingFaceEncoder":
        return cls(tokenizers.Tokenizer.from_str(json.dumps(spec_of(definition))))

    def ordinary(self) -> Encoder:
        text = self._compiled.to_str()
        if isinstance(self._compiled.model, tokenizers.models.Unigram):
            text = _with_specials_out_of_reach(text)
        twin = tokenizers.Tokenizer.from_str(text)
        twin.encode_special_tokens = True
        return HuggingFaceEncoder(twin, self._decoding)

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
        return self._decoding.decode(list(ids), skip_special_tokens=False)
