"""Draw coloured tokens and tables on a terminal."""

import shutil
import sys
from collections.abc import Iterable, Sequence

from rich.cells import cell_len, set_cell_size
from rich.console import Console
from rich.text import Text

from tokui.core.i18n import tr, tr_n
from tokui.core.suspects import Suspect, find_suspects
from tokui.core.text import (
    INSIDE,
    SUSPECT_STYLE,
    SUSPECT_STYLE_16,
    TOKEN_COLOURS,
    TOKEN_COLOURS_16,
    colour_indices,
    visible,
    visible_lines,
)
from tokui.tokenizer.chips import chip_rows
from tokui.tokenizer.labels import label_tokens
from tokui.tokenizer.vocab import Token, Vocabulary
from tokui.widths import give_vowel_signs_a_cell

MOST_NAMED = 10

give_vowel_signs_a_cell()


def suspect_lines(suspects: Iterable[Suspect]) -> list[str]:
    """Name each suspect once."""
    distinct = list(dict.fromkeys(suspects))
    lines = [f"! {suspect.description}" for suspect in distinct[:MOST_NAMED]]
    if (rest := len(distinct) - MOST_NAMED) > 0:
        lines.append(tr_n("! and {count:,} more such character", "! and {count:,} more such characters", rest))
    return lines


def draw_tokens(
    tokens: Sequence[Token], vocabulary: Vocabulary, text: str, caption: str, marked: Sequence[bool] = ()
) -> None:
    """The ids of `marked` tokens get a star. Suspects are named from the `text`, since a normalizer may hide them."""
    detected = Console()
    # Through `ssh host tokui ...` there is no terminal to ask, and nearly all have 256 colours.
    console = detected if detected.is_terminal else Console(force_terminal=True, color_system="256")
    has_few = console.color_system in ("standard", "windows")
    palette, suspect = (TOKEN_COLOURS_16, SUSPECT_STYLE_16) if has_few else (TOKEN_COLOURS, SUSPECT_STYLE)
    colours = colour_indices([token.id for token in tokens], len(palette))
    labels = label_tokens(tokens, vocabulary)
    for row in chip_rows(tokens, labels, console.width - 1, cell_len):
        texts, numbers = Text(), Text()
        for chip in row:
            style = "reverse" if tokens[chip.place].kind != "text" else f"black on {palette[colours[chip.place]]}"
            for part in chip.parts:
                texts.append(part.text, suspect if part.is_suspect else style)
            texts.append(" ")
            if marked and marked[chip.place]:
                numbers.append(f"{chip.number}*".ljust(chip.width + 1), "bold green")
            else:
                numbers.append(chip.number.ljust(chip.width + 1), "dim")
        console.print(texts, numbers, sep="\n", soft_wrap=True)
    notes = suspect_lines(find_suspects(text).values())
    if any(label.is_cut for label in labels):
        notes.insert(0, tr("{dot} is a token that begins inside the character before it.", dot=INSIDE))
    for note in notes:
        console.print(Text(visible(note)))
    console.print(Text(visible(caption), "bold"))


def draw_text(text: str) -> None:
    """Print text with its suspects marked, and name them below it."""
    suspects, start = find_suspects(text), 0
    if not suspects:
        print(visible_lines(text))
        return
    console, drawn = Console(), Text()
    style = SUSPECT_STYLE if console.color_system in ("256", "truecolor") else SUSPECT_STYLE_16
    for place, suspect in suspects.items():
        drawn.append(visible_lines(text[start:place])).append(suspect.label, style)
        start = place + 1
    console.print(drawn.append(visible_lines(text[start:])), soft_wrap=True)
    print(*map(visible, suspect_lines(suspects.values())), sep="\n", file=sys.stderr)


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
