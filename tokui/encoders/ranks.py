"""A tiktoken encoding."""

from collections.abc import Callable, Sequence
from typing import Any, TypeVar

from tiktoken import Encoding

from tokui.bpe.pipeline import special_roles
from tokui.display import CONTINUATION_BYTES
from tokui.encoders.base import Encoder, Token
from tokui.errors import TokuiError

Ids = TypeVar("Ids")


class TiktokenEncoder(Encoder):
    def __init__(self, name: str, encoding: Encoding, specials_are_text: bool = False) -> None:
        self.name, self.encoding, self.vocab_size = name, encoding, encoding.n_vocab
        self._allowed = set() if specials_are_text else encoding.special_tokens_set
        self.config = special_roles(encoding.special_tokens_set)

    def ordinary(self) -> Encoder:
        return TiktokenEncoder(self.name, self.encoding, specials_are_text=True)

    def _encoded(self, encode: Callable[..., Ids], text: str) -> Ids:
        try:
            return encode(text, allowed_special=self._allowed, disallowed_special=())
        except BaseException as error:  # Its regex engine gives up on a million spaces, at times by a panic.
            if not isinstance(error, ValueError) and type(error).__name__ != "PanicException":
                raise
            raise TokuiError(f"tiktoken cannot encode this text with {self.name}: {error}") from None

    def encode(self, text: str) -> list[int]:
        return self._encoded(self.encoding.encode, text)

    def encode_many(self, texts: list[str]) -> list[Any]:
        # An array spares a long text an object for each id, and costs a short one more than it saves.
        return [
            self._encoded(self.encoding.encode_to_numpy, text) if len(text) > 999 else self.encode(text)
            for text in texts
        ]

    def tokenize(self, text: str) -> list[Token]:
        tokens, begun = [], 0
        for token in self.encode(text):
            data = self.encoding.decode_single_token_bytes(token)
            start = begun - (data[0] in CONTINUATION_BYTES)
            begun += len(data.translate(None, CONTINUATION_BYTES))
            tokens.append(
                Token(token, data, start, begun, "special" if self.encoding.is_special_token(token) else "text")
            )
        return tokens

    def token_bytes(self, token: int) -> bytes | None:
        try:
            return self.encoding.decode_single_token_bytes(token)
        except (KeyError, OverflowError):
            return None

    def decode_own(self, ids: Sequence[int]) -> str:
        return self.encoding.decode(ids)
