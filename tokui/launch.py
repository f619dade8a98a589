"""What the command line asks of the explorer."""

from dataclasses import dataclass, field
from typing import Any

from tokui.corpus.options import ReadOptions
from tokui.paths import is_classroom_sample
from tokui.recipe import Recipe


@dataclass(frozen=True, kw_only=True)
class Launch:
    sources: tuple[str, ...] = ()
    options: ReadOptions = field(default_factory=ReadOptions)
    preset: str | None = None
    changes: dict[str, Any] = field(default_factory=dict)
    """The recipe's options that were given as flags."""
    bans: tuple[str, ...] = ()
    resume: str | None = None
    holdout: str | None = None
    algorithm: str = "bpe"
    tokenizers: tuple[str, ...] = ()

    @property
    def recipe(self) -> Recipe:
        classroom = len(self.sources) == 1 and is_classroom_sample(self.sources[0])
        return Recipe.preset(self.preset or ("classroom" if classroom else "default"), **self.changes)
