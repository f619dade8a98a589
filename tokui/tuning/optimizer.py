"""Train a table of new rows on little text. docs/benchmarks.md has what each of these ideas gains.

A row is its start, plus an offset of its own, plus one for each feature that it shares with other new tokens: how it
begins, how it ends, and each of its characters. So a rare token learns from its kin. The steps are Adam's, taken along
the principal axes of the gradients as in SOAP, since a few directions of a model's rows matter far more than the
rest. The result is a running average, which needs no end to be known in advance.
"""

from collections import defaultdict
from collections.abc import Sequence
from typing import NamedTuple

import torch
from torch import Tensor

RATE = 0.02  # This is a share of how far the old rows lie apart.
RATE_HALF_LIFE = 40  # The rate falls with the root of the steps, in units of so many.
MOMENTUM, VARIANCE_DECAY, COVARIANCE_DECAY = 0.5, 0.99, 0.95
RECENCY = 8  # The average weighs a step by this power of its number.
LONGEST_AFFIX = 16  # Bytes.


def _features_of(data: bytes) -> set[tuple[str, bytes | str]]:
    lengths = range(1, min(len(data), LONGEST_AFFIX) + 1)
    starts, ends = (
        {("start", data[:length]) for length in (0, *lengths)},
        {("end", data[-length:]) for length in lengths},
    )
    return {*starts, *ends, *(("holds", character) for character in data.decode(errors="ignore").replace(" ", ""))}


class Sharing(NamedTuple):
    """Each of the `rows` has the offset at the same place in `offsets`. The first offsets are the rows' own."""

    rows: Tensor
    offsets: Tensor
    own: int
    size: int

    @classmethod
    def among(cls, tokens: dict[int, bytes], device: torch.device) -> "Sharing":
        """`tokens` has the bytes of each row that is to be trained."""
        holders = defaultdict(list)
        for row, data in tokens.items():
            for feature in _features_of(data):
                holders[feature].append(row)
        groups = [*((row,) for row in tokens), *sorted({tuple(rows) for rows in holders.values() if len(rows) > 1})]
        pairs = torch.tensor([(row, offset) for offset, rows in enumerate(groups) for row in rows], device=device)
        return cls(pairs[:, 0], pairs[:, 1], len(tokens), len(groups))


class RowState(NamedTuple):
    """A step makes a new one, so an interrupt never leaves half a step."""

    rows: Tensor
    average: Tensor
    momentum: Tensor
    variance: Tensor
    """This is along the `axes`."""
    covariance: Tensor
    axes: Tensor


def _principal_axes(covariance: Tensor) -> Tensor:
    exact = covariance.to(covariance.device if covariance.is_cuda else "cpu", torch.float64)  # MPS has no doubles.
    return torch.linalg.eigh(exact).eigenvectors.to(covariance.device, covariance.dtype)


def _renews_axes(step: int) -> bool:
    return step < 4 or step % (5 if step < 200 else 20) == 0


class RowOptimizer:
    def __init__(self, start: Tensor, sharing: Sharing, spread: float) -> None:
        """`spread` is the standard deviation of the old rows, which sets the size of a step."""
        self._sharing, self._rate = sharing, RATE * spread
        width = start.shape[1]
        zeros, axes = start.new_zeros(sharing.size, width), torch.eye(width, device=start.device)
        self.start = RowState(start, start, zeros, zeros, start.new_zeros(width, width), axes)

    def stepped(self, state: RowState, row_gradient: Tensor, step: int) -> RowState:
        """Steps count from 1."""
        rows, offsets, own, _ = self._sharing
        gradient = torch.zeros_like(state.momentum).index_add_(0, offsets, row_gradient.index_select(0, rows))
        momentum = gradient.lerp(state.momentum, MOMENTUM)
        covariance = (gradient[:own].T @ gradient[:own]).lerp(state.covariance, COVARIANCE_DECAY)
        axes, variance = state.axes, state.variance
        if _renews_axes(step):
            axes = _principal_axes(covariance)
            variance = variance @ (state.axes.T @ axes).square()
        variance = (gradient @ axes).square().lerp(variance, VARIANCE_DECAY)
        usual = (variance / (1 - VARIANCE_DECAY**step)).sqrt() + 1e-10
        change = (momentum @ axes / (1 - MOMENTUM**step) / usual) @ axes.T
        rate = self._rate / (1 + step / RATE_HALF_LIFE) ** 0.5
        moved = state.rows.index_add(0, rows, change.index_select(0, offsets), alpha=-rate)
        average = state.average.lerp(moved, (RECENCY + 1) / (RECENCY + step))
        return RowState(moved, average, momentum, variance, covariance, axes)


def spread_of(table: Tensor) -> float:
    """A few thousand rows tell it, and spare a copy of a large table."""
    some = table[:: max(1, len(table) // 4096)].float()
    return some.var(0).mean().sqrt().item()


def are_finite(gradients: Sequence[Tensor]) -> bool:
    return all(gradient.isfinite().all() for gradient in gradients)
