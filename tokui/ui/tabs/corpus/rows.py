"""The rows of the list of options. Each declared option has one, with no word about it here."""

from abc import ABC, abstractmethod
from dataclasses import replace
from typing import Any, NamedTuple

from tokui.core.errors import TokuiError
from tokui.core.messages import sentences, tr, translatable
from tokui.core.options import Option, Switch, Texts, label_of, options_of
from tokui.corpus.filters import DEFAULT_FILTERS, Filters
from tokui.corpus.options import ReadOptions
from tokui.tokenizer.option_kinds import SplitPattern
from tokui.tokenizer.presets import PRESET_HELP, PRESETS
from tokui.tokenizer.recipe import IGNORED_BY, ONLY_FOR, PATH, PIPELINE, Recipe
from tokui.ui.widgets.names import short_name

NOT_WITH_BASE = translatable("A preset starts from nothing. Empty the base to choose one.")
SWITCHED = {"on": translatable("on"), "off": translatable("off")}


class Choices(NamedTuple):
    """The value of every option."""

    recipe: Recipe
    reading: ReadOptions

    def of(self, holder: type) -> Any:
        return {Recipe: self.recipe, ReadOptions: self.reading, Filters: self.reading.filters}[holder]

    def but(self, holder: type, **changes: Any) -> "Choices":
        if holder is Recipe:
            return Choices(self.recipe.edited(**changes), self.reading)
        changed = replace(self.of(holder), **changes)
        if holder is Filters:
            changed = replace(self.reading, filters=changed)
        return Choices(self.recipe, changed)


class Row(ABC):
    """Its values are spelled as on the command line, in any language."""

    cycle: tuple[str, ...] = ()
    """The texts that Enter goes through. Without any, the value is typed."""

    @property
    @abstractmethod
    def label(self) -> str: ...

    @abstractmethod
    def text(self, choices: Choices) -> str:
        """The value, as it is typed."""

    @abstractmethod
    def changed(self, choices: Choices, text: str) -> Choices:
        """Raises TokuiError where the text will not do."""

    @abstractmethod
    def about(self, choices: Choices) -> str: ...

    def applies_to(self, algorithm: str) -> bool:
        return True

    def brief(self, choices: Choices) -> str:
        """The value, as the list shows it."""
        text = self.text(choices)
        return tr(SWITCHED[text]) if self.cycle == Switch.choices else text

    def question(self, choices: Choices) -> str:
        return self.about(choices)

    def next_text(self, choices: Choices) -> str:
        following = self.cycle.index(self.text(choices)) + 1
        return self.cycle[following % len(self.cycle)]


class PresetRow(Row):
    cycle = tuple(PRESETS)

    @property
    def label(self) -> str:
        return label_of("preset")

    def text(self, choices: Choices) -> str:
        return choices.recipe.nearest_preset

    def changed(self, choices: Choices, text: str) -> Choices:
        if choices.recipe.base:
            raise TokuiError(tr(NOT_WITH_BASE))
        preset, size = Recipe.preset(text), choices.recipe.vocab_size
        if size != Recipe.preset(self.text(choices)).vocab_size:  # A size that was chosen stays.
            preset = preset.but(vocab_size=max(size, preset.reserved_ids))
        return Choices(preset.but(algorithm=choices.recipe.algorithm, score=choices.recipe.score), choices.reading)

    def about(self, choices: Choices) -> str:
        return tr(NOT_WITH_BASE if choices.recipe.base else PRESET_HELP[self.text(choices)])

    def brief(self, choices: Choices) -> str:
        return "" if choices.recipe.base or choices.recipe.like else self.text(choices)


class CleanRow(Row):
    cycle = Switch.choices

    @property
    def label(self) -> str:
        return label_of("clean")

    def text(self, choices: Choices) -> str:
        filters = choices.reading.filters
        return Switch().show(all(getattr(filters, name) for name in DEFAULT_FILTERS))

    def changed(self, choices: Choices, text: str) -> Choices:
        return choices.but(Filters, **dict.fromkeys(DEFAULT_FILTERS, Switch().parse(text)))

    def about(self, choices: Choices) -> str:
        return tr("Switch the first three filters below on or off together.")


class OptionRow(Row):
    def __init__(self, holder: type, option: Option, indent: str = "") -> None:
        self._holder = holder
        self._option = option
        self._indent = indent
        self.cycle = option.cycle

    @property
    def label(self) -> str:
        return self._indent + label_of(self._option.name, self._option.flag)

    def text(self, choices: Choices) -> str:
        return self._option.show(choices.of(self._holder))

    def changed(self, choices: Choices, text: str) -> Choices:
        typed = text if isinstance(self._option.kind, SplitPattern) else text.strip()  # Many start with a space.
        return choices.but(self._holder, **{self._option.name: self._option.parse(typed)})

    def about(self, choices: Choices) -> str:
        return self._option.help

    def applies_to(self, algorithm: str) -> bool:
        name = "base" if self._option.name == "add" else self._option.name
        return name not in IGNORED_BY[algorithm] and ONLY_FOR.get(name, algorithm) == algorithm

    def brief(self, choices: Choices) -> str:
        recipe, name = choices.recipe, self._option.name
        if PIPELINE in self._option.tags and recipe.base:
            return tr("as base")
        if self._holder is Recipe and PATH in self._option.tags:
            return short_name(self.text(choices))
        if PIPELINE in self._option.tags and recipe.like:
            return tr("as like")
        if name == "split" and recipe.split_regex:
            return tr("by regex")
        if isinstance(self._option.kind, Texts):  # Quotation marks would take the little room that there is.
            return " ".join(getattr(choices.of(self._holder), self._option.name) or ())
        return super().brief(choices)

    def question(self, choices: Choices) -> str:
        parts = [self.about(choices)]
        if self._option.may_be_empty:
            parts.append(tr("It may be empty."))
        if isinstance(self._option.kind, Texts):
            parts.append(tr("Put spaces between them."))
        if self._option.name == "terms":
            parts.append(tr("Or name a file with one on each line."))
        return sentences(*parts)


def _declared_rows(holder: type, indent: str = "") -> list[Row]:
    return [OptionRow(holder, option, indent) for option in options_of(holder).values()]


def option_rows() -> list[Row]:
    cleaning = [CleanRow(), *_declared_rows(Filters, indent="  ")]
    return [PresetRow(), *_declared_rows(Recipe), *_declared_rows(ReadOptions), *cleaning]
