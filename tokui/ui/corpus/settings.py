"""Every option of the recipe and of reading, as a list to change."""

import shlex
from dataclasses import replace
from functools import partial
from typing import Any, ClassVar

from rich.segment import Segment

from tokui.corpus.options import READING_CHOICES, READING_HELP, parse_option, show_option
from tokui.display import visible
from tokui.errors import TokuiError
from tokui.recipe import CHOICES, HELP, MINIMUMS, OPTIONAL, PRESET_HELP, PRESETS, Recipe
from tokui.ui.dialogs import Prompt, whole_number
from tokui.ui.lines import Line, fit
from tokui.ui.panel import ListPanel, key

OPTIONS = ("preset", *HELP, *READING_HELP)
LABEL = 17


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
        return PRESET_HELP[self.scene.recipe.nearest_preset] if option == "preset" else {**HELP, **READING_HELP}[option]

    def on_cursor(self) -> None:
        self.session.redraw()

    def _text(self, option: str) -> str:
        if option in READING_HELP:
            return show_option(self.scene.options, option)
        value = self.scene.recipe.nearest_preset if option == "preset" else getattr(self.scene.recipe, option)
        return "" if value is None else shlex.join(value) if option == "specials" else str(value)

    def lines(self, width: int, height: int) -> list[Line]:
        self.entitle("Recipe and reading", "a applies * changes" if self.scene.unapplied else "Enter Change")
        return super().lines(width, height)

    def row(self, index: int, width: int) -> Line:
        option, scene, palette = OPTIONS[index], self.scene, self.palette
        applied = {**vars(scene.run.recipe), **vars(scene.run.origin.options)} if scene.run else {}
        waits = option in applied and applied[option] != {**vars(scene.recipe), **vars(scene.options)}[option]
        text = self._text(option).replace("'", "") if option == "specials" else self._text(option)
        value = fit(visible("*" * waits + (text or "-")), width - LABEL)
        return [
            Segment(fit(option.replace("_", " "), LABEL), palette.faint),
            Segment(value, palette.warning if waits else None),
        ]

    def _set(self, option: str, text: str) -> None:
        recipe, options = self.scene.recipe, self.scene.options
        value: Any = text
        if option in READING_HELP:
            options = replace(options, **{option: parse_option(option, text.strip())})
        elif option == "preset":
            recipe = Recipe.preset(text, vocab_size=max(recipe.vocab_size, Recipe.preset(text).reserved_ids))
        else:
            if option in MINIMUMS:
                value = None if option in OPTIONAL and not text.strip() else whole_number(text)
            elif option == "specials":
                try:
                    value = tuple(shlex.split(text))
                except ValueError as error:
                    raise TokuiError(f"{error}.") from None
            recipe = recipe.but(**{option: value})
        self.explorer.opening.choose(recipe, options)

    async def action_choose(self) -> None:
        option = OPTIONS[self.cursor]
        choices = list(PRESETS if option == "preset" else CHOICES.get(option, READING_CHOICES.get(option, ())))
        choices += [""] * (option == "format")
        if choices:
            self._set(option, choices[(choices.index(self._text(option)) + 1) % len(choices)])
        else:
            advice = " Leave it empty for none." * (
                option in (*OPTIONAL, *READING_HELP)
            ) + " Put spaces between them." * (option == "specials")
            await Prompt(self.about + advice, partial(self._set, option), self._text(option)).show(self.app)

    async def action_apply(self) -> None:
        await self.explorer.opening.apply()
