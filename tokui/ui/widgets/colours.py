"""There is a palette for the dark theme, for the light one, for 16 colours, and for none."""

import os
from collections.abc import Iterable
from dataclasses import dataclass
from typing import Any

from rich.segment import Segment
from rich.style import Style
from textual.app import App
from textual.theme import Theme

from tokui.analysis.vocab import is_learned
from tokui.core.text import SUSPECT_STYLE, SUSPECT_STYLE_16, TOKEN_COLOURS, TOKEN_COLOURS_16
from tokui.tokenizer.labels import Part
from tokui.tokenizer.tokenizer import Tokenizer

# Every colour is one of a terminal's 256, so the themes look the same over SSH.
DARK = Theme(
    "tokui-dark", "#5fafff", accent="#ffaf5f", warning="#ffaf5f", error="#ff5f5f", success="#87d787",
    foreground="#dadada", background="#121212", surface="#121212", panel="#303030",
    variables={"border": "#5fafff", "border-blurred": "#585858", "faint": "#a8a8a8"},
)  # fmt: skip
LIGHT = Theme(
    "tokui-light", "#005faf", accent="#af5f00", warning="#af5f00", error="#d70000", success="#008700",
    foreground="#262626", background="#ffffff", surface="#ffffff", panel="#e4e4e4", dark=False,
    variables={"border": "#005faf", "border-blurred": "#a8a8a8", "faint": "#808080"},
)  # fmt: skip
# This theme uses the terminal's own colours, for when it has only 16.
PLAIN = Theme(
    "tokui-terminal", "ansi_cyan", "ansi_cyan", "ansi_yellow", "ansi_red", "ansi_green", "ansi_yellow",
    foreground="ansi_default", background="ansi_default", surface="ansi_default", panel="ansi_default",
    boost="ansi_default", ansi=True,
    variables={
        "ansi-background": "ansi_black", "ansi-foreground": "ansi_white",
        "border": "ansi_cyan", "border-blurred": "ansi_default", "faint": "ansi_default",
        "input-cursor-background": "ansi_default", "input-cursor-foreground": "ansi_default",
        "input-cursor-text-style": "reverse",
        "input-selection-background": "ansi_blue", "input-selection-foreground": "ansi_bright_white",
    },
)  # fmt: skip


@dataclass(frozen=True)
class Palette:
    tokens: tuple[Style, ...]
    separator: str
    """This is drawn between tokens where there are no colours."""
    marked: tuple[Style, Style]
    newest: Style
    special: Style
    unknown: Style
    cursor: Style
    idle_cursor: Style
    faint: Style
    accent: Style
    good: Style
    warning: Style
    notice: Style
    error: Style
    suspect: Style
    old: tuple[Style, ...]
    """What a run began with is quiet, so that the rest stands out. With two shades, a merge would flip all after it."""
    strong = Style(bold=True)

    def token_style(self, tokenizer: Tokenizer, token: int, colour: int, shade: int = 0) -> Style:
        """Colour means that the run has learned the token. A tokenizer that is not being trained is all in colour."""
        if tokenizer.base is not None:
            return self.tokens[colour] + self.strong if tokenizer.is_new(token) else self.old[shade]
        if tokenizer.start is not None and not is_learned(tokenizer, token):
            return self.old[shade]
        return self.tokens[colour]

    def segments(self, parts: Iterable[Part], style: Style | None) -> list[Segment]:
        """Draw a token's label in its style, with the suspects standing out."""
        return [Segment(text, self.suspect if is_suspect else style) for text, is_suspect in parts if text]


def _palette(tokens: list[str], separator: str, left: str, right: str, *others: str, old: list[str]) -> Palette:
    marked = Style.parse(left), Style.parse(right)
    styles: list[Any] = [*map(Style.parse, others), tuple(map(Style.parse, old))]
    return Palette(tuple(map(Style.parse, tokens)), separator, marked, *styles)


def _rich_palette(*shades: int, greys: tuple[int, ...], notices: tuple[str, str]) -> Palette:
    cursor, idle, *inks = (f"color({number})" for number in shades)
    white = "bold color(231) on color({})".format
    tokens = [f"color(16) on {colour}" for colour in TOKEN_COLOURS]
    marks, old = map(white, (160, 124, 26, 240, 127)), [f"on color({grey})" for grey in greys]
    return _palette(tokens, "", *marks, f"bold on {cursor}", f"on {idle}", *inks, *notices, SUSPECT_STYLE, old=old)


ON_DARK = _rich_palette(
    24, 236, 245, 75, 114, 215, greys=(235, 237, 239), notices=("color(223) on color(236)", "color(231) on color(88)")
)
ON_LIGHT = _rich_palette(
    153, 254, 242, 25, 28, 130, greys=(255, 253, 251), notices=("color(16) on color(230)", "color(16) on color(217)")
)
SIXTEEN = _palette(
    [f"black on {colour}" for colour in TOKEN_COLOURS_16], "",
    "bold bright_white on red", "bold underline bright_white on red", "bold bright_white on blue", "reverse",
    "black on yellow", "bold bright_white on blue", "bold", "dim", "cyan", "green", "yellow",
    "reverse", "bright_white on red", SUSPECT_STYLE_16, old=["none", "underline", "dim"],
)  # fmt: skip
COLOURLESS = _palette(
    ["bold", "bold"], "|", "reverse", "reverse", "bold underline", "bold", "underline",
    "reverse", "bold", "dim", "bold", "none", "bold", "reverse", "bold reverse", "bold reverse underline", old=["none"],
)  # fmt: skip

THEMES = (DARK, LIGHT, PLAIN)
PALETTES = {DARK.name: ON_DARK, LIGHT.name: ON_LIGHT, PLAIN.name: SIXTEEN}


def has_few_colours(app: App[Any]) -> bool:
    return app.no_color or app.console.color_system not in ("256", "truecolor")


def first_theme(app: App[Any]) -> Theme:
    if has_few_colours(app):
        return PLAIN
    is_on_white = os.environ.get("COLORFGBG", "").endswith((";7", ";15"))
    return LIGHT if is_on_white else DARK


def palette_of(app: App[Any]) -> Palette:
    return COLOURLESS if app.no_color else PALETTES[app.theme]
