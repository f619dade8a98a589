"""Single tokens: as a vocabulary has them, and as they stand in a text."""

from typing import Literal, NamedTuple

Kind = Literal["text", "byte", "added", "special", "unknown"]
"""`byte` is `<0xNN>`, which stands in for a missing character. Added and special tokens are never split."""
Pair = tuple[int, int]
Span = tuple[int, int, int]
"""An id, with the start and the end of its characters."""


class Token(NamedTuple):
    id: int
    data: bytes
    """The token's own bytes. For an unknown token, the text that it stands for."""
    start: int
    end: int
    """Offsets in characters. The tokens of one split character all span that character."""
    kind: Literal["text", "special", "unknown"] = "text"


class AddedToken(NamedTuple):
    """The fields are those of tokenizer.json."""

    id: int
    content: str
    single_word: bool = False
    lstrip: bool = False
    rstrip: bool = False
    normalized: bool = False
    special: bool = True
