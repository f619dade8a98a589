"""What tuning has measured so far, and its words. The summary, the report, the model's note and the app share them."""

from collections.abc import Callable
from dataclasses import dataclass
from enum import StrEnum, auto
from typing import Any, NamedTuple

from tokui.core.i18n import sentences, tr, tr_n

ENOUGH_TO_SAY = 1.02
"""A model that needs this many times the original's bits is said to be worse."""


class Ending(StrEnum):
    NO_GAIN = auto()
    BUDGET = auto()
    INTERRUPTED = auto()


class Figures(NamedTuple):
    """These are the bits that a byte of one text costs."""

    original: float
    untrained: float
    tuned: float


class Samples(NamedTuple):
    prompt: str
    original: str
    tuned: str


def duration_text(seconds: float) -> str:
    if seconds < 100 * 60:
        return tr_n("{count:,} minute", "{count:,} minutes", max(1, round(seconds / 60)))
    return tr_n("{count:,} hour", "{count:,} hours", round(seconds / 3600))


@dataclass(frozen=True)
class Tuning:
    rows: int
    device: str
    """This is PyTorch's name for it."""
    expected_tokens: int
    expected_seconds: float
    original: float | None = None
    """The original model needs so many bits for a byte of the corpus's held-out text."""
    curve: tuple[tuple[int, float], ...] = ()
    """After so many tokens, the new rows needed so many. It starts with the untrained rows."""
    samples: Samples | None = None
    ending: Ending | None = None
    held_out: tuple[tuple[str, Figures], ...] = ()
    english: Figures | None = None
    """This and `held_out` are measured last."""

    @property
    def is_training(self) -> bool:
        return bool(self.curve) and self.ending is None

    @property
    def tokens(self) -> int:
        return self.curve[-1][0]

    @property
    def best(self) -> tuple[int, float]:
        """This is the point of the curve whose rows are kept."""
        return min(self.curve, key=lambda point: point[1])

    @property
    def has_gained(self) -> bool:
        return self.best[0] > 0

    @property
    def corpus(self) -> Figures:
        assert self.original is not None
        return Figures(self.original, self.curve[0][1], self.best[1])

    @property
    def forecast(self) -> str:
        return tr(
            "Tuning {rows:,} rows on {device}: expect about {time}, for {tokens:,} tokens.",
            rows=self.rows,
            device=tr("the processor") if self.device == "cpu" else tr("the GPU"),
            time=duration_text(self.expected_seconds),
            tokens=self.expected_tokens,
        )

    @property
    def standing(self) -> str:
        return tr(
            "After {tokens:,} tokens: {bits:.3f} bits a byte, against the original's {original:.3f}.",
            tokens=self.tokens,
            bits=self.curve[-1][1],
            original=self.original,
        )

    @property
    def outcome(self) -> str:
        if not self.has_gained:
            return tr("{tokens:,} tokens of tuning did not help, so the new rows are untrained.", tokens=self.tokens)
        reasons = {
            Ending.NO_GAIN: tr("Held-out text then stopped improving."),
            Ending.BUDGET: tr("The budget then ran out."),
            Ending.INTERRUPTED: tr("It was then stopped."),
        }
        trained = tr("{rows:,} new rows were trained on {tokens:,} tokens.", rows=self.rows, tokens=self.best[0])
        is_best_at_end = self.best[0] == self.tokens
        return sentences(trained, reasons[self.ending if self.ending and is_best_at_end else Ending.NO_GAIN])

    @property
    def shortfall(self) -> str | None:
        """Say so if the model is clearly worse than the original on the corpus, and what would help."""
        original, _, tuned = self.corpus
        if tuned < ENOUGH_TO_SAY * original:
            return None
        worse = tr("On this corpus the model needs {more:.0%} more bits than the original.", more=tuned / original - 1)
        if self.ending is Ending.NO_GAIN:
            return sentences(worse, tr("Give it more text, or --add fewer tokens."))
        return sentences(worse, tr("Tune it for longer."))

    def table(self, name_of: Callable[[str], str] = str) -> list[tuple[str, Figures]]:
        assert self.english is not None
        held_out = [(name_of(name), figures) for name, figures in self.held_out]
        return [(tr("corpus, held out"), self.corpus), *held_out, (tr("English sample"), self.english)]

    def shown_table(self, name_of: Callable[[str], str] = str) -> list[list[str]]:
        """The first row is the heading."""
        rows = [[name, *(f"{bits:.3f}" for bits in figures)] for name, figures in self.table(name_of)]
        return [[tr("bits a byte"), tr("original"), tr("untrained"), tr("tuned")], *rows]

    def as_json(self) -> dict[str, Any]:
        assert self.english is not None
        return {
            "rows": self.rows,
            "tokens": self.tokens,
            "best_tokens": self.best[0],
            "stopped": self.ending,
            "device": self.device,
            "curve": self.curve,
            "corpus": self.corpus._asdict(),
            "held_out": {name: figures._asdict() for name, figures in self.held_out},
            "english": self.english._asdict(),
        }
