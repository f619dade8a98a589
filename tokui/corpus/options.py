"""How a corpus is read."""

import codecs
import math
import re
from dataclasses import dataclass
from typing import Any

from tokui.corpus.filters import Filters
from tokui.errors import TokuiError

READING_CHOICES = {"document": ("line", "paragraph", "file"), "format": ("text", "json", "csv", "tsv", "parquet")}
READING_HELP = {
    "field": "Where a record's text is, such as meta.body or title,body. By default its shape decides.",
    "encoding": "Such as gbk or big5. By default the start of each file decides.",
    "format": "How to parse the files. By default their names decide.",
    "document": "One document of plain text: a line, but a paragraph for filters.",
    "sample": "Take this much text, such as 200MB, from all over the corpus.",
    "seed": "Fixes which documents a sample or a mix takes.",
    "mix": "Each corpus's share, such as 80,15,5. The larger ones are thinned.",
}
_UNITS = {"": 1, "k": 10**3, "m": 10**6, "g": 10**9, "t": 10**12, "ki": 1 << 10, "mi": 1 << 20, "gi": 1 << 30}


@dataclass(frozen=True, kw_only=True)
class ReadOptions:
    """`READING_HELP` says what each one does. `sample` is in bytes of UTF-8."""

    field: str | None = None
    encoding: str | None = None
    format: str | None = None
    document: str | None = None
    sample: int | None = None
    seed: int = 0
    mix: tuple[float, ...] | None = None
    filters: Filters = Filters()  # noqa: RUF009

    def __post_init__(self) -> None:
        if not isinstance(self.filters, Filters):
            object.__setattr__(self, "filters", Filters(**self.filters))
        if self.mix is not None:
            object.__setattr__(self, "mix", tuple(self.mix))
            if not all(isinstance(share, int | float) and 0 < share < math.inf for share in self.mix):
                raise TokuiError("--mix takes a share above 0 for each corpus, as in 80,15,5.")
        for name, choices in READING_CHOICES.items():
            if (value := getattr(self, name)) not in (*choices, None):
                raise TokuiError(f"--{name} must be one of {', '.join(choices)}, not {value!r}.")
        if isinstance(self.sample, str):
            object.__setattr__(self, "sample", _size(self.sample))
        if self.sample is not None and (type(self.sample) is not int or self.sample < 1):
            raise TokuiError("--sample takes a size above 0, such as 200MB.")
        if type(self.seed) is not int or not isinstance(self.field, str | None):
            raise TokuiError("--seed takes a whole number, and --field a name.")
        try:
            if self.encoding is not None:
                "".encode(codecs.lookup(self.encoding).name)
        except (LookupError, ValueError):
            raise TokuiError(f"--encoding {self.encoding!r} is unknown. Try utf-8, gbk, big5 or cp949.") from None

    def flags(self) -> list[str]:
        """The arguments that choose these options."""
        changed = (name for name in READING_HELP if getattr(self, name) != getattr(ReadOptions, name))
        return [f"--{name}={show_option(self, name)}" for name in changed] + self.filters.flags()


def _size(text: str) -> int:
    found = re.fullmatch(r"(\d{1,18}(?:\.\d+)?) ?([kmgt]?|[kmg]i)b?", text.lower())
    if not found:
        raise TokuiError(f"--sample takes a size such as 200MB or 1.5GB, not {text!r}.")
    return round(float(found[1]) * _UNITS[found[2]])


def size_argument(size: int) -> str:
    unit = next(unit for unit in ("g", "m", "k", "") if size % _UNITS[unit] == 0)
    return f"{size // _UNITS[unit]}{unit.upper()}B".replace("K", "k")


def parse_option(name: str, text: str) -> Any:
    """The value that a user's text means. No text means the default."""
    if not text:
        return getattr(ReadOptions, name)
    try:
        if name == "mix":
            return tuple(float(share.removesuffix("%")) for share in re.split(r"[,，:/\s]+", text.strip()))
        if name == "seed":
            return int(text)
    except ValueError:
        raise TokuiError(f"--{name} cannot be {text!r}. {READING_HELP[name]}") from None
    return _size(text.strip()) if name == "sample" else text.lower() if name in READING_CHOICES else text


def show_option(options: ReadOptions, name: str) -> str:
    value = getattr(options, name)
    if value is not None and name in ("mix", "sample"):
        return size_argument(value) if name == "sample" else ",".join(f"{share:.12g}" for share in value)
    return "" if value is None else str(value)
