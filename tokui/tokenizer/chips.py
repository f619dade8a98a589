"""Arrange tokens over their ids, for the app and for `tokui encode`."""

from collections.abc import Callable, Container, Sequence
from typing import NamedTuple

from tokui.tokenizer.labels import Label, Part, joined
from tokui.tokenizer.vocab import Token

_EMPTY = Label((Part("∅"),))


class Chip(NamedTuple):
    place: int
    """This says which token it is, since one that is wider than a row makes several chips."""
    parts: tuple[Part, ...]
    """They are padded to the chip's width."""
    number: str
    width: int


def chip_rows(
    tokens: Sequence[Token],
    labels: Sequence[Label],
    width: int,
    measure: Callable[[str], int],
    starred: Container[int] = (),
) -> list[list[Chip]]:
    """Make rows of chips that fit `width` with a cell between them.

    A newline in the text ends a row. The ids at the `starred` places get a star, and a token with a suspect gets !.
    """
    rows: list[list[Chip]] = [[]]
    used = 0
    for place, (token, label) in enumerate(zip(tokens, labels, strict=True)):
        number = f"{token.id}?" if token.kind == "unknown" else str(token.id)
        number += ("!" if label.suspects else "") + ("*" if place in starred else "")
        for parts in (label if label.text else _EMPTY).wrapped(width, measure):
            cells = sum(measure(part.text) for part in parts)
            padded = joined(*parts, Part(" " * (len(number) - cells))) if len(number) > cells else parts
            chip = Chip(place, padded, number, max(cells, len(number)))
            number = ""
            if rows[-1] and used + chip.width > width:
                rows.append([])
                used = 0
            rows[-1].append(chip)
            used += chip.width + 1
        if b"\n" in token.data:
            used = width
    return rows if tokens else []
