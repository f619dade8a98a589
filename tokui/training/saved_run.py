"""A saved run is what a trainer gives to be stored, and returns to. Its stored values are checked here."""

from dataclasses import dataclass, field
from typing import Any, NamedTuple, Protocol

from tokui.core.i18n import tr
from tokui.core.text import token_text
from tokui.corpus.loader import Origin
from tokui.corpus.selection import Selection
from tokui.tokenizer.recipe import Recipe
from tokui.tokenizer.tokenizer import Tokenizer

FORMAT = 3


def whole(value: Any, below: int = 1 << 63, least: int = 0) -> int:
    if type(value) is not int or not least <= value < below:
        raise ValueError(tr("{value} is out of range", value=str(value)[:40]))
    return value


def typed(value: Any, kind: type) -> Any:
    if not isinstance(value, kind):
        raise ValueError(tr("{value} is not a {kind}", value=str(value)[:40], kind=kind.__name__))
    return value


class StartCounts(NamedTuple):
    """The corpus holds this before any training."""

    base_counts: tuple[int, ...]
    ranked_characters: int
    """The alphabet was chosen from so many distinct characters."""


class AlgorithmState(Protocol):
    """It holds what one algorithm saves beyond what all do."""

    @property
    def known_steps(self) -> int: ...

    @property
    def is_costly(self) -> bool:
        """Tell whether it holds work that a new run on the same corpus would not soon repeat."""

    def as_json(self) -> dict[str, Any]: ...


@dataclass(frozen=True)
class SavedRun:
    recipe: Recipe
    origin: Origin
    alphabet: str
    start: Tokenizer = field(compare=False)
    """The recipe and the counts tell one start from another, so it is not compared."""
    start_counts: StartCounts
    step: int
    bans: tuple[bytes, ...]
    state: AlgorithmState
    holdout: tuple[Selection, ...] = ()
    format: int = field(default=FORMAT, compare=False)
    """The file that it came from had this format."""

    @property
    def is_worth_keeping(self) -> bool:
        return bool(self.state.is_costly or self.bans or self.recipe.pins)


def exact_text(data: bytes) -> str:
    """Do as `token_text` does, but reversibly for tokens that hold `<0x` themselves."""
    return "<0x3C>0x".join(map(token_text, data.split(b"<0x")))
