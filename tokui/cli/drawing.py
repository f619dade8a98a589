"""Coloured tokens and tables on a terminal."""

from collections.abc import Sequence

from rich.cells import cell_len
from rich.console import Console
from rich.text import Text

from tokui.core.display import TOKEN_COLOURS, TOKEN_COLOURS_16, colour_indices, visible
from tokui.tokenizer.chips import chip_rows
from tokui.tokenizer.tokens import Token


def draw_tokens(tokens: Sequence[Token], caption: str, marked: Sequence[bool] = ()) -> None:
    """The ids of `marked` tokens get a star."""
    detected = Console()
    # Through `ssh host tokui ...` there is no terminal to ask, and nearly all have 256 colours.
    console = detected if detected.is_terminal else Console(force_terminal=True, color_system="256")
    palette = TOKEN_COLOURS_16 if console.color_system in ("standard", "windows") else TOKEN_COLOURS
    colours = colour_indices([token.id for token in tokens], len(palette))
    for row in chip_rows(tokens, console.width - 1, cell_len):
        labels, numbers = Text(), Text()
        for chip in row:
            style = "reverse" if tokens[chip.place].kind != "text" else f"black on {palette[colours[chip.place]]}"
            labels.append(chip.label + " " * (chip.width - cell_len(chip.label)), style).append(" ")
            if marked and marked[chip.place]:
                numbers.append(f"{chip.number}*".ljust(chip.width + 1), "bold green")
            else:
                numbers.append(chip.number.ljust(chip.width + 1), "dim")
        console.print(labels, numbers, sep="\n", soft_wrap=True)
    console.print(Text(visible(caption), "bold"))


def table_lines(rows: Sequence[Sequence[str]]) -> list[str]:
    """The first column to the left, the others to the right."""
    rows = [list(map(visible, row)) for row in rows]
    widths = [max(map(cell_len, column)) for column in zip(*rows, strict=True)]
    gaps = [[" " * (width - cell_len(cell)) for cell, width in zip(row, widths, strict=True)] for row in rows]
    return [
        "  ".join([row[0] + gap[0], *map(str.__add__, gap[1:], row[1:])]) for row, gap in zip(rows, gaps, strict=True)
    ]
