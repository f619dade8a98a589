"""What the model asks of any algorithm."""

from abc import ABC, abstractmethod
from typing import Generic, TypeVar

from tokui.core.errors import TokuiError
from tokui.core.messages import tr, translatable
from tokui.core.progress import SILENT, Monitor, Stage
from tokui.corpus.loading import Corpus, Origin
from tokui.tokenizer.recipe import Recipe
from tokui.tokenizer.value import Tokenizer
from tokui.training.snapshot import HeldOut, Snapshot

Step = TypeVar("Step")

REPORTS = 100  # Whoever follows the progress of a run hears of it at least this often.
NO_CORPUS = translatable("That needs the corpus, which is not loaded. What was saved can still be browsed.")

HOLDOUT_IS_FOR_BPE = translatable("--holdout is for BPE. Measure the result with `tokui eval`.")


class Trainer(ABC, Generic[Step]):
    """One run, at one of its steps. Without a corpus it can only move along the steps that it knows."""

    def __init__(self, recipe: Recipe, origin: Origin, corpus: Corpus | None, start: Tokenizer) -> None:
        self.recipe, self.origin, self.corpus, self.start = recipe, origin, corpus, start
        self.held_out: tuple[Corpus, ...] = ()

    @property
    @abstractmethod
    def step(self) -> int: ...

    @property
    @abstractmethod
    def target(self) -> int:
        """The step at which the recipe's limits end the run."""

    @property
    @abstractmethod
    def tokenizer(self) -> Tokenizer: ...

    @property
    @abstractmethod
    def stopped(self) -> str | None:
        """The code for why there is no next step, if there is none."""

    @abstractmethod
    def forward(self, monitor: Monitor = SILENT) -> Step:
        """Only where it has not stopped."""

    def advance(self, most: int) -> None:
        """Go forward by one step or more, where nobody watches each."""
        self.forward()

    @abstractmethod
    def back(self) -> Step:
        """Only after step 0."""

    @abstractmethod
    def set_limits(self, recipe: Recipe, monitor: Monitor) -> None:
        """Take a recipe that differs only in where the run ends."""

    def lengths_of(self, held_out: Corpus, monitor: Monitor) -> tuple[int, ...]:
        """Another text's length in tokens at each known step, from 0."""
        raise TokuiError(tr(HOLDOUT_IS_FOR_BPE))

    @abstractmethod
    def snapshot(self, candidates: int = 0, containing: bytes = b"") -> Snapshot: ...

    def require_corpus(self) -> Corpus:
        if self.corpus is None:
            raise TokuiError(tr(NO_CORPUS))
        return self.corpus

    def hold_out(self, corpora: tuple[Corpus, ...], monitor: Monitor) -> None:
        """The slow first measuring happens here, where it can fail or be cancelled, and not in a snapshot."""
        for corpus in corpora:
            self.lengths_of(corpus, monitor)
        self.held_out = corpora

    def measured(self) -> tuple[HeldOut, ...]:
        return tuple(HeldOut(corpus, self.lengths_of(corpus, SILENT)) for corpus in self.held_out)

    def finish(self, monitor: Monitor) -> None:
        self.travel(self.target, monitor)

    def travel(self, goal: int, monitor: Monitor) -> None:
        """Go to a step, or as near as the run goes."""
        start = self.step
        while self.step > goal:
            monitor.report(Stage.GOING_BACK, start - self.step, start - goal)
            self.back()
        stride = max(1, (goal - start) // REPORTS) if monitor.on_progress else goal - start
        while (step := self.step) < goal and not self.stopped:
            monitor.report(Stage.MERGING, step - start, goal - start)
            self.advance(min(min(goal, self.target) - step, stride))
