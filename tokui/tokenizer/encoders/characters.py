"""Encode with one id for each character, through NumPy."""

from collections.abc import Sequence
from typing import Any

import numpy as np

from tokui.core.errors import TokuiError
from tokui.core.i18n import tr
from tokui.tokenizer.encoders.encoder import Encoder
from tokui.tokenizer.vocab import AddedToken, Span


class CharacterEncoder(Encoder):
    def __init__(self, name: str, characters: str) -> None:
        self._name, self._characters = name, characters
        codes = list(map(ord, characters))
        self._ids = np.full(max(codes, default=0) + 2, len(codes), np.uint32)
        self._ids[codes] = np.arange(len(codes))

    def ordinary(self, aliases: Sequence[AddedToken] = ()) -> Encoder:
        return self

    def _array(self, text: str) -> Any:
        codes = (
            np.frombuffer(text.encode(), np.uint8) if text.isascii() else np.frombuffer(text.encode("utf-32-le"), "<u4")
        )
        ids = self._ids.take(codes, mode="clip")
        if ids.max(initial=0) == len(self._characters):
            raise TokuiError(
                tr("{name} has no id for the character {text!r}.", name=self._name, text=text[ids.argmax()])
            )
        return ids

    def encode(self, text: str) -> list[int]:
        return self._array(text).tolist()

    def encode_many(self, texts: list[str]) -> list[Any]:
        return list(map(self._array, texts))

    def spans(self, text: str) -> list[Span]:
        return [(token, place, place + 1) for place, token in enumerate(self.encode(text))]

    def decode(self, ids: Sequence[int]) -> str:
        return "".join(map(self._characters.__getitem__, ids))
