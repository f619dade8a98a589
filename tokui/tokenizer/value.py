"""What tokui asks of a tokenizer."""

from abc import ABC, abstractmethod
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any, Literal, NamedTuple

from tokui.core.errors import TokuiError

Kind = Literal["text", "special", "unknown"]


class Token(NamedTuple):
    id: int
    data: bytes
    """The token's own bytes. For an unknown token, the text that it stands for."""
    start: int
    end: int
    """Offsets in characters. The tokens of one split character all span that character."""
    kind: Kind = "text"


class Tokenizer(ABC):
    """Text must be well formed. Special-token text is the special token; nothing is added to it."""

    name: str
    vocab_size: int
    unknown_id: int | None = None
    config: Mapping[str, Any] = {}
    """As in tokenizer_config.json, with each special token's role as a plain string."""
    files: tuple[Path, ...] = ()
    """What it was read from."""

    @abstractmethod
    def encode(self, text: str) -> list[int]: ...

    @abstractmethod
    def tokenize(self, text: str) -> list[Token]: ...

    @abstractmethod
    def token_bytes(self, token: int) -> bytes | None:
        """None where no token has this id."""

    @abstractmethod
    def decode_own(self, ids: Sequence[int]) -> str:
        """For ids that this tokenizer gave, which need no check."""

    @abstractmethod
    def ordinary(self) -> "Tokenizer":
        """The same tokenizer, but special-token text is text."""

    def encode_many(self, texts: list[str]) -> Sequence[Any]:
        """A list or an array of ids for each text. Several threads may call it."""
        return list(map(self.encode, texts))

    def is_byte_token(self, token: int) -> bool:
        """Whether it is `<0xNN>`, which stands in where the vocabulary lacks a character."""
        return False

    def decode(self, ids: Sequence[int]) -> str:
        for token in dict.fromkeys(ids):
            if not 0 <= token < self.vocab_size or self.token_bytes(token) is None:
                raise TokuiError(
                    f"{self.name} has no token with id {token}; its ids run from 0 to {self.vocab_size - 1}."
                )
        return self.decode_own(ids)

    def tokens_of(self, ids: Sequence[int]) -> list[Token]:
        """Ids that come without a text. Each token's offsets are its place in the list."""
        return [Token(token, self.token_bytes(token) or b"", at, at + 1) for at, token in enumerate(ids)]
