"""List every option of the recipe, of reading and of cleaning, and let the user change it.

Each declared option gets its row by itself, so a new option needs no change here.
"""

from abc import ABC, abstractmethod
from dataclasses import replace
from functools import partial
from typing import Any, ClassVar, NamedTuple

from rich.segment import Segment
from textual.message import Message

from tokui.core.errors import TokuiError
from tokui.core.i18n import sentences, tr, translatable
from tokui.core.options import Option, Switch, TextList, label_of, options_of
from tokui.core.text import visible
from tokui.corpus.options import DEFAULT_FILTERS, Filters, ReadOptions
from tokui.tokenizer.recipe import PATH, PIPELINE, PRESET_HELP, PRESETS, Algorithm, Recipe
from tokui.tokenizer.term_options import SplitPattern
from tokui.ui.state.features.run import PendingSettingsRequest, SettingsRequest
from tokui.ui.widgets.dialogs import Prompt
from tokui.ui.widgets.keys import key
from tokui.ui.widgets.line_panes import ListPane
from tokui.ui.widgets.lines import Line, fit, short_name, widest

NOT_WITH_BASE = translatable("A preset starts from nothing. Empty the base to choose one.")
SWITCHED = {"on": translatable("on"), "off": translatable("off")}


class OptionValues(NamedTuple):
    """These two hold the value of every option."""

    recipe: Recipe
    reading: ReadOptions

    def of(self, holder: type) -> Any:
        return {Recipe: self.recipe, ReadOptions: self.reading, Filters: self.reading.filters}[holder]

    def but(self, holder: type, **changes: Any) -> "OptionValues":
        if holder is Recipe:
            return OptionValues(self.recipe.edited(**changes), self.reading)
        changed = replace(self.of(holder), **changes)
        if holder is Filters:
            changed = replace(self.reading, filters=changed)
        return OptionValues(self.recipe, changed)


class SettingRow(ABC):
    """A row spells its values as the command line does, in any language."""

    cycle: tuple[str, ...] = ()
    """Enter goes through these texts. Without any, the value is typed."""

    @property
    @abstractmethod
    def label(self) -> str: ...

    @abstractmethod
    def text(self, choices: OptionValues) -> str:
        """Return the value as it is typed."""

    @abstractmethod
    def changed(self, choices: OptionValues, text: str) -> OptionValues:
        """Return the values with this row's set from `text`, or raise TokuiError if that will not do."""

    @abstractmethod
    def about(self, choices: OptionValues) -> str: ...

    def applies_to(self, algorithm: Algorithm) -> bool:
        return True

    def brief(self, choices: OptionValues) -> str:
        """Return the value as the list shows it."""
        text = self.text(choices)
        return tr(SWITCHED[text]) if self.cycle == Switch.choices else text

    def question(self, choices: OptionValues) -> str:
        return self.about(choices)

    def next_text(self, choices: OptionValues) -> str:
        following = self.cycle.index(self.text(choices)) + 1
        return self.cycle[following % len(self.cycle)]


class PresetRow(SettingRow):
    cycle = tuple(PRESETS)

    @property
    def label(self) -> str:
        return label_of("preset")

    def text(self, choices: OptionValues) -> str:
        return choices.recipe.nearest_preset

    def changed(self, choices: OptionValues, text: str) -> OptionValues:
        if choices.recipe.base:
            raise TokuiError(tr(NOT_WITH_BASE))
        preset, size = Recipe.preset(text), choices.recipe.vocab_size
        if size != Recipe.preset(self.text(choices)).vocab_size:  # A size that was chosen stays.
            preset = preset.but(vocab_size=max(size, preset.reserved_ids))
        return OptionValues(preset.but(algorithm=choices.recipe.algorithm, score=choices.recipe.score), choices.reading)

    def about(self, choices: OptionValues) -> str:
        return tr(NOT_WITH_BASE if choices.recipe.base else PRESET_HELP[self.text(choices)])

    def brief(self, choices: OptionValues) -> str:
        return "" if choices.recipe.base or choices.recipe.like else self.text(choices)


class CleanRow(SettingRow):
    cycle = Switch.choices

    @property
    def label(self) -> str:
        return label_of("clean")

    def text(self, choices: OptionValues) -> str:
        filters = choices.reading.filters
        return Switch().show(all(getattr(filters, name) for name in DEFAULT_FILTERS))

    def changed(self, choices: OptionValues, text: str) -> OptionValues:
        return choices.but(Filters, **dict.fromkeys(DEFAULT_FILTERS, Switch().parse(text)))

    def about(self, choices: OptionValues) -> str:
        return tr("Switch the first three filters below on or off together.")


