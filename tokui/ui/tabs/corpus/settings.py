"""Every option of the recipe, of reading and of cleaning, as a list to change."""

from dataclasses import replace
from functools import partial
from typing import Any, ClassVar

from rich.segment import Segment

from tokui.core.display import visible
from tokui.core.messages import translatable
from tokui.core.options import options_of
from tokui.corpus.filters import DEFAULT_FILTERS, Filters
from tokui.corpus.options import ReadOptions
from tokui.tokenizer.recipe import PRESET_HELP, PRESETS, Recipe
from tokui.ui.widgets.dialogs import Prompt
from tokui.ui.widgets.keys import key
from tokui.ui.widgets.line_panes import ListPane
from tokui.ui.widgets.lines import Line, fit

RECIPE, READING, FILTERS = map(options_of, (Recipe, ReadOptions, Filters))
DECLARED = RECIPE | READING | FILTERS
OPTIONS = ("preset", *RECIPE, *READING, "clean", *FILTERS)
CYCLES = {"preset": tuple(PRESETS), "clean": ("off", "on")} | {name: option.cycle for name, option in DECLARED.items()}
ABOUT = {"clean": "Switch the first three filters below on or off together."}
ABOUT |= {name: option.help for name, option in DECLARED.items()}
LABEL = 17


def _shown(option: str, recipe: Recipe, options: ReadOptions) -> str:
    if option == "preset":
        return recipe.nearest_preset
    if option == "clean":
        return "on" if all(getattr(options.filters, name) for name in DEFAULT_FILTERS) else "off"
    return DECLARED[option].show(recipe if option in RECIPE else options if option in READING else options.filters)


class Settings(ListPane):
    BINDINGS: ClassVar = [
        key("enter", "choose", translatable("Change"), translatable("Change the option under the cursor"), show=True),
        key(
            "a",
            "apply",
            translatable("Apply"),
            translatable("Apply changes that need the corpus to be counted again"),
            show=True,
        ),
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
        self.set_titles("Recipe and reading", "a applies * changes" if self.scene.unapplied else "Enter Change")
        return super().lines(width, height)

    def _text(self, option: str) -> str:
        return _shown(option, self.scene.recipe, self.scene.options)

    def row(self, index: int, width: int) -> Line:
        option, run, palette = OPTIONS[index], self.scene.run, self.palette
        text = self._text(option)
        waits = run is not None and text != _shown(option, run.recipe, run.origin.selection.options)
        value = fit(
            visible("*" * waits + ((text.replace("'", "") if option == "specials" else text) or "-")), width - LABEL
        )
        label = "  " * (option in FILTERS) + option.replace("_", " ")
        return [Segment(fit(label, LABEL), palette.faint), Segment(value, palette.warning if waits else None)]

    def _set(self, option: str, text: str) -> None:
        recipe, options = self.scene.recipe, self.scene.options
        if option == "preset":
            recipe = Recipe.preset(text, vocab_size=max(recipe.vocab_size, Recipe.preset(text).reserved_ids))
        elif option == "clean":
            switched: dict[str, Any] = dict.fromkeys(DEFAULT_FILTERS, text == "on")
            options = replace(options, filters=replace(options.filters, **switched))
        else:
            change = {option: DECLARED[option].parse(text.strip())}
            if option in RECIPE:
                recipe = recipe.but(**change)
            elif option in READING:
                options = replace(options, **change)
            else:
                options = replace(options, filters=replace(options.filters, **change))
        self.explorer.opening.choose(recipe, options)

    async def action_choose(self) -> None:
        option = OPTIONS[self.cursor]
        if choices := CYCLES.get(option):
            self._set(option, choices[(choices.index(self._text(option)) + 1) % len(choices)])
        else:
            advice = " It may be empty." if DECLARED[option].may_be_empty else ""
            advice += " Put spaces between them." * (option == "specials")
            await Prompt(self.about + advice, partial(self._set, option), self._text(option)).show(self.app)

    async def action_apply(self) -> None:
        await self.explorer.opening.apply()
