"""What tokui asks of a tokenizer."""

from abc import ABC, abstractmethod
from collections.abc import Sequence
from typing import Literal, NamedTuple

from tokui.errors import TokuiError

Kind = Literal["text", "special", "unknown"]


class Token(NamedTuple):
    id: int
    data: bytes
    """The token's own bytes. For an unknown token, the text that it stands for."""
    start: int
    end: int
    """Offsets in characters. The tokens of one split character all span that character."""
    kind: Kind = "text"


class Encoder(ABC):
    """Text must be well formed. Special-token text is the special token; nothing is added to it."""

    name: str
    vocab_size: int

    @abstractmethod
    def encode(self, text: str) -> list[int]: ...

    @abstractmethod
    def tokenize(self, text: str) -> list[Token]: ...

    @abstractmethod
    def token_bytes(self, token: int) -> bytes | None:
        """None where no token has this id."""

    @abstractmethod
    def _decode(self, ids: Sequence[int]) -> str: ...

    def decode(self, ids: Sequence[int]) -> str:
        for token in dict.fromkeys(ids):
            if not 0 <= token < self.vocab_size or self.token_bytes(token) is None:
                raise TokuiError(
                    f"{self.name} has no token with id {token}; its ids run from 0 to {self.vocab_size - 1}."
                )
        return self._decode(ids)