class OptionRow(SettingRow):
    def __init__(self, holder: type, option: Option, indent: str = "") -> None:
        self._holder = holder
        self._option = option
        self._indent = indent
        self.cycle = option.cycle

    @property
    def label(self) -> str:
        return self._indent + label_of(self._option.name, self._option.flag)

    def text(self, choices: OptionValues) -> str:
        return self._option.show(choices.of(self._holder))

    def changed(self, choices: OptionValues, text: str) -> OptionValues:
        # Many patterns start with a space.
        typed = text if isinstance(self._option.kind, SplitPattern) else text.strip()
        return choices.but(self._holder, **{self._option.name: self._option.parse(typed)})

    def about(self, choices: OptionValues) -> str:
        return self._option.help

    def applies_to(self, algorithm: Algorithm) -> bool:
        name = "base" if self._option.name == "add" else self._option.name
        return algorithm.takes(name)

    def brief(self, choices: OptionValues) -> str:
        recipe, name = choices.recipe, self._option.name
        if PIPELINE in self._option.tags and recipe.base:
            return tr("as base")
        if self._holder is Recipe and PATH in self._option.tags:
            return short_name(self.text(choices))
        if PIPELINE in self._option.tags and recipe.like:
            return tr("as like")
        if name == "split" and recipe.split_regex:
            return tr("by regex")
        if isinstance(self._option.kind, TextList):  # Quotation marks would take the little room that there is.
            return " ".join(getattr(choices.of(self._holder), self._option.name) or ())
        return super().brief(choices)

    def question(self, choices: OptionValues) -> str:
        parts = [self.about(choices)]
        if self._option.may_be_empty:
            parts.append(tr("It may be empty."))
        if isinstance(self._option.kind, TextList):
            parts.append(tr("Put spaces between them."))
        if self._option.name == "terms":
            parts.append(tr("Or name a file with one on each line."))
        return sentences(*parts)


def _declared_rows(holder: type, indent: str = "") -> list[SettingRow]:
    return [OptionRow(holder, option, indent) for option in options_of(holder).values()]


def option_rows() -> list[SettingRow]:
    cleaning = [CleanRow(), *_declared_rows(Filters, indent="  ")]
    return [PresetRow(), *_declared_rows(Recipe), *_declared_rows(ReadOptions), *cleaning]


class SettingsPane(ListPane):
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

    class Moved(Message):
        """The cursor has moved, so `about` has changed."""

    def __init__(self) -> None:
        super().__init__(classes="box")
        self._all_rows = option_rows()
        self._label_width = 0

    @property
    def _rows(self) -> list[SettingRow]:
        return [row for row in self._all_rows if row.applies_to(self.scene.recipe.traits)]

    def scene_changed(self) -> None:
        self.cursor = min(self.cursor, self.length() - 1)

    @property
    def _choices(self) -> OptionValues:
        return OptionValues(self.scene.recipe, self.scene.options)

    @property
    def about(self) -> str:
        """This is the help of the option under the cursor."""
        return self._rows[min(self.cursor, self.length() - 1)].about(self._choices)

    def on_cursor(self) -> None:
        self.post_message(self.Moved())

    def lines(self, width: int, height: int) -> list[Line]:
        keys = tr("a applies * changes") if self.scene.unapplied else tr("Enter Change")
        self.set_titles(tr("Recipe and reading"), keys)
        self._label_width = widest(row.label for row in self._all_rows) + 1
        return super().lines(width, height)

    def length(self) -> int:
        return len(self._rows)

    def _is_unapplied(self, row: SettingRow) -> bool:
        run = self.scene.run
        if run is None:
            return False
        return row.text(self._choices) != row.text(OptionValues(run.recipe, run.origin.selection.options))

    def row(self, index: int, width: int) -> Line:
        row, palette = self._rows[index], self.palette
        value, style = row.brief(self._choices) or "-", None
        if self._is_unapplied(row):
            value, style = "*" + value, palette.warning
        label = Segment(fit(row.label, self._label_width), palette.faint)
        return [label, Segment(fit(visible(value), width - self._label_width), style)]

    def _request(self, row: SettingRow, text: str) -> SettingsRequest:
        return SettingsRequest(*row.changed(self._choices, text))

    async def action_choose(self) -> None:
        row, choices = self._rows[self.cursor], self._choices
        if row.cycle:
            self.send(self._request(row, row.next_text(choices)))
        else:
            await Prompt(row.question(choices), partial(self._request, row), row.text(choices)).show(self.app)

    def action_apply(self) -> None:
        self.send(PendingSettingsRequest())
