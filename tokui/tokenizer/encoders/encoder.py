"""A tokenizer asks this of the library that runs it."""

from abc import ABC, abstractmethod
from collections.abc import Iterator, Sequence
from typing import Any

from tokui.tokenizer.definition import Definition
from tokui.tokenizer.vocab import AddedToken, Span


def as_list(ids: Any) -> list[int]:
    """`encode_many` gives a list or an array for each text."""
    return ids if isinstance(ids, list) else ids.tolist()


class Encoder(ABC):
    @abstractmethod
    def encode(self, text: str) -> list[int]: ...

    @abstractmethod
    def encode_many(self, texts: list[str]) -> Sequence[Any]: ...

    @abstractmethod
    def spans(self, text: str) -> list[Span]: ...

    @abstractmethod
    def decode(self, ids: Sequence[int]) -> str: ...

    @abstractmethod
    def ordinary(self, aliases: Sequence[AddedToken] = ()) -> "Encoder":
        """Give an encoder for which special-token text is text, and each of the `aliases` gives its id."""

    def for_pipeline(self, definition: Definition) -> "Encoder | None":
        """Give an encoder that shares this one's model, if it can. The definition differs only in its pipeline."""
        return None

    def expect(self, characters: int) -> None:  # noqa: B027
        """Hear how much text `encode_many` is about to get. That may be worth building something faster for."""

    @property
    def is_building(self) -> bool:
        """Tell whether `encode_many` would have to wait for that."""
        return False

    def words(self, text: str) -> Iterator[list[Span]]:
        """Where the library does not say where its split cuts, the text is one word."""
        yield self.spans(text)
