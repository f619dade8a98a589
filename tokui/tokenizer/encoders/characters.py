"""One id for each character, as in nanoGPT's character recipe."""

from collections.abc import Sequence
from typing import Any

import numpy as np

from tokui.core.errors import TokuiError
from tokui.tokenizer.value import Token, Tokenizer


class CharacterEncoder(Tokenizer):
    def __init__(self, name: str, characters: str) -> None:
        self.name, self.characters, self.vocab_size = name, characters, len(characters)
        codes = list(map(ord, characters))
        self._ids = np.full(max(codes, default=0) + 2, len(codes), np.uint32)
        self._ids[codes] = np.arange(len(codes))

    def ordinary(self) -> Tokenizer:
        return self

    def _array(self, text: str) -> Any:
        codes = (
            np.frombuffer(text.encode(), np.uint8) if text.isascii() else np.frombuffer(text.encode("utf-32-le"), "<u4")
        )
        ids = self._ids.take(codes, mode="clip")
        if ids.max(initial=0) == self.vocab_size:
            raise TokuiError(f"{self.name} has no id for the character {text[ids.argmax()]!r}.")
        return ids

    def encode(self, text: str) -> list[int]:
        return self._array(text).tolist()

    def encode_many(self, texts: list[str]) -> list[Any]:
        return list(map(self._array, texts))

    def tokenize(self, text: str) -> list[Token]:
        return self.tokens_of(self.encode(text))

    def token_bytes(self, token: int) -> bytes | None:
        return self.characters[token].encode() if 0 <= token < self.vocab_size else None

    def decode_own(self, ids: Sequence[int]) -> str:
        return "".join(map(self.characters.__getitem__, ids))
