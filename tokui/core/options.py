"""An option is one field of a frozen dataclass, declared with `option`.

Its flag, its row in the Corpus tab, its place in a run file and its words in the repeat command follow from that. Its
`OptionType` parses, checks and shows its values.
"""

import re
import shlex
from dataclasses import dataclass, field, fields
from functools import cache
from typing import Any, TypeVar

from tokui.core.errors import TokuiError
from tokui.core.i18n import has_translation, tr, translated

_UNITS = {"": 1, "k": 10**3, "m": 10**6, "g": 10**9, "t": 10**12, "ki": 1 << 10, "mi": 1 << 20, "gi": 1 << 30}

Value = TypeVar("Value")


def whole_number(text: str) -> int:
    """Parse a number as people write it, such as 6400, 6,400 or 32k."""
    digits = text.strip().lower().replace(",", "").replace("_", "")
    scale = 1000 if digits.endswith("k") else 1
    digits = digits.removesuffix("k")
    if not (digits.removeprefix("-").isdecimal() and len(digits) < 40):
        raise TokuiError(tr("{text!r} is not a whole number.", text=text[:30]))
    return int(digits) * scale


class OptionType:
    """This says how the values of an option are typed, shown and checked. The base class takes any text."""

    choices: tuple[str, ...] = ()
    """Where there are only a few texts, a row of the Corpus tab goes through these."""

    def __init__(self, metavar: str = "TEXT") -> None:
        self.metavar = metavar

    def parse(self, text: str) -> Any:
        return text

    def show(self, value: Any) -> str:
        return str(value)

    def checked(self, value: Any, flag: str) -> Any:
        """Give the value as it is kept. It may come from Python or from a file, so it can be anything."""
        if not isinstance(value, str):
            raise TokuiError(tr("{flag} takes text, not {value!r:.40}.", flag=flag, value=value))
        return value

    def words(self, value: Any, flag: str) -> list[str]:
        """Give the arguments that set this value."""
        return flag_words(flag, self.show(value))


def flag_words(flag: str, text: str) -> list[str]:
    return [f"{flag}={text}"] if text.startswith("-") else [flag, text]


def label_of(name: str, flag: str | None = None) -> str:
    """Give an option's name for people.

    A catalogue has it under the flag, since the bare word may have other senses.
    """
    flag = flag or f"--{name}"
    return translated(flag) if has_translation(flag) else name.replace("_", " ")


def _negation(flag: str) -> str:
    return "--no-" + flag.removeprefix("--")


class Choice(OptionType):
    def __init__(self, *choices: str) -> None:
        super().__init__("{" + ",".join(choices) + "}")
        self.choices = choices

    def parse(self, text: str) -> str:
        return text.strip().lower()

    def checked(self, value: Any, flag: str) -> str:
        if value not in self.choices:
            choices = ", ".join(self.choices)
            raise TokuiError(
                tr("{flag} must be one of {choices}, not {value!r}.", flag=flag, choices=choices, value=value)
            )
        return value


class Whole(OptionType):
    def __init__(self, least: int | None = None) -> None:
        super().__init__("N")
        self.least = least

    def parse(self, text: str) -> int:
        return whole_number(text)

    def checked(self, value: Any, flag: str) -> int:
        if type(value) is not int:
            raise TokuiError(tr("{flag} takes a whole number, not {value!r:.40}.", flag=flag, value=value))
        if self.least is not None and value < self.least:
            raise TokuiError(
                tr("{flag} must be at least {least}, not {value}.", flag=flag, least=self.least, value=value)
            )
        return value


class Fraction(OptionType):
    def __init__(self, least: float, most: float, metavar: str = "SHARE") -> None:
        super().__init__(metavar)
        self.least, self.most = least, most

    def parse(self, text: str) -> float:
        try:
            return float(text)
        except ValueError:
            raise TokuiError(tr("{text!r} is not a number.", text=text[:30])) from None

    def checked(self, value: Any, flag: str) -> float:
        if not (isinstance(value, int | float) and self.least <= value <= self.most):
            limits = {"least": self.least, "most": self.most}
            raise TokuiError(
                tr("{flag} must be from {least} to {most}, not {value!r}.", flag=flag, value=value, **limits)
            )
        return value


class Switch(OptionType):
    choices = ("off", "on")

    def parse(self, text: str) -> bool:
        return text == "on"

    def show(self, value: bool) -> str:
        return "on" if value else "off"

    def checked(self, value: Any, flag: str) -> bool:
        return bool(value)

    def words(self, value: bool, flag: str) -> list[str]:
        return [flag if value else _negation(flag)]


