"""What the vocabulary's size buys."""

from collections.abc import Iterable
from itertools import accumulate
from typing import NamedTuple

from tokui.training.snapshot import Snapshot


class Point(NamedTuple):
    size: int
    chars_per_token: float
    held_out: float | None
    winning_count: int | None


def points_at(snapshot: Snapshot, steps: Iterable[int]) -> list[Point]:
    """The figures at steps of the history, those taken back included."""
    history, held_out, start = snapshot.history, snapshot.held_out, sum(snapshot.start_counts.base_counts)
    saved = [0, *accumulate(merge.saved for merge in history)]
    return [
        Point(
            snapshot.vocabulary.base_size + step,
            snapshot.origin.characters / max(1, start - saved[step]),
            held_out.corpus.origin.characters / max(1, held_out.lengths[step]) if held_out else None,
            history[step - 1].count if step else None,
        )
        for step in steps
    ]


def round_sizes(low: int, high: int, most: int) -> list[int]:
    """The multiples of the least round number that has at most `most` of them from `low` to `high`."""
    strides = (digit * 10**power for power in range(8) for digit in (1, 2, 5))
    ranges = (range(-(-low // stride) * stride, high + 1, stride) for stride in strides)
    return list(next((sizes for sizes in ranges if len(sizes) <= most), ()))
