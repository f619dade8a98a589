"""What goes into tuning, and what comes out. Callers name these without importing PyTorch."""

from collections.abc import Callable
from dataclasses import dataclass, field
from enum import Enum, auto
from importlib.util import find_spec
from pathlib import Path
from threading import Event
from typing import Any, NamedTuple

from numpy.typing import NDArray

from tokui.core.errors import TokuiError
from tokui.core.i18n import tr
from tokui.corpus.options import ReadOptions
from tokui.tokenizer.pipeline import Json
from tokui.tokenizer.tokenizer import Tokenizer
from tokui.tuning.record import Tuning

WINDOW, WINDOWS = 128, 2
"""A step trains on so many windows, of so many tokens each."""


def require_extra() -> None:
    if not (find_spec("torch") and find_spec("transformers")):
        raise TokuiError(tr("Running a model needs the extra named tune: pip install torch transformers"))


@dataclass(frozen=True)
class TuningPlan:
    tokens: int | None = None
    """Without a budget, it goes on until held-out text stops improving."""
    watch: Callable[[Tuning], None] = lambda _: None
    wants_samples: bool = False
    enough: Event = field(default_factory=Event)
    """Once this is set, the best rows so far are the result."""

    def check(self, reading: ReadOptions) -> None:
        """Refuse what can be refused before any work."""
        require_extra()
        if self.tokens is not None and self.tokens < WINDOW * WINDOWS:
            raise TokuiError(tr("--tune-tokens must be at least {least}, which is one step.", least=WINDOW * WINDOWS))
        if reading.upsample:
            raise TokuiError(tr("--upsample repeats text, so tuning could hold none of it out. Use --mix alone."))


class ModelFiles(NamedTuple):
    name: str
    folder: Path
    config: Json
    parameters: int


class Side(Enum):
    """A model has at most these three tensors with a row for each token."""

    INPUT = auto()
    OUTPUT = auto()
    BIAS = auto()


class UntrainedRows(NamedTuple):
    values: NDArray[Any]
    dtype: str
    """The model's files store them as this."""


class Extension(NamedTuple):
    files: ModelFiles
    identity: object
    """This changes whenever the model's weights do."""
    tokenizer: Tokenizer
    first: int
    """The new rows are those from here to the tokenizer's last."""
    tables: dict[Side, UntrainedRows]
    parts: list[list[int]]
    """These old tokens spell each new one."""


class Tuned(NamedTuple):
    record: Tuning
    tables: dict[Side, NDArray[Any]]
    checkpoint: Path
