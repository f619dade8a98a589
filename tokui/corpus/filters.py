"""Which of the cleaning filters are on."""

import re
from dataclasses import dataclass

from tokui.core.messages import translatable
from tokui.core.options import Fraction, Kind, Switch, arguments_for, check_options, option, options_of

USUAL = "usual"
"""Tags the filters that `--clean` switches on."""


@dataclass(frozen=True, kw_only=True)
class Filters:
    exact: bool = option(False, Switch(), translatable("Drop exact copies. The first stays."), USUAL)
    near: bool = option(False, Switch(), translatable("Drop near copies, found by MinHash. The first stays."), USUAL)
    quality: bool = option(
        False, Switch(), translatable("Drop short, random, symbol-heavy, repetitive and garbled text."), USUAL
    )
    repeats: bool = option(False, Switch(), translatable("Cut lines and long passages that an earlier document has."))
    similarity: float = option(
        0.8, Fraction(0.3, 1), translatable("The share of 5-character strings that near copies have in common.")
    )
    language: str | None = option(None, Kind("CODES"), translatable("Keep only these languages, such as zh,en."))
    blocklist: str | None = option(
        None, Kind("FILE"), translatable("A file with a term on each line. Documents with one are dropped.")
    )

    def __post_init__(self) -> None:
        check_options(self)

    def __bool__(self) -> bool:
        return bool(self.exact or self.near or self.quality or self.repeats or self.language or self.blocklist)

    @property
    def languages(self) -> list[str]:
        return re.findall(r"[^,，\s]+", (self.language or "").lower())

    def flags(self) -> list[str]:
        """The arguments that choose these filters."""
        if any(getattr(self, name) for name in DEFAULT_FILTERS):
            return ["--clean", *arguments_for(self, Filters(**dict.fromkeys(DEFAULT_FILTERS, True)))]  # type: ignore[arg-type]
        return arguments_for(self, Filters())


DEFAULT_FILTERS = tuple(options_of(Filters, USUAL))
