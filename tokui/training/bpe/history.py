"""The values that describe a run."""

from typing import NamedTuple

from tokui.tokenizer.tokens import Pair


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
