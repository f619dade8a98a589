"""Coloured tokens over their ids."""

from collections.abc import Sequence

from rich.cells import cell_len
from rich.console import Console
from rich.text import Text

from tokui.chips import chip_rows
from tokui.display import TOKEN_COLOURS, TOKEN_COLOURS_16, colour_indices, visible
from tokui.encoders.base import Token


def draw_tokens(tokens: Sequence[Token], caption: str) -> None:
    detected = Console()
    # Through `ssh host tokui ...` there is no terminal to ask, and nearly all have 256 colours.
    console = detected if detected.is_terminal else Console(force_terminal=True, color_system="256")
    palette = TOKEN_COLOURS_16 if console.color_system in ("standard", "windows") else TOKEN_COLOURS
    colours = colour_indices([token.id for token in tokens], len(palette))
    for row in chip_rows(tokens, console.width, cell_len):
        labels, numbers = Text(), Text(style="dim")
        for chip in row:
            style = "reverse" if tokens[chip.place].kind != "text" else f"black on {palette[colours[chip.place]]}"
            labels.append(chip.label + " " * (chip.width - cell_len(chip.label)), style).append(" ")
            numbers.append(chip.number.ljust(chip.width + 1))
        console.print(labels[:-1], numbers[:-1], sep="\n", soft_wrap=True)
    console.print(Text(visible(caption), "bold"))
