"""The values that describe a Unigram run."""

from dataclasses import dataclass
from enum import IntEnum
from functools import cached_property
from typing import Literal, NamedTuple

import numpy as np

from tokui.training.unigram.texts import Floats, Ints

Kind = Literal["seed", "em", "prune", "finish"]


class Phase(NamedTuple):
    """One step, and how things stand after it."""

    kind: Kind
    size: int
    """Of the whole vocabulary."""
    likelihood: float
    """The log of the probability of the corpus's words."""
    tokens: int
    """The length of the corpus."""


class Reason(IntEnum):
    """Why a piece goes."""

    BANNED = 0
    RARE = 1
    """EM expects it under half a time."""
    UNUSED = 2
    """No best split holds it."""
    CHEAP = 3
    """Its loss is under the cut line."""
    UNLIKELY = 4
    """At the finish, its score is under the cut line."""


class Losses(NamedTuple):
    """The pieces that one step dropped."""

    pieces: Ints
    """Their places in the seed, in order."""
    reasons: Ints
    figures: Floats
    """The expected count, the loss or the score, by the reason."""
    line: float = 0.0
    """The least such figure that was enough to stay."""


@dataclass(frozen=True, eq=False)
class Table:
    """The vocabulary of one step, without the tokens that are fixed."""

    members: Ints
    """Places in the seed, in order. The other arrays go with this one."""
    scores: Floats
    expected: Floats
    uses: Ints
    dropped: Losses

    @cached_property
    def by_id(self) -> Ints:
        """Ids go by score."""
        return (-self.scores).argsort(kind="stable")

    def place_of(self, piece: int) -> int | None:
        place = int(self.members.searchsorted(piece))
        return place if place < len(self.members) and self.members[place] == piece else None


class Pruning(NamedTuple):
    """What a run file keeps: every known phase, and the pieces of the current one, in order of id."""

    phases: tuple[Phase, ...]
    pieces: tuple[str, ...]
    scores: tuple[float, ...]
    uses: tuple[int, ...]


NOTHING_LOST = Losses(np.zeros(0, np.intp), np.zeros(0, np.uint8), np.zeros(0))
