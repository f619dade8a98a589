"""Make Rich, and so Textual, measure text as terminals draw it. The app and the commands both measure by Rich."""

from collections.abc import Iterator
from functools import cache
from itertools import groupby
from unicodedata import category

from rich import cells
from rich._unicode_data import load


def _with_spacing_marks(first: int, last: int) -> Iterator[tuple[int, int, int]]:
    for is_spacing, group in groupby(range(first, last + 1), lambda code: category(chr(code)) == "Mc"):
        codes = list(group)
        yield codes[0], codes[-1], int(is_spacing)


@cache
def _table(unicode_version: str = "auto") -> cells.CellTable:
    table = load(unicode_version)
    widths: list[tuple[int, int, int]] = []
    for first, last, width in table.widths:
        widths += [(first, last, width)] if width else _with_spacing_marks(first, last)
    return table._replace(widths=widths)


def give_vowel_signs_a_cell() -> None:
    """Rich gives none to a sign such as Hindi's ा. Terminals give it one, so rows would overrun their borders."""
    cells.load_cell_table = _table  # type: ignore[attr-defined]
    cells.get_character_cell_size.cache_clear()
    cells.cached_cell_len.cache_clear()
