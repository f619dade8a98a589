"""Draw coloured tokens and tables on a terminal."""

import shutil
from collections.abc import Sequence

from rich.cells import cell_len, set_cell_size
from rich.console import Console
from rich.text import Text

from tokui.core.text import TOKEN_COLOURS, TOKEN_COLOURS_16, colour_indices, visible
from tokui.tokenizer.chips import chip_rows
from tokui.tokenizer.vocab import Token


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
    """Align the first column left and the others right. A name that leaves no room gets a line of its own."""
    width = shutil.get_terminal_size().columns
    rows = [list(map(visible, row)) for row in rows]
    name_width, *widths = (max(map(cell_len, column)) for column in zip(*rows, strict=True))
    gap = 2 if name_width + sum(widths) + 2 * len(widths) <= width else 1
    name_width = min(name_width, max(0, width - sum(widths) - gap * len(widths)))
    lines = []
    for name, *cells in rows:
        if cell_len(name) > name_width:
            lines.append(name)
            name = ""
        figures = (" " * (gap + room - cell_len(cell)) + cell for cell, room in zip(cells, widths, strict=True))
        lines.append(set_cell_size(name, name_width) + "".join(figures))
    return lines
