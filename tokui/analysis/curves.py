"""What the vocabulary's size buys."""

from collections.abc import Iterable
from typing import NamedTuple

from tokui.training.bpe.snapshot import BpeSnapshot


class Point(NamedTuple):
    size: int
    chars_per_token: float
    held_out: float | None
    winning_count: int | None


def points_at(snapshot: BpeSnapshot, steps: Iterable[int]) -> list[Point]:
    """The figures at steps of the history, those taken back included."""
    return [
        Point(
            snapshot.size_at(step),
            snapshot.origin.characters / max(1, snapshot.tokens_at(step)),
            snapshot.held_out_chars_per_token(step),
            snapshot.history[step - 1].count if step else None,
        )
        for step in steps
    ]


def round_sizes(low: int, high: int, most: int) -> list[int]:
    """The multiples of the least round number that has at most `most` of them from `low` to `high`."""
    strides = (digit * 10**power for power in range(8) for digit in (1, 2, 5))
    ranges = (range(-(-low // stride) * stride, high + 1, stride) for stride in strides)
    return list(next((sizes for sizes in ranges if len(sizes) <= most), ()))
