"""Every option of the recipe, of reading and of cleaning, as a list to change.

The rows of the list of options. Each declared option has one, with no word about it here.

The fields of a corpus's records, with a tick on those that are read.
"""

from abc import ABC, abstractmethod
from dataclasses import replace
from functools import partial
from typing import Any, ClassVar, NamedTuple

from rich.cells import cell_len
from rich.segment import Segment
from textual.message import Message

from tokui.core.errors import TokuiError
from tokui.core.i18n import sentences, tr, translatable
from tokui.core.options import Option, Switch, TextList, label_of, options_of
from tokui.core.text import visible
from tokui.corpus.coverage import Coverage
from tokui.corpus.options import DEFAULT_FILTERS, Filters, ReadOptions
from tokui.tokenizer.recipe import IGNORED_BY, ONLY_FOR, PATH, PIPELINE, PRESET_HELP, PRESETS, Recipe
from tokui.tokenizer.term_options import SplitPattern
from tokui.ui.state.features.run import ApplySettings, ChooseSettings
from tokui.ui.widgets.dialogs import Prompt
from tokui.ui.widgets.keys import key
from tokui.ui.widgets.line_panes import ListPane
from tokui.ui.widgets.lines import Line, fit, short_name, widest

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
        if isinstance(self._option.kind, TextList):  # Quotation marks would take the little room that there is.
            return " ".join(getattr(choices.of(self._holder), self._option.name) or ())
        return super().brief(choices)

    def question(self, choices: Choices) -> str:
        parts = [self.about(choices)]
        if self._option.may_be_empty:
            parts.append(tr("It may be empty."))
        if isinstance(self._option.kind, TextList):
            parts.append(tr("Put spaces between them."))
        if self._option.name == "terms":
            parts.append(tr("Or name a file with one on each line."))
        return sentences(*parts)


def _declared_rows(holder: type, indent: str = "") -> list[Row]:
    return [OptionRow(holder, option, indent) for option in options_of(holder).values()]


def option_rows() -> list[Row]:
    cleaning = [CleanRow(), *_declared_rows(Filters, indent="  ")]
    return [PresetRow(), *_declared_rows(Recipe), *_declared_rows(ReadOptions), *cleaning]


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

    class Moved(Message):
        """`about` has changed."""

    def __init__(self) -> None:
        super().__init__(classes="box")
        self._all_rows = option_rows()
        self._label_width = 0

    @property
    def _rows(self) -> list[Row]:
        return [row for row in self._all_rows if row.applies_to(self.scene.recipe.algorithm)]

    def scene_changed(self) -> None:
        self.cursor = min(self.cursor, self.length() - 1)

    @property
    def _choices(self) -> Choices:
        return Choices(self.scene.recipe, self.scene.options)

    @property
    def about(self) -> str:
        """The help of the option under the cursor."""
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

    def _is_unapplied(self, row: Row) -> bool:
        run = self.scene.run
        if run is None:
            return False
        return row.text(self._choices) != row.text(Choices(run.recipe, run.origin.selection.options))

    def row(self, index: int, width: int) -> Line:
        row, palette = self._rows[index], self.palette
        value, style = row.brief(self._choices) or "-", None
        if self._is_unapplied(row):
            value, style = "*" + value, palette.warning
        label = Segment(fit(row.label, self._label_width), palette.faint)
        return [label, Segment(fit(visible(value), width - self._label_width), style)]

    def _request(self, row: Row, text: str) -> ChooseSettings:
        return ChooseSettings(*row.changed(self._choices, text))

    async def action_choose(self) -> None:
        row, choices = self._rows[self.cursor], self._choices
        if row.cycle:
            self.send(self._request(row, row.next_text(choices)))
        else:
            await Prompt(row.question(choices), partial(self._request, row), row.text(choices)).show(self.app)

    def action_apply(self) -> None:
        self.send(ApplySettings())


def _end_of(path: str, width: int) -> str:
    """Paths differ at their ends."""
    start = next(start for start in range(len(path) + 1) if cell_len(path[start:]) <= width)
    return fit(path if start == 0 else ".." + path[start + 2 :].removeprefix("."), width)


class FieldTicks(ListPane):
    BINDINGS: ClassVar = [
        key("enter", "choose", translatable("Tick"), translatable("Read this field, or leave it"), show=True),
        key("backspace", "find", translatable("Reset"), translatable("Let tokui choose the fields"), show=True),
        key("a", "apply", translatable("Apply"), translatable("Read the loaded corpus with these fields"), show=True),
    ]

    def __init__(self) -> None:
        super().__init__(classes="box")
        self._account, self._is_whole = Coverage(), False
        self._paths: list[str] = []
        self._ticked: set[str] = set()
        self._ticked_field: str | None = None
        """The `--field` that was last made of the ticks."""
        self.display = False

    def show(self, account: Coverage, read: set[str], is_whole: bool) -> None:
        if account.paths != self._paths or not self._ticked_field or self._ticked_field != self.scene.options.field:
            self._ticked = read
        self._account, self._paths, self._is_whole = account, account.paths, is_whole
        self.display = bool(self._paths)
        self.styles.height = len(self._paths) + 2
        self.redraw()

    @property
    def about(self) -> str:
        account, path = self._account, self._paths[self.cursor]
        figures = {"read": f"{account.read[path]:,}", "left": account.figure(path, account.left[path])}
        return tr("{path}: {read} characters read, {left} left", path=visible(path), **figures)

    def on_cursor(self) -> None:
        self.post_message(Settings.Moved())

    def length(self) -> int:
        return len(self._paths)

    def lines(self, width: int, height: int) -> list[Line]:
        title = tr("Fields") if self._is_whole else tr("Fields, at the start")
        count = tr("{ticked} of {count} read", ticked=len(self._ticked), count=len(self._paths))
        self.set_titles(title, None if self.has_focus else count)
        return super().lines(width, height)

    def row(self, index: int, width: int) -> Line:
        account, path = self._account, self._paths[index]
        size = " " + account.figure(path, account.read[path] + account.left[path])
        unread_style = self.palette.warning if path in account.left_prose else self.palette.faint
        mark, style = ("[x] ", None) if path in self._ticked else ("[ ] ", unread_style)
        name = _end_of(visible(path[-200:]), max(0, width - len(mark) - len(size)))
        return [Segment(mark + name, style), Segment(size, self.palette.faint)]

    def _choose(self, field: str | None) -> None:
        self.scene.require_rest()
        self._ticked_field = field
        self.send(ChooseSettings(self.scene.recipe, replace(self.scene.options, field=field)))

    async def action_choose(self) -> None:
        ticked = self._ticked ^ {self._paths[self.cursor]}
        if not ticked:
            raise TokuiError(tr("Tick another field first. One must be read."))
        self._choose(self._account.field_for(ticked))
        self._ticked = ticked
        self.redraw()

    def action_find(self) -> None:
        self._choose(None)

    def action_apply(self) -> None:
        self.send(ApplySettings())
