"""What the command line asks of the explorer."""

from dataclasses import dataclass, field
from typing import Any

from tokui.core.paths import is_classroom_sample
from tokui.corpus.selection import Selection
from tokui.tasks.lessons.lesson import Lesson
from tokui.tokenizer.recipe import Recipe
from tokui.training.bpe.history import Pick


def usual_preset(sources: tuple[str, ...]) -> str:
    """The one that is used where none is named."""
    return "classroom" if len(sources) == 1 and is_classroom_sample(sources[0]) else "default"


@dataclass(frozen=True, kw_only=True)
class Launch:
    selection: Selection = field(default_factory=Selection)
    preset: str | None = None
    changes: dict[str, Any] = field(default_factory=dict)
    """The recipe's options that were given as flags."""
    bans: tuple[str, ...] = ()
    picks: tuple[Pick, ...] = ()
    resume: str | None = None
    holdout: tuple[str, ...] = ()
    tokenizers: tuple[str, ...] = ()
    learns: bool = False
    lesson: Lesson | None = None
    """Without one, a learner gets the list."""

    @property
    def recipe(self) -> Recipe:
        if self.changes.get("base") is not None or self.changes.get("like") is not None:
            return Recipe(**self.changes)
        return Recipe.preset(self.preset or usual_preset(self.selection.sources), **self.changes)
