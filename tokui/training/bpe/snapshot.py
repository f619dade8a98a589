"""A snapshot is the state of a BPE run at one moment."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property
from itertools import accumulate

from tokui.core.i18n import tr, tr_n
from tokui.tokenizer.recipe import Recipe
from tokui.training.bpe.explain import merge_wordings
from tokui.training.merges import PairCount, is_too_rare
from tokui.training.pretokenize.alphabet import alphabet_limit, term_characters
from tokui.training.trainer import Snapshot


@dataclass(frozen=True, eq=False, repr=False, kw_only=True)
class BpeSnapshot(Snapshot):
    candidates: tuple[PairCount, ...]

    @property
    def alphabet(self) -> str:
        return self.tokenizer.alphabet

    def usual_alphabet_size(self, size: int) -> int:
        return alphabet_limit(self.tokenizer, size, None, self.start_counts.ranked_characters)

    def recipe_ending_here(self) -> Recipe:
        recipe, base = self._recipe_with_alphabet(), self.tokenizer.base
        if recipe.terms:  # The limits decide the earlier steps too.
            return recipe
        counts = [merge.count for merge in self.merges if recipe.score == "count"]
        return recipe.but(
            vocab_size=self.vocabulary.size,
            add=self.vocabulary.size - base.vocab_size if base else None,
            merges=None,
            min_frequency=min([recipe.min_frequency, *counts]),
        )

    def learned_tokens(self, size: int) -> Sequence[int]:
        return range(self.size_at(0), min(size, self.vocabulary.size))

    def step_sentences(self) -> Iterator[list[str]]:
        return merge_wordings(self)

    @property
    def summary(self) -> str:
        figures = {"size": self.vocabulary.size, "ratio": self.chars_per_token}
        if self.tokenizer.pipeline.is_byte_level:
            return tr_n(
                "{size} tokens ({count:,} merge), {ratio:.2f} characters per token",
                "{size} tokens ({count:,} merges), {ratio:.2f} characters per token",
                self.step,
                **figures,
            )
        return tr_n(
            "{size} tokens ({count:,} merge, alphabet of {alphabet:,}), {ratio:.2f} characters per token",
            "{size} tokens ({count:,} merges, alphabet of {alphabet:,}), {ratio:.2f} characters per token",
            self.step,
            alphabet=len(self.alphabet),
            **figures,
        )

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
        for merge in self.merges:
            counts[merge.left] -= merge.saved
            counts[merge.right] -= merge.saved
            counts.append(merge.saved)
        return counts

    @property
    def last_allowed_step(self) -> int:
        rare = (is_too_rare(merge, self.recipe.min_frequency) for merge in self.merges)
        return min(self.target, next((step for step, is_rare in enumerate(rare) if is_rare), self.step))

    @property
    def notes(self) -> tuple[str, ...]:
        on_alphabet = self._notes_on_base() if self.tokenizer.base else self._notes_on_alphabet()
        return (*on_alphabet, *self._notes_on_fairness())

    def _notes_on_fairness(self) -> tuple[str, ...]:
        if self.plain_merges is None:
            return ()
        if self.step <= self.plain_merges:
            note = tr(
                "No language has had a turn, since {count:,} merges go by the total count first. Lower --fair-after.",
                count=self.plain_merges,
            )
            return (note,)
        if self.recipe.parallel:
            return ()
        note = tr(
            "Without --parallel, --fair evens out how far each corpus is compressed. That is not equal cost, "
            "and may widen the gap, since the same meaning starts as more symbols in some scripts than in others."
        )
        return (note,)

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
        """Warn one who chose another size, by going back or on, if a fresh run would start from other characters."""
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
