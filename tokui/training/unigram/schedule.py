"""Which phase comes next: two rounds of EM, then a prune, until few enough pieces are left for the finish."""

import math
from collections.abc import Sequence
from itertools import pairwise
from typing import NamedTuple

from tokui.training.unigram.phases import Kind, Phase

ROUNDS = 2
SHRINKING = 0.75


class Move(NamedTuple):
    kind: Kind
    keep: int = 0
    """How many pieces may stay."""


class Schedule(NamedTuple):
    vocab_size: int
    fixed: int
    """The tokens that are not pieces."""

    @property
    def _wanted(self) -> int:
        return self.vocab_size - self.fixed

    @property
    def _near_enough(self) -> int:
        return self._wanted * 11 // 10

    def _keep_of(self, size: int) -> int:
        return max(self._near_enough, int(SHRINKING * (size - self.fixed)))

    def next_cut(self, phases: Sequence[Phase]) -> Move:
        """The prune or the finish, if it came now. After a prune to the least size, pins cannot put the finish off."""
        before_prunes = [before.size for before, phase in pairwise(phases) if phase.kind == "prune"]
        was_last_prune = bool(before_prunes) and self._keep_of(before_prunes[-1]) == self._near_enough
        if was_last_prune or phases[-1].size - self.fixed <= self._near_enough:
            return Move("finish", self._wanted)
        return Move("prune", self._keep_of(phases[-1].size))

    def after(self, phases: Sequence[Phase]) -> Move | None:
        if phases[-1].kind == "finish":
            return None
        return Move("em") if len(phases) % (ROUNDS + 1) else self.next_cut(phases)

    def last_step(self, phases: Sequence[Phase]) -> int:
        """At the latest. EM drops pieces too, so it often comes sooner."""
        if phases[-1].kind == "finish":
            return len(phases) - 1
        excess = max(1, (phases[-1].size - self.fixed) / self._near_enough)
        prunes = 0 if self.next_cut(phases).kind == "finish" else math.ceil(math.log(excess, 1 / SHRINKING))
        return ((len(phases) - 1) // (ROUNDS + 1) + prunes + 1) * (ROUNDS + 1)
