"""Questions about the corpus at the current step."""

from collections import Counter
from itertools import islice
from typing import NamedTuple

import numpy as np

from tokui.core.display import token_text
from tokui.training.bpe.history import PairCount
from tokui.training.bpe.pairs import Ints
from tokui.training.bpe.trainer import Trainer

CONTEXT_BLOCK = 1 << 20


class Context(NamedTuple):
    """The tokens on each side of some occurrences. None is the edge of a piece."""

    before: int | None
    after: int | None
    count: int  # type: ignore[assignment]


def _rows_spelling(trainer: Trainer, needle: bytes) -> Ints:
    """The pairs whose joined bytes hold `needle`: within one token, or across the seam."""
    table, vocabulary = trainer.live_engine.table, trainer.vocabulary
    spellings = [b"", *map(vocabulary.data, range(vocabulary.size))]
    rows = np.flatnonzero(table.counts[: table.size] > 0)
    left, right = table.pairs(rows)
    holds = np.array([needle in data for data in spellings])
    found = holds[left] | holds[right]
    for cut in range(1, len(needle)):
        ends = np.array([data.endswith(needle[:cut]) for data in spellings])
        if ends.any():
            found |= ends[left] & np.array([data.startswith(needle[cut:]) for data in spellings])[right]
    return rows[found]


def _best_allowed(trainer: Trainer, rows: Ints, limit: int) -> list[int]:
    reach = 2 * limit
    while True:
        best = list(islice(filter(trainer.allows, trainer.ranking.ordered(rows, reach)), limit))
        if len(best) == limit or reach >= len(rows):
            return best
        reach *= 4


def top_pairs(trainer: Trainer, limit: int, containing: bytes = b"") -> list[PairCount]:
    engine, data = trainer.live_engine, trainer.vocabulary.data
    if containing and limit > 0:
        rows = _best_allowed(trainer, _rows_spelling(trainer, containing), limit)
    else:
        rows = trainer.ranking.top(limit)
    changes: Counter[int] = Counter()
    if engine.applied:
        losers, losses = engine.losses()
        shown = np.isin(losers, rows)
        for row, loss in zip(losers[shown].tolist(), losses[shown].tolist(), strict=True):
            changes[row] -= loss
        changes.update({row: trainer.count(row) for row in rows if row >= engine.applied[-1].first_born})
    return [
        PairCount(left, right, trainer.count(row), token_text(data(left)), token_text(data(right)), changes[row])
        for row, (left, right) in zip(rows, map(trainer.pair, rows), strict=True)
    ]


def contexts(trainer: Trainer, tokens: tuple[int, ...], limit: int) -> list[Context]:
    """The most frequent neighbours of a token or a pair, over the whole corpus."""
    engine, vocabulary = trainer.live_engine, trainer.vocabulary
    if len(tokens) not in (1, 2) or not all(0 <= token < vocabulary.size for token in tokens):
        return []
    if len(tokens) == 2:
        row = trainer.row(*tokens)
        if row is None:
            return []
        sites = engine.live(engine.table.sites_of(row), tokens[0] + 1, tokens[1] + 1)
    elif tokens[0] < vocabulary.base_size:
        starts = range(0, len(engine.cells), CONTEXT_BLOCK)
        sites = np.concatenate(
            [np.flatnonzero(engine.cells[s : s + CONTEXT_BLOCK] == tokens[0] + 1) + s for s in starts]
        )
    else:
        sites = engine.table.sites_of(engine.applied[tokens[0] - vocabulary.base_size].row).astype(np.intp)
        sites = sites[engine.cells[sites] == tokens[0] + 1]
    before, after = engine.neighbours(sites, sum(map(vocabulary.length, tokens)))
    keys, groups = np.unique(before.astype(np.int64) << 32 | after, return_inverse=True)
    counts = np.bincount(groups, engine.table.weigh(sites)).astype(np.int64)
    found = []
    for group in np.argsort(-counts, kind="stable")[:limit]:
        left, right = (symbol - 1 if symbol else None for symbol in divmod(int(keys[group]), 1 << 32))
        found.append(Context(left, right, int(counts[group])))
    return found
