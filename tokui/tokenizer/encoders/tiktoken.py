"""Encode by ranks, through tiktoken."""

import threading
from collections.abc import Callable, Sequence
from typing import Any, TypeVar

from tiktoken import Encoding

from tokui.core.errors import TokuiError
from tokui.core.i18n import tr
from tokui.core.text import CONTINUATION_BYTES
from tokui.tokenizer.definition import Definition
from tokui.tokenizer.encoders.encoder import Encoder, as_list
from tokui.tokenizer.encoders.fastokens import Build, FastPath, from_ranks
from tokui.tokenizer.pipeline import Pipeline
from tokui.tokenizer.vocab import AddedToken, Span

Ids = TypeVar("Ids")
COPY_AFTER = 20
"""Encoding this many characters for each token of the vocabulary takes longer than making a copy."""


def parts_of(encoding: Encoding) -> tuple[str, dict[bytes, int], dict[str, int]]:
    """Give the pattern, the ranks and the special tokens. Their names are private, so tiktoken's version is pinned."""
    return encoding._pat_str, encoding._mergeable_ranks, encoding._special_tokens


class _PerThread(threading.local):
    """Threads that share an encoding contend for its regex's scratch space, so a busy one gets its own copy."""

    def __init__(self, shared: Encoding) -> None:
        self._shared = self._encoding = shared
        self._characters = 0

    def encoding_for(self, texts: list[str]) -> Encoding:
        shared = self._shared
        if self._encoding is shared and self._characters >= COPY_AFTER * shared.n_vocab:
            pattern, ranks, specials = parts_of(shared)
            self._encoding = Encoding(shared.name, pat_str=pattern, mergeable_ranks=ranks, special_tokens=specials)
        self._characters += sum(map(len, texts))
        return self._encoding


class RanksEncoder(Encoder):
    def __init__(self, name: str, encoding: Encoding, pipeline: Pipeline, specials_are_text: bool = False) -> None:
        self._name, self._encoding, self._pipeline = name, encoding, pipeline
        self._normalized = pipeline.normalizing()
        self._allowed = set() if specials_are_text else encoding.special_tokens_set
        self._per_thread = _PerThread(encoding)
        self._fast = FastPath(encoding.n_vocab)

    @classmethod
    def of(cls, definition: Definition) -> "RanksEncoder":
        vocabulary, pattern = definition.vocabulary, definition.pipeline.pattern
        assert pattern is not None
        ranks = {vocabulary.data(token): token for token in (*vocabulary.listed.entries, *vocabulary.learned)}
        specials = {token.content: token.id for token in definition.added}
        encoding = Encoding(definition.name, pat_str=pattern, mergeable_ranks=ranks, special_tokens=specials)
        return cls(definition.name, encoding, definition.pipeline)

    def ordinary(self, aliases: Sequence[AddedToken] = ()) -> Encoder:
        if not aliases:
            return RanksEncoder(self._name, self._encoding, self._pipeline, specials_are_text=True)
        own, specials = self._encoding, {alias.content: alias.id for alias in aliases}
        pattern, ranks, _ = parts_of(own)
        twin = Encoding(own.name, pat_str=pattern, mergeable_ranks=ranks, special_tokens=specials)
        return RanksEncoder(self._name, twin, self._pipeline)

    def _encoded(self, encode: Callable[..., Ids], text: str) -> Ids:
        try:
            return encode(self._normalized(text), allowed_special=self._allowed, disallowed_special=())
        except BaseException as error:  # Its regex engine gives up on a million spaces, at times by a panic.
            if not isinstance(error, ValueError) and type(error).__name__ != "PanicException":
                raise
            raise TokuiError(
                tr("tiktoken cannot encode this text with {name}: {error}", name=self._name, error=error)
            ) from None

    def encode(self, text: str) -> list[int]:
        if self._fast.is_open:
            return as_list(self._fast.encode_many([text], self._by_reference)[0])
        return self._encoded(self._encoding.encode, text)

    def expect(self, characters: int) -> None:
        self._fast.expect(characters, self._fast_build)

    @property
    def is_building(self) -> bool:
        return self._fast.is_building

    def _fast_build(self) -> Build | None:
        pattern, ranks, specials = parts_of(self._encoding)
        return from_ranks(pattern, ranks, specials if self._allowed else {}, self._normalized)

    def encode_many(self, texts: list[str]) -> Sequence[Any]:
        self.expect(sum(map(len, texts)))
        return self._fast.encode_many(texts, self._by_reference)

    def _by_reference(self, texts: list[str]) -> list[Any]:
        encoding = self._per_thread.encoding_for(texts)
        # An array spares a long text an object for each id, and costs a short one more than it saves.
        return [self._encoded(encoding.encode_to_numpy if len(text) > 999 else encoding.encode, text) for text in texts]

    def spans(self, text: str) -> list[Span]:
        spans, begun = [], 0
        for token in self.encode(text):
            data = self._encoding.decode_single_token_bytes(token)
            start = begun - 1 if data[0] in CONTINUATION_BYTES else begun
            begun += len(data.translate(None, CONTINUATION_BYTES))
            spans.append((token, start, begun))
        if self._normalized(text) == text:
            return spans
        origins = self._pipeline.origins(text)
        return [(token, origins[start][0], origins[end - 1][1]) for token, start, end in spans]

    def decode(self, ids: Sequence[int]) -> str:
        return self._encoding.decode(ids)
