"""The state of a BPE run at one moment.

The values that describe a run.
"""

from dataclasses import dataclass
from functools import cached_property
from itertools import accumulate
from typing import NamedTuple

from tokui.core.i18n import tr
from tokui.tokenizer.pretrained import old_ids_of
from tokui.tokenizer.vocab import Pair
from tokui.training.bpe.terms import Term
from tokui.training.pretokenize.alphabet import alphabet_limit, term_characters
from tokui.training.trainer import End, Snapshot


class StartCounts(NamedTuple):
    """What the corpus holds before any merge."""

    base_counts: tuple[int, ...]
    ranked_characters: int
    """How many distinct characters the alphabet was chosen from."""


class Merge(NamedTuple):
    left: int
    right: int
    count: int  # type: ignore[assignment]
    """Occurrences of the pair. In `aaa`, (a, a) counts twice."""
    saved: int
    """Tokens that the corpus lost."""
    picked: bool = False
    one_piece: bool = False
    """Every occurrence lay in one distinct piece."""
    rival: Pair | None = None
    """The pair that came next with the same count. For a pick, the pair that would have won."""
    more_rivals: bool = False


class TermMerge(Merge):
    """It was made to build a term, so its count may be 0."""

    __slots__ = ()


def is_too_rare(merge: Merge, min_frequency: int) -> bool:
    return merge.count < min_frequency and not merge.picked and not isinstance(merge, TermMerge)


class Pick(NamedTuple):
    """A merge that was chosen by hand, named by its bytes, since a ban before it changes the ids."""

    step: int
    left: bytes
    right: bytes


class PairCount(NamedTuple):
    left: int
    right: int
    count: int  # type: ignore[assignment]
    left_text: str
    right_text: str
    change: int = 0
    """What the last merge did to the count. A new pair's change is its whole count."""


@dataclass(frozen=True, eq=False, repr=False, kw_only=True)
class BpeSnapshot(Snapshot):
    start_counts: StartCounts
    history: tuple[Merge, ...]
    """Includes the merges that were taken back."""
    waiting: tuple[Pick, ...]
    candidates: tuple[PairCount, ...]
    terms: tuple[Term, ...]
    end: End

    @property
    def alphabet(self) -> str:
        return self.tokenizer.alphabet

    def usual_alphabet_size(self, size: int) -> int:
        """What a fresh run to this size would choose."""
        return alphabet_limit(self.tokenizer, size, None, self.start_counts.ranked_characters)

    def size_at(self, step: int) -> int:
        return self.vocabulary.size_at(step)

    def step_at(self, size: int) -> int:
        return self.vocabulary.step_at(size)

    def token_of(self, step: int) -> int:
        return self.vocabulary.token_of(step)

    def step_of(self, token: int) -> int | None:
        return self.vocabulary.step_of(token)

    @cached_property
    def _saved(self) -> list[int]:
        return [0, *accumulate([merge.saved for merge in self.history])]

    @cached_property
    def _tokens_at_start(self) -> int:
        return sum(self.start_counts.base_counts)

    def tokens_at(self, step: int) -> int:
        return self._tokens_at_start - self._saved[step]

    @cached_property
    def token_counts(self) -> list[int]:
        counts = list(self.start_counts.base_counts)
        for merge in self.history[: self.step]:
            counts[merge.left] -= merge.saved
            counts[merge.right] -= merge.saved
            counts.append(merge.saved)
        return counts

    @property
    def last_allowed_step(self) -> int:
        rare = (is_too_rare(merge, self.recipe.min_frequency) for merge in self.history[: self.step])
        return min(self.target, next((step for step, is_rare in enumerate(rare) if is_rare), self.step))

    @cached_property
    def picks_made(self) -> tuple[Pick, ...]:
        marked, numbered = self.vocabulary.marked, enumerate(self.history, 1)
        return tuple(Pick(step, marked(merge.left), marked(merge.right)) for step, merge in numbered if merge.picked)

    @property
    def picks(self) -> tuple[Pick, ...]:
        return (*self.picks_made, *self.waiting)

    @property
    def steered(self) -> bool:
        return bool(self.bans or self.picks)

    @cached_property
    def base_chars_per_token(self) -> float:
        """What the base alone gives on the corpus. Special tokens and characters that were added take several."""
        assert self.tokenizer.base is not None
        counts = self.start_counts.base_counts
        added = range(self.tokenizer.base.vocab_size, self.size_at(0))
        more = sum(counts[token] * (len(old_ids_of(self.tokenizer, token)) - 1) for token in added)
        return self.origin.characters / max(1, self._tokens_at_start + more)

    @property
    def notes(self) -> tuple[str, ...]:
        return self._notes_on_base() if self.tokenizer.base else self._notes_on_alphabet()

    def _notes_on_base(self) -> tuple[str, ...]:
        characters, missing = len(self.alphabet), self.start_counts.ranked_characters
        if self.recipe.alphabet_size is not None or (characters == missing and characters <= self.target):
            return ()
        note = tr(
            "The base lacks {missing:,} of the corpus's characters. {characters:,} got ids, which left {merges:,} for "
            "merges. --alphabet-size sets how many; half of --add compresses well.",
            missing=missing,
            characters=characters,
            merges=self.target,
        )
        return (note,)

    def _notes_on_alphabet(self) -> tuple[str, ...]:
        """For one who chose another size, by going back or on, where a fresh run would start from other characters."""
        if self.tokenizer.pipeline.is_byte_level:
            return ()
        ours, size, needed = len(self.alphabet), self.vocabulary.size, len(term_characters(self.tokenizer, self.recipe))
        fresh, planned = (max(self.usual_alphabet_size(at), needed) for at in (size, self.recipe.vocab_size))
        is_as_planned = ours == planned and (self.stopped not in (None, "no_corpus") or self.step == self.known_steps)
        if is_as_planned or ours in (fresh, self.recipe.alphabet_size):
            return ()
        note = tr(
            "The alphabet has {ours:,} characters; a fresh run to {size:,} tokens would choose {fresh:,}. "
            "--alphabet-size {ours} repeats this one.",
            ours=ours,
            size=size,
            fresh=fresh,
        )
        return (note,)
