"""What every algorithm provides: a trainer that goes forward and back, and an immutable snapshot of each step."""

from abc import ABC, abstractmethod
from dataclasses import dataclass
from typing import Generic, NamedTuple, TypeVar

from tokui.core.errors import TokuiError
from tokui.core.i18n import tr, translatable
from tokui.core.progress import SILENT, Monitor, Stage
from tokui.corpus.loader import Corpus, Origin
from tokui.tokenizer.recipe import Recipe
from tokui.tokenizer.tokenizer import Tokenizer
from tokui.tokenizer.vocab import Vocabulary

REPORTS = 100  # Whoever follows the progress of a run hears of it at least this often.
NO_CORPUS = translatable("That needs the corpus, which is not loaded. What was saved can still be browsed.")

HOLDOUT_IS_FOR_BPE = translatable("--holdout is for BPE. Measure the result with `tokui eval`.")


def stop_text(reason: str, recipe: Recipe) -> str:
    """A clause, to follow a colon."""
    if reason == "vocab_size" and recipe.base:
        return tr("the base has gained --add {count}", count=recipe.add)
    if reason == "no_pairs" and recipe.algorithm == "unigram":
        return tr("the corpus needs no more pieces")
    if reason == "no_pairs" and recipe.script:
        return tr("no pair is left that holds --script {names}", names=recipe.script)
    return {
        "vocab_size": tr("the vocabulary has reached --vocab-size {size}", size=recipe.vocab_size),
        "merges": tr("it has made --merges {merges}", merges=recipe.merges),
        "min_frequency": tr("no pair is left that reaches --min-frequency {count}", count=recipe.min_frequency),
        "no_pairs": tr("no pair is left to merge"),
        "no_corpus": tr("the corpus is not loaded"),
    }[reason]


class End(NamedTuple):
    """Where a run stops, unless it is steered again."""

    step: int
    is_known: bool
    """Otherwise it may stop sooner."""


class HeldOut(NamedTuple):
    corpus: Corpus
    lengths: tuple[int, ...]
    """Its length in tokens at each known step, from 0."""

    @property
    def name(self) -> str:
        return self.corpus.origin.selection.full_name

    def chars_per_token(self, step: int) -> float:
        return self.corpus.origin.characters / max(1, self.lengths[step])


@dataclass(frozen=True, eq=False, repr=False, kw_only=True)
class Snapshot(ABC):
    recipe: Recipe
    origin: Origin
    corpus: Corpus | None
    tokenizer: Tokenizer
    step: int
    known_steps: int
    """Counts those that were taken back too."""
    target: int
    stopped: str | None
    held_out: tuple[HeldOut, ...]
    bans: tuple[bytes, ...]

    @abstractmethod
    def size_at(self, step: int) -> int: ...

    @abstractmethod
    def step_at(self, size: int) -> int: ...

    @abstractmethod
    def step_of(self, token: int) -> int | None:
        """The step that made a token. None for one that the run began with."""

    @abstractmethod
    def tokens_at(self, step: int) -> int:
        """The length of the corpus."""

    @property
    @abstractmethod
    def token_counts(self) -> list[int]:
        """How often each token stands in the corpus at this step."""

    @property
    @abstractmethod
    def last_allowed_step(self) -> int:
        """This step, or the earlier one at which the recipe's limits would have stopped the run."""

    @property
    def vocabulary(self) -> Vocabulary:
        return self.tokenizer.vocabulary

    @property
    def tokens(self) -> int:
        return self.tokens_at(self.step)

    @property
    def chars_per_token(self) -> float:
        return self.origin.characters / max(1, self.tokens)

    def held_out_chars_per_token(self, step: int) -> float | None:
        """Of all held-out texts together."""
        characters = sum(text.corpus.origin.characters for text in self.held_out)
        return characters / max(1, sum(text.lengths[step] for text in self.held_out)) if self.held_out else None

    @property
    def steered(self) -> bool:
        return bool(self.bans)

    @property
    def warnings(self) -> list[str]:
        """What was guessed or skipped in reading the base, or `like`, and the corpus."""
        base = self.tokenizer.base or self.tokenizer.like
        return [*(base.warnings if base else ()), *(self.corpus.report.warnings if self.corpus else ())]

    @property
    def notes(self) -> tuple[str, ...]:
        """What a person should know before using the tokenizer of this step."""
        return ()


Step = TypeVar("Step")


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
