"""The state of a run at one moment. It never changes, so any thread may read it."""

from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple

from tokui.corpus.loading import Corpus, Origin
from tokui.tokenizer.encoders.stepwise import StepEncoder
from tokui.tokenizer.recipe import Recipe
from tokui.tokenizer.vocabulary import Vocabulary
from tokui.training.bpe.history import Merge, PairCount, Pick
from tokui.training.pieces.layout import StartCounts, alphabet_limit


def target_step(recipe: Recipe, vocabulary: Vocabulary) -> int:
    room = recipe.vocab_size - vocabulary.base_size
    return room if recipe.merges is None else min(room, recipe.merges)


def stop_text(reason: str, recipe: Recipe) -> str:
    return {
        "vocab_size": f"the vocabulary has reached --vocab-size {recipe.vocab_size}",
        "merges": f"it has made --merges {recipe.merges}",
        "min_frequency": f"no pair is left that reaches --min-frequency {recipe.min_frequency}",
        "no_pairs": "no pair is left to merge",
        "no_corpus": "the corpus is not loaded",
    }[reason]


class HeldOut(NamedTuple):
    corpus: Corpus
    lengths: tuple[int, ...]
    """Its length in tokens at each step of the history, from 0."""


@dataclass(frozen=True, eq=False)
class Snapshot:
    recipe: Recipe
    origin: Origin
    corpus: Corpus | None
    start_counts: StartCounts
    tokenizer: StepEncoder
    history: tuple[Merge, ...]
    """Includes the merges that were taken back."""
    bans: tuple[bytes, ...]
    waiting: tuple[Pick, ...]
    candidates: tuple[PairCount, ...]
    stopped: str | None
    held_out: HeldOut | None

    @property
    def vocabulary(self) -> Vocabulary:
        return self.tokenizer.vocabulary

    @property
    def step(self) -> int:
        return self.vocabulary.step

    @property
    def alphabet(self) -> str:
        return self.vocabulary.alphabet

    def size_at(self, step: int) -> int:
        return self.vocabulary.base_size + step

    def step_at(self, size: int) -> int:
        return size - self.vocabulary.base_size

    def token_of(self, step: int) -> int:
        return self.vocabulary.base_size + step - 1

    def step_of(self, token: int) -> int | None:
        return token - self.vocabulary.base_size + 1 if token >= self.vocabulary.base_size else None

    @property
    def target(self) -> int:
        return target_step(self.recipe, self.vocabulary)

    @property
    def last_allowed_step(self) -> int:
        """This step, or the earlier one at which the recipe's limits would have stopped the run."""
        rare = (merge.count < self.recipe.min_frequency and not merge.picked for merge in self.history[: self.step])
        return min(self.target, next((step for step, is_rare in enumerate(rare) if is_rare), self.step))

    @cached_property
    def tokens(self) -> int:
        """The length of the corpus at this step."""
        return sum(self.start_counts.base_counts) - sum(merge.saved for merge in self.history[: self.step])

    @property
    def chars_per_token(self) -> float:
        return self.origin.characters / max(1, self.tokens)

    @property
    def steered(self) -> bool:
        return bool(self.bans or self.picks)

    @cached_property
    def picks(self) -> tuple[Pick, ...]:
        data, numbered = self.vocabulary.data, enumerate(self.history, 1)
        made = [Pick(step, data(merge.left), data(merge.right)) for step, merge in numbered if merge.picked]
        return (*made, *self.waiting)

    @cached_property
    def token_counts(self) -> list[int]:
        """How often each token stands in the corpus at this step."""
        counts = list(self.start_counts.base_counts)
        for merge in self.history[: self.step]:
            counts[merge.left] -= merge.saved
            counts[merge.right] -= merge.saved
            counts.append(merge.saved)
        return counts

    @property
    def alphabet_note(self) -> str | None:
        """Says so where a fresh run to this size would start from other characters."""
        if self.recipe.level != "char":
            return None
        ours, size = len(self.vocabulary.alphabet), self.vocabulary.size
        fresh = alphabet_limit(
            self.recipe.but(vocab_size=size, alphabet_size=None), self.start_counts.ranked_characters
        )
        if fresh == ours or self.recipe.alphabet_size == ours:
            return None
        return (
            f"The alphabet has {ours:,} characters; a fresh run to {size:,} tokens would choose {fresh:,}. "
            f"--alphabet-size {ours} repeats this one."
        )
