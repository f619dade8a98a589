"""Which of the cleaning filters are on."""

import re
from dataclasses import dataclass

from tokui.errors import TokuiError

DEFAULT_FILTERS = ("exact", "near", "quality")
FILTER_HELP = {
    "exact": "Drop exact copies. The first stays.",
    "near": "Drop near copies, found by MinHash. The first stays.",
    "quality": "Drop short, random, symbol-heavy, repetitive and garbled text.",
    "repeats": "Cut lines and long passages that an earlier document has.",
    "similarity": "The share of 5-character strings that near copies have in common.",
    "language": "Keep only these languages, such as zh,en.",
    "blocklist": "A file with a term on each line. Documents with one are dropped.",
}


@dataclass(frozen=True, kw_only=True)
class Filters:
    exact: bool = False
    near: bool = False
    quality: bool = False
    repeats: bool = False
    similarity: float = 0.8
    language: str | None = None
    blocklist: str | None = None

    def __post_init__(self) -> None:
        if not (isinstance(self.similarity, int | float) and 0.3 <= self.similarity <= 1):
            raise TokuiError(f"--similarity must be from 0.3 to 1, such as 0.8, not {self.similarity!r}.")
        if not isinstance(self.language, str | None) or not isinstance(self.blocklist, str | None):
            raise TokuiError("--language and --blocklist take text.")

    def __bool__(self) -> bool:
        return bool(self.exact or self.near or self.quality or self.repeats or self.language or self.blocklist)

    @property
    def languages(self) -> list[str]:
        return re.findall(r"[^,，\s]+", (self.language or "").lower())

    def flags(self) -> list[str]:
        """The arguments that choose these filters."""
        off = [f"--no-{name}" for name in DEFAULT_FILTERS if not getattr(self, name)]
        words = (["--clean", *off] if len(off) < len(DEFAULT_FILTERS) else []) + ["--repeats"] * self.repeats
        values = ((name, getattr(self, name)) for name in ("similarity", "language", "blocklist"))
        return words + [f"--{name}={value}" for name, value in values if value != getattr(Filters, name)]
