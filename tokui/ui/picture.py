"""Draw the screen as an SVG picture that needs no other file.

Rich's own SVG squeezes Chinese to half its width, and fetches a font from the network when it is opened.
"""

import re
import unicodedata
from collections.abc import Iterator, Sequence
from html import escape
from itertools import groupby
from typing import Any, NamedTuple

from rich.cells import split_graphemes
from rich.color import blend_rgb
from rich.color_triplet import ColorTriplet
from rich.segment import Segment
from rich.style import Style
from rich.terminal_theme import TerminalTheme
from textual.app import App

CELL_WIDTH, CELL_HEIGHT, BASELINE, FONT_SIZE = 9, 18, 14, 15
FONTS = "'DejaVu Sans Mono', Menlo, Consolas, monospace"  # Not translated: these are the names of fonts.
_NOT_IN_XML = re.compile("[\x00-\x1f\ud800-\udfff\ufffe\uffff]")
_IN_ANY_MONOSPACED_FONT = re.compile("[ -~\u2500-\u259f]")


class Run(NamedTuple):
    text: str
    column: int
    cells: int


def _graphemes(text: str) -> list[tuple[str, int]]:
    """Give each with its cells. A vowel sign has a cell of its own, but a font shapes it only beside its letter."""
    found: list[tuple[str, int]] = []
    for start, end, cells in split_graphemes(text)[0]:
        letter, own = found.pop() if found and unicodedata.category(text[start]) == "Mc" else ("", 0)
        found.append((letter + text[start:end], own + cells))
    return found


def _runs(text: str, column: int) -> Iterator[Run]:
    """Any but the commonest characters are placed one by one, since the font that has them has widths of its own."""
    graphemes = _graphemes(text)
    for is_common, group in groupby(graphemes, lambda grapheme: bool(_IN_ANY_MONOSPACED_FONT.fullmatch(grapheme[0]))):
        members = list(group)
        if is_common:
            members = [(word, len(word)) for word in re.findall(r" +|\S+(?: \S+)*", "".join(m[0] for m in members))]
        for word, cells in members:
            if word.strip(" "):
                yield Run(word, column, cells)
            column += cells


def _colours(style: Style, theme: TerminalTheme) -> tuple[ColorTriplet, ColorTriplet]:
    ink = style.color.get_truecolor(theme) if style.color else theme.foreground_color
    paper = style.bgcolor.get_truecolor(theme, foreground=False) if style.bgcolor else theme.background_color
    if style.reverse:
        ink, paper = paper, ink
    return blend_rgb(ink, paper, 0.4) if style.dim else ink, paper


def _box(x: int, y: int, width: int, height: int, colour: ColorTriplet) -> str:
    return f'<rect x="{x}" y="{y}" width="{width}" height="{height}" fill="{colour.hex}"/>'


def _text(run: Run, top: int, style: Style, ink: ColorTriplet) -> str:
    left, width = run.column * CELL_WIDTH, run.cells * CELL_WIDTH
    place = f'x="{left + width / 2:g}" text-anchor="middle"'
    if run.cells > 1 and _IN_ANY_MONOSPACED_FONT.fullmatch(run.text[-1]):
        place = f'x="{left}" textLength="{width}"'
    weight = ' font-weight="bold"' if style.bold else ""
    text = escape(_NOT_IN_XML.sub("\ufffd", run.text))
    return f'<text {place} y="{top + BASELINE}" fill="{ink.hex}"{weight}>{text}</text>'


def svg_of(lines: Sequence[Sequence[Segment]], theme: TerminalTheme) -> str:
    boxes, texts, columns = [], [], 0
    for row, line in enumerate(lines):
        column, top = 0, row * CELL_HEIGHT
        for segment in Segment.simplify(line):
            style, left, width = segment.style or Style(), column * CELL_WIDTH, segment.cell_length * CELL_WIDTH
            ink, paper = _colours(style, theme)
            boxes.append(_box(left, top, width, CELL_HEIGHT, paper))
            if style.underline:
                boxes.append(_box(left, top + BASELINE + 2, width, 1, ink))
            texts += [_text(run, top, style, ink) for run in _runs(segment.text, column)]
            column += segment.cell_length
        columns = max(columns, column)
    width, height = columns * CELL_WIDTH, len(lines) * CELL_HEIGHT
    opening = (
        f'<svg xmlns="http://www.w3.org/2000/svg" width="{width}" height="{height}" viewBox="0 0 {width} {height}">'
    )
    font = f'<g font-family="{FONTS}" font-size="{FONT_SIZE}">'
    return "\n".join([opening, '<g shape-rendering="crispEdges">', *boxes, "</g>", font, *texts, "</g>", "</svg>", ""])


def picture_of(app: App[Any]) -> str:
    """Textual hands out the finished screen only as Rich's SVG, so this asks its private compositor."""
    update = app.screen._compositor.render_update(full=True, screen_stack=app._background_screens)
    segments = app.console.render(update) if update else ()
    rows = Segment.split_lines(segment for segment in segments if not segment.control)
    return svg_of(list(rows), app.ansi_theme)
