"""Every option of the recipe, of reading and of cleaning, as a list to change."""

import shlex
from contextlib import suppress
from dataclasses import replace
from functools import partial
from typing import Any, ClassVar

from rich.segment import Segment

from tokui.corpus.filters import DEFAULT_FILTERS, FILTER_HELP, Filters
from tokui.corpus.options import READING_CHOICES, READING_HELP, ReadOptions, parse_option, show_option
from tokui.display import visible
from tokui.errors import TokuiError
from tokui.recipe import CHOICES, HELP, MINIMUMS, OPTIONAL, PRESET_HELP, PRESETS, Recipe
from tokui.ui.dialogs import Prompt, whole_number
from tokui.ui.lines import Line, fit
from tokui.ui.panel import ListPanel, key

ABOUT = {**HELP, **READING_HELP, "clean": "Switch the first three filters below on or off together.", **FILTER_HELP}
OPTIONS = ("preset", *ABOUT)
SWITCHES = ("clean", *DEFAULT_FILTERS, "repeats")
CYCLES = {
    "preset": tuple(PRESETS),
    **CHOICES,
    **{option: ("", *choices) for option, choices in READING_CHOICES.items()},
    **dict.fromkeys(SWITCHES, ("off", "on")),
}
LABEL = 17


def _shown(option: str, recipe: Recipe, options: ReadOptions) -> str:
    if option in READING_HELP:
        return show_option(options, option)
    if option in SWITCHES:
        return "on" if all(getattr(options.filters, name) for name in _switched(option)) else "off"
    value = recipe.nearest_preset if option == "preset" else {**vars(recipe), **vars(options.filters)}[option]
    return "" if value is None else shlex.join(value) if option == "specials" else str(value)


def _switched(option: str) -> tuple[str, ...]:
    return DEFAULT_FILTERS if option == "clean" else (option,)


def _filters_with(filters: Filters, option: str, text: str) -> Filters:
    value: Any = text == "on" if option in SWITCHES else text or None
    with suppress(ValueError):  # What is no number is refused with the rest.
        value = float(text) if option == "similarity" else value
    return replace(filters, **dict.fromkeys(_switched(option), value))


def _recipe_with(recipe: Recipe, option: str, text: str) -> Recipe:
    if option == "preset":
        return Recipe.preset(text, vocab_size=max(recipe.vocab_size, Recipe.preset(text).reserved_ids))
    if option in MINIMUMS:
        return recipe.but(**{option: None if option in OPTIONAL and not text.strip() else whole_number(text)})
    try:
        return recipe.but(**{option: tuple(shlex.split(text)) if option == "specials" else text})
    except ValueError as error:
        raise TokuiError(f"{error}.") from None


class Settings(ListPanel):
    BINDINGS: ClassVar = [
        key("enter", "choose", "Change", "Change the option under the cursor", show=True),
        key("a", "apply", "Apply", "Apply changes that need the corpus to be counted again", show=True),
    ]

    def length(self) -> int:
        return len(OPTIONS)

    @property
    def about(self) -> str:
        option = OPTIONS[self.cursor]
        return PRESET_HELP[self.scene.recipe.nearest_preset] if option == "preset" else ABOUT[option]

    def on_cursor(self) -> None:
        self.session.redraw()

    def lines(self, width: int, height: int) -> list[Line]:
        self.entitle("Recipe and reading", "a applies * changes" if self.scene.unapplied else "Enter Change")
        return super().lines(width, height)

    def _text(self, option: str) -> str:
        return _shown(option, self.scene.recipe, self.scene.options)

    def row(self, index: int, width: int) -> Line:
        option, run, palette = OPTIONS[index], self.scene.run, self.palette
        text = self._text(option)
        waits = run is not None and text != _shown(option, run.recipe, run.origin.options)
        value = fit(
            visible("*" * waits + ((text.replace("'", "") if option == "specials" else text) or "-")), width - LABEL
        )
        label = "  " * (option in FILTER_HELP) + option.replace("_", " ")
        return [Segment(fit(label, LABEL), palette.faint), Segment(value, palette.warning if waits else None)]

    def _set(self, option: str, text: str) -> None:
        recipe, options = self.scene.recipe, self.scene.options
        if option in READING_HELP:
            options = replace(options, **{option: parse_option(option, text.strip())})
        elif option in ("clean", *FILTER_HELP):
            options = replace(options, filters=_filters_with(options.filters, option, text.strip()))
        else:
            recipe = _recipe_with(recipe, option, text)
        self.explorer.opening.choose(recipe, options)

    async def action_choose(self) -> None:
        option = OPTIONS[self.cursor]
        if choices := CYCLES.get(option):
            self._set(option, choices[(choices.index(self._text(option)) + 1) % len(choices)])
        else:
            advice = "" if option in (*MINIMUMS, "similarity") and option not in OPTIONAL else " It may be empty."
            advice += " Put spaces between them." * (option == "specials")
            await Prompt(self.about + advice, partial(self._set, option), self._text(option)).show(self.app)

    async def action_apply(self) -> None:
        await self.explorer.opening.apply()
