"""How a corpus is read, and which of the cleaning filters are on."""

import codecs
import math
import re
from dataclasses import dataclass, replace
from typing import Any, ClassVar

from tokui.core.errors import TokuiError
from tokui.core.i18n import tr, translatable
from tokui.core.options import (
    Choice,
    Fraction,
    Names,
    OptionType,
    Switch,
    Whole,
    arguments_for,
    check_options,
    option,
    options_of,
    parse_size,
    size_argument,
)
from tokui.corpus.documents import Document

USUAL = "usual"
"""This tags the filters that `--clean` switches on."""

PARSING = ("field", "encoding", "format", "document", "dataset_split", "dataset_config")
"""These options say what the text of a source is, before any is thinned or filtered."""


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
    language: str | None = option(None, OptionType("CODES"), translatable("Keep only these languages, such as zh,en."))
    blocklist: str | None = option(
        None, OptionType("FILE"), translatable("A file with a term on each line. Documents with one are dropped.")
    )

    def __post_init__(self) -> None:
        check_options(self)

    def __bool__(self) -> bool:
        return bool(self.exact or self.near or self.quality or self.repeats or self.language or self.blocklist)

    @property
    def languages(self) -> list[str]:
        return re.findall(r"[^,，\s]+", (self.language or "").lower())

    def flags(self) -> list[str]:
        """Give the arguments that choose these filters."""
        if any(getattr(self, name) for name in DEFAULT_FILTERS):
            return ["--clean", *arguments_for(self, Filters(**dict.fromkeys(DEFAULT_FILTERS, True)))]  # type: ignore[arg-type]
        return arguments_for(self, Filters())


DEFAULT_FILTERS = tuple(options_of(Filters, USUAL))


class EncodingName(OptionType):
    def checked(self, value: Any, flag: str) -> str:
        try:
            "".encode(codecs.lookup(super().checked(value, flag)).name)
        except (LookupError, ValueError):
            message = tr("{flag} {value!r} is unknown. Try utf-8, gbk, big5 or cp949.", flag=flag, value=value)
            raise TokuiError(message) from None
        return value


class Size(OptionType):
    """A size is in bytes of UTF-8."""

    def parse(self, text: str) -> int:
        return parse_size(text)

    def show(self, value: int) -> str:
        return size_argument(value)

    def checked(self, value: Any, flag: str) -> int:
        size = parse_size(value) if isinstance(value, str) else value
        if type(size) is not int or size < 1:
            raise TokuiError(tr("{flag} takes a size above 0, such as 200MB.", flag=flag))
        return size


class Proportions(OptionType):
    def parse(self, text: str) -> tuple[float, ...]:
        try:
            return tuple(float(share.removesuffix("%")) for share in re.split(r"[,，:/\s]+", text.strip()))
        except ValueError:
            raise TokuiError(tr("{text!r} is not a list of shares, such as 80,15,5.", text=text)) from None

    def show(self, value: tuple[float, ...]) -> str:
        return ",".join(repr(share).removesuffix(".0") for share in value)

    def checked(self, value: Any, flag: str) -> tuple[float, ...]:
        shares = tuple(value)
        if not all(isinstance(share, int | float) and 0 < share < math.inf for share in shares):
            raise TokuiError(tr("{flag} takes a share above 0 for each corpus, as in 80,15,5.", flag=flag))
        return shares


@dataclass(frozen=True, kw_only=True)
class ReadOptions:
    KEEPS_RECORDS: ClassVar = False
    KEEPS_FILES: ClassVar = False

    field: str | None = option(
        None,
        Names("PATH"),
        translatable("Where a record's text is, such as meta.body or title,body. By default tokui finds it."),
    )
    encoding: str | None = option(
        None, EncodingName("NAME"), translatable("Such as gbk or big5. By default the start of each file decides.")
    )
    format: str | None = option(
        None,
        Choice("text", "json", "csv", "tsv", "parquet", "arrow"),
        translatable("How to parse the files. By default their names decide."),
    )
    document: str | None = option(
        None,
        Choice("line", "paragraph", "file"),
        translatable("One document of plain text: a line, but a passage for filters and the file for eval."),
    )
    dataset_split: str | None = option(
        None,
        Names("NAME"),
        translatable("Which splits of a dataset, or all: train, but all for count and held-out for eval."),
    )
    dataset_config: str | None = option(
        None, Names("NAME"), translatable("Which config of a dataset that has several. By default its card decides.")
    )
    sample: int | None = option(
        None, Size("SIZE"), translatable("Take this much text, such as 200MB, from all over the corpus.")
    )
    seed: int = option(
        0, Whole(), translatable("Fixes which documents a sample or a mix takes, and a shuffle's order.")
    )
    mix: tuple[float, ...] | None = option(
        None, Proportions("SHARES"), translatable("Each corpus's share, such as 80,15,5. The larger ones are thinned.")
    )
    temperature: float | None = option(
        None,
        Fraction(1, 1000, "T"),
        translatable("Set --mix from the corpora's sizes: 1 keeps them as they are, and 3 evens them out."),
    )
    upsample: bool = option(
        False, Switch(), translatable("Reach --mix by repeating the smaller ones, and thin only for --sample.")
    )
    filters: Filters = Filters()

    def __post_init__(self) -> None:
        if not isinstance(self.filters, Filters):
            object.__setattr__(self, "filters", Filters(**self.filters))
        check_options(self)
        if self.mix and self.temperature:
            raise TokuiError(tr("--temperature and --mix both set the shares. Give one of them."))

    @property
    def thins(self) -> bool:
        return bool(self.sample or (self.mix and not self.upsample))

    @property
    def is_verbatim(self) -> bool:
        """Files that are no datasets are read as they stand, unless a flag needs their documents."""
        return self.KEEPS_FILES and not (self.document or self.sample or self.mix or self.filters)

    @property
    def shares(self) -> list[float]:
        """Give each source's share of the mix, so that they add up to 1. Without a mix, all sources are one."""
        return [share / sum(self.mix) for share in self.mix] if self.mix else [1.0]

    def parsed_as(self, other: "ReadOptions") -> "ReadOptions":
        """Take over those of the `PARSING` options that the other sets."""
        return replace(self, **{name: value for name in PARSING if (value := getattr(other, name)) is not None})

    def whole_file_of(self, document: Document) -> str | None:
        """Name the file that a document is only a part of, if any.

        A model sees a file of plain text whole, unless `--document` cuts it up.
        """
        return document.file if document.record is None and self.document is None else None

    def flags(self) -> list[str]:
        """Give the arguments that choose these options."""
        return arguments_for(self, ReadOptions()) + self.filters.flags()


class WholeRecords(ReadOptions):
    """A job that writes the records again reads with these options, since it needs the columns without text too."""

    KEEPS_RECORDS: ClassVar = True


class WholeFiles(ReadOptions):
    """`count` and `chunk` read with these options, since they look at a person's files and not at a corpus.

    They leave out what git ignores. No other command does, since a corpus is the very thing that a checkout ignores.
    """

    KEEPS_FILES: ClassVar = True
