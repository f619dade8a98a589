"""The state of a run at one moment, for any algorithm. It never changes, so any thread may read it."""

from abc import ABC, abstractmethod
from dataclasses import dataclass
from typing import NamedTuple

from tokui.core.messages import tr
from tokui.corpus.loading import Corpus, Origin
from tokui.tokenizer.recipe import Recipe
from tokui.tokenizer.value import Tokenizer
from tokui.tokenizer.vocabulary import Vocabulary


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
