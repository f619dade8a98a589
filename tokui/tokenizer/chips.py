"""Arrange tokens over their ids, for the app and for `tokui encode`."""

from collections.abc import Callable, Container, Sequence
from typing import NamedTuple

from tokui.core.text import token_label
from tokui.tokenizer.vocab import Token, Vocabulary


class Chip(NamedTuple):
    place: int
    """This says which token it is, since one that is wider than a row makes several chips."""
    label: str
    number: str
    width: int


def wrap_cells(text: str, width: int, measure: Callable[[str], int]) -> list[str]:
    """Cut between characters, so that no part takes more than `width` cells."""
    if measure(text) <= width:
        return [text]
    parts, used = [""], 0
    for character in text:
        if used + measure(character) > width and parts[-1]:
            parts.append("")
            used = 0
        parts[-1] += character
        used += measure(character)
    return parts


def with_marks(vocabulary: Vocabulary, tokens: Sequence[Token]) -> Sequence[Token]:
    """Give the tokens as people see them, with ## where WordPiece goes on with a word."""
    if not vocabulary.listed.spelling.prefix:
        return tokens
    return [token._replace(data=vocabulary.marked(token.id)) if token.kind == "text" else token for token in tokens]


def chip_rows(
    tokens: Sequence[Token], width: int, measure: Callable[[str], int], starred: Container[int] = ()
) -> list[list[Chip]]:
    """Make rows of chips that fit `width` with a cell between them.

    A newline in the text ends a row. The ids at the `starred` places get a star.
    """
    rows: list[list[Chip]] = [[]]
    used = 0
    for place, token in enumerate(tokens):
        number = f"{token.id}?" if token.kind == "unknown" else str(token.id)
        number += "*" if place in starred else ""
        for label in wrap_cells(token_label(token.data) or "∅", width, measure):
            chip = Chip(place, label, number, max(measure(label), len(number)))
            number = ""
            if rows[-1] and used + chip.width > width:
                rows.append([])
                used = 0
            rows[-1].append(chip)
            used += chip.width + 1
        if b"\n" in token.data:
            used = width
    return rows if tokens else []
