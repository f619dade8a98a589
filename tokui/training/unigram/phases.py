"""A Unigram run is a series of phases. Each leaves a table of pieces, and the schedule says which comes next."""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from enum import IntEnum
from functools import cached_property
from itertools import pairwise
from typing import Literal, NamedTuple

import numpy as np

from tokui.training.unigram.trie import Floats, Ints

ROUNDS = 2
SHRINKING = 0.75

PhaseKind = Literal["seed", "em", "prune", "finish"]


class Phase(NamedTuple):
    """A phase is one step, with how things stand after it."""

    kind: PhaseKind
    size: int
    """This is the size of the whole vocabulary."""
    likelihood: float
    """This is the log of the probability of the corpus's words."""
    tokens: int
    """The corpus has so many tokens."""


class PruneReason(IntEnum):
    BANNED = 0
    RARE = 1
    """EM expects it under half a time."""
    UNUSED = 2
    """No best split holds it."""
    CHEAP = 3
    """Its loss is under the cut line."""
    UNLIKELY = 4
    """At the finish, its score is under the cut line."""


class Dropped(NamedTuple):
    """One step dropped these pieces."""

    pieces: Ints
    """These are their places in the seed, in order."""
    reasons: Ints
    figures: Floats
    """A figure is the expected count, the loss or the score, depending on the reason."""
    line: float = 0.0
    """This is the least such figure that was enough to stay."""


@dataclass(frozen=True, eq=False)
class PhaseTable:
    """It holds the vocabulary of one step, without the tokens that are fixed."""

    members: Ints
    """These are places in the seed, in order. The other arrays go with this one."""
    scores: Floats
    expected: Floats
    uses: Ints
    dropped: Dropped

    @cached_property
    def by_id(self) -> Ints:
        """Ids go by score."""
        return (-self.scores).argsort(kind="stable")

    def place_of(self, piece: int) -> int | None:
        place = int(self.members.searchsorted(piece))
        return place if place < len(self.members) and self.members[place] == piece else None


NOTHING_DROPPED = Dropped(np.zeros(0, np.intp), np.zeros(0, np.uint8), np.zeros(0))


class NextPhase(NamedTuple):
    kind: PhaseKind
    keep: int = 0
    """So many pieces may stay."""


class Schedule(NamedTuple):
    vocab_size: int
    fixed: int
    """So many tokens are not pieces."""

    @property
    def _wanted(self) -> int:
        return self.vocab_size - self.fixed

    @property
    def _near_enough(self) -> int:
        return self._wanted * 11 // 10

    def _keep_of(self, size: int) -> int:
        return max(self._near_enough, int(SHRINKING * (size - self.fixed)))

    def next_cut(self, phases: Sequence[Phase]) -> NextPhase:
        """Give the prune or the finish, if it came now. After a prune to the least size, pins cannot put the finish
        off.
        """
        before_prunes = [before.size for before, phase in pairwise(phases) if phase.kind == "prune"]
        was_last_prune = bool(before_prunes) and self._keep_of(before_prunes[-1]) == self._near_enough
        if was_last_prune or phases[-1].size - self.fixed <= self._near_enough:
            return NextPhase("finish", self._wanted)
        return NextPhase("prune", self._keep_of(phases[-1].size))

    def after(self, phases: Sequence[Phase]) -> NextPhase | None:
        if phases[-1].kind == "finish":
            return None
        return NextPhase("em") if len(phases) % (ROUNDS + 1) else self.next_cut(phases)

    def last_step(self, phases: Sequence[Phase]) -> int:
        """Give the latest step at which the run ends. EM drops pieces too, so the end often comes sooner."""
        if phases[-1].kind == "finish":
            return len(phases) - 1
        excess = max(1, (phases[-1].size - self.fixed) / self._near_enough)
        prunes = 0 if self.next_cut(phases).kind == "finish" else math.ceil(math.log(excess, 1 / SHRINKING))
        return ((len(phases) - 1) // (ROUNDS + 1) + prunes + 1) * (ROUNDS + 1)