class TextList(OptionType):
    """The flag of a list is repeated. `none` is the flag for an empty list, where that is not the default."""

    def __init__(self, metavar: str = "TEXT", none: str | None = None) -> None:
        super().__init__(metavar)
        self.none = none

    def parse(self, text: str) -> tuple[str, ...]:
        try:
            return tuple(shlex.split(text))
        except ValueError:
            raise TokuiError(tr("A quotation mark or a backslash is left open.")) from None

    def show(self, value: tuple[str, ...]) -> str:
        return shlex.join(value)

    def checked(self, value: Any, flag: str) -> tuple[str, ...]:
        texts = None if isinstance(value, str) else tuple(value)
        if texts is None or not all(isinstance(text, str) for text in texts):
            raise TokuiError(tr("{flag} takes a list of strings.", flag=flag))
        return texts

    def words(self, value: tuple[str, ...], flag: str) -> list[str]:
        if not value and self.none:
            return [self.none]
        return [word for text in value for word in flag_words(flag, text)]


class Names(OptionType):
    """The value is one text with commas in it. Repeating its flag adds to it."""


@dataclass(frozen=True)
class Option:
    name: str
    flag: str
    default: Any
    kind: OptionType
    description: str
    tags: frozenset[str]

    @property
    def help(self) -> str:
        return tr(self.description)

    @property
    def may_be_empty(self) -> bool:
        return self.default is None or isinstance(self.kind, TextList)

    @property
    def cycle(self) -> tuple[str, ...]:
        """List every text that the option can have. The list is empty for an option that is typed."""
        choices = self.kind.choices
        return ("", *choices) if choices and self.default is None else choices

    def parse(self, text: str) -> Any:
        if not text.strip() and not isinstance(self.kind, TextList):
            return self.default
        try:
            return self.kind.parse(text)
        except TokuiError as error:
            raise TokuiError(tr("{flag}: {problem}", flag=self.flag, problem=error)) from None

    def show(self, holder: Any) -> str:
        value = getattr(holder, self.name)
        return "" if value is None else self.kind.show(value)


def option(default: Value, kind: OptionType, description: str, *tags: str, flag: str | None = None) -> Value:
    """An option whose default is None may be None. Tags let other code ask for options of a sort."""
    return field(default=default, metadata={"option": (flag, kind, description, frozenset(tags))})


@cache
def options_of(holder: Any, tag: str | None = None) -> dict[str, Option]:
    found = {}
    for declared in fields(holder):
        if "option" in declared.metadata:
            flag, kind, description, tags = declared.metadata["option"]
            flag = flag or "--" + declared.name.replace("_", "-")
            if tag is None or tag in tags:
                found[declared.name] = Option(declared.name, flag, declared.default, kind, description, tags)
    return found


def check_options(holder: Any) -> None:
    """Check and normalise every option of a dataclass. Call this in its `__post_init__`."""
    for name, declared in options_of(holder.__class__).items():
        value = getattr(holder, name)
        if value is not None or declared.default is not None:
            object.__setattr__(holder, name, declared.kind.checked(value, declared.flag))


def differences(holder: Any, other: object) -> dict[str, Any]:
    """Give the options whose value in `holder` is not that in `other`."""
    values = {name: getattr(holder, name) for name in options_of(holder.__class__)}
    return {name: value for name, value in values.items() if value != getattr(other, name)}


def arguments_for(holder: Any, start: object) -> list[str]:
    """Give the flags that turn `start` into `holder`."""
    declared = options_of(holder.__class__)
    changes = differences(holder, start).items()
    return [word for name, value in changes for word in declared[name].kind.words(value, declared[name].flag)]


def parse_size(text: str) -> int:
    found = re.fullmatch(r"(\d{1,18}(?:\.\d+)?) ?([kmgt]?|[kmg]i)b?", text.strip().lower())
    if not found:
        raise TokuiError(tr("{text!r} is not a size such as 200MB or 1.5GB.", text=text))
    return round(float(found[1]) * _UNITS[found[2]])


def size_argument(size: int) -> str:
    """Give the shortest text that `parse_size` reads as exactly this size."""
    unit = next(unit for unit in ("g", "m", "k", "") if size % _UNITS[unit] == 0)
    return f"{size // _UNITS[unit]}{unit.upper()}B".replace("K", "k")
