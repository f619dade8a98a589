"""These values describe merges: one that was made, one that a person picked, and a pair that could come next."""

from collections.abc import Callable
from typing import NamedTuple, Protocol

from tokui.core.text import token_label
from tokui.tokenizer.vocab import Pair, Vocabulary


class Merge(NamedTuple):
    left: int
    right: int
    count: int  # type: ignore[assignment]
    """The pair occurred so often. In `aaa`, (a, a) counts twice."""
    saved: int
    """The corpus lost so many tokens."""
    picked: bool = False
    one_word: bool = False
    """Every occurrence lay in one distinct word."""
    rival: Pair | None = None
    """This pair came next with the same count or, for a pick, would have won."""
    more_rivals: bool = False
    language: int | None = None
    """In a fair run it was the turn of the source with this index, and `count` is that source's own."""


class TermMerge(Merge):
    """It was made to build a term, so its count may be 0."""

    __slots__ = ()


def is_too_rare(merge: Merge, min_frequency: int) -> bool:
    return merge.count < min_frequency and not merge.picked and not isinstance(merge, TermMerge)


class Pick(NamedTuple):
    """A person chose this merge. It is named by its bytes, since a ban before it changes the ids."""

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
    """The last merge changed the count by so much. A new pair's change is its whole count."""


class Context(NamedTuple):
    """These tokens stand on each side of some occurrences. None is the edge of a word."""

    before: int | None
    after: int | None
    count: int  # type: ignore[assignment]


Allows = Callable[[Pair], bool]
"""It tells whether a pair may be merged."""
AllowsAfter = Callable[[list[Pair]], Allows]
"""It gives the test that holds once these further merges have been made."""


def pair_label(vocabulary: Vocabulary, pair: Pair, limit: int = 200) -> str:
    return " + ".join(token_label(vocabulary.marked(token), limit=limit) for token in pair)


def score_text(score: float) -> str:
    """Write a likelihood or a probability in six or seven cells."""
    if score >= 0.001:
        return f"{score:.4f}"
    digits, exponent = f"{score:.1e}".split("e")
    return f"{digits}e{int(exponent)}"


class Turns(Protocol):
    """It says whose turn it is among the languages of a fair run."""

    def languages(self) -> list[int]:
        """Give them all, the most deserving first. The first that has a pair left gets the merge."""

    def take(self, language: int, pair: Pair) -> None:
        """Note that this pair will be merged for this language."""
