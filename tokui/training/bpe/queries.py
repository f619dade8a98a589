"""Questions about the corpus at the current step."""

from collections import Counter
from itertools import islice
from typing import NamedTuple

import numpy as np

from tokui.core.text import token_text
from tokui.tokenizer.vocab import Vocabulary
from tokui.training.bpe import packing
from tokui.training.bpe.engine import ABSENT, Engine, Sites
from tokui.training.bpe.pairs import EDGE, Ints, PairTable, symbol_of, token_of
from tokui.training.bpe.ranking import Order
from tokui.training.bpe.snapshot import PairCount

CONTEXT_BLOCK = 1 << 20


class Context(NamedTuple):
    """The tokens on each side of some occurrences. None is the edge of a piece."""

    before: int | None
    after: int | None
    count: int  # type: ignore[assignment]


def _rows_spelling(table: PairTable, vocabulary: Vocabulary, needle: bytes) -> Ints:
    """The pairs whose joined bytes hold `needle`: within one token, or across the seam."""
    spellings = [vocabulary.data(token) if token in vocabulary else b"" for token in range(vocabulary.size)]
    rows = np.flatnonzero(table.counts[: table.size] > 0)
    left, right = map(token_of, table.pairs(rows))
    holds = np.array([needle in data for data in spellings])
    found = holds[left] | holds[right]
    for cut in range(1, len(needle)):
        ends = np.array([data.endswith(needle[:cut]) for data in spellings])
        if ends.any():
            found |= ends[left] & np.array([data.startswith(needle[cut:]) for data in spellings])[right]
    return rows[found]


def best_allowed(ranking: Order, rows: Ints, limit: int) -> list[int]:
    reach = 2 * limit
    while True:
        best = list(islice(filter(ranking.allows, ranking.ordered(rows, reach)), limit))
        if len(best) == limit or reach >= len(rows):
            return best
        reach *= 4


def _changes(engine: Engine, rows: list[int]) -> Counter[int]:
    """What the last merge did to these rows' counts."""
    changes: Counter[int] = Counter()
    if engine.applied and engine.applied[-1].row != ABSENT:
        losers, losses = engine.losses()
        shown = np.isin(losers, rows)
        for row, loss in zip(losers[shown].tolist(), losses[shown].tolist(), strict=True):
            changes[row] -= loss
        changes.update({row: engine.table.counts.item(row) for row in rows if row >= engine.applied[-1].first_born})
    return changes


def top_pairs(engine: Engine, ranking: Order, vocabulary: Vocabulary, limit: int, containing: bytes) -> list[PairCount]:
    if containing and limit > 0:
        rows = best_allowed(ranking, _rows_spelling(engine.table, vocabulary, containing), limit)
    else:
        rows = ranking.top(limit)
    changes, places = _changes(engine, rows), np.array(rows, np.intp)
    lefts, rights = (token_of(symbols).tolist() for symbols in engine.table.pairs(places))
    texts = {token: token_text(vocabulary.marked(token)) for token in {*lefts, *rights}}
    return [
        PairCount(left, right, count, texts[left], texts[right], changes[row])
        for row, left, right, count in zip(rows, lefts, rights, engine.table.counts[places].tolist(), strict=True)
    ]


def _sites_of_token(engine: Engine, vocabulary: Vocabulary, token: int) -> Sites:
    if step := vocabulary.step_of(token):
        if (row := engine.applied[step - 1].row) == ABSENT:
            return np.zeros(0, np.intp)
        sites = engine.table.sites_of(row).astype(np.intp)
        return sites[engine.cells[sites] == symbol_of(token)]
    starts = range(0, len(engine.cells), CONTEXT_BLOCK)
    blocks = ((start, engine.cells[start : start + CONTEXT_BLOCK]) for start in starts)
    return np.concatenate([np.flatnonzero(block == symbol_of(token)) + start for start, block in blocks])


def contexts(engine: Engine, vocabulary: Vocabulary, tokens: tuple[int, ...], limit: int) -> list[Context]:
    """The most frequent neighbours of a token or a pair, over the whole corpus."""
    if len(tokens) not in (1, 2) or not all(token in vocabulary for token in tokens):
        return []
    if len(tokens) == 1:
        sites = _sites_of_token(engine, vocabulary, tokens[0])
    else:
        left, right = symbol_of(tokens[0]), symbol_of(tokens[1])
        if (row := engine.table.find(left, right)) is None:
            return []
        sites = engine.live(engine.table.sites_of(row), left, right)
    before, after = engine.neighbours(sites, sum(map(vocabulary.length, tokens)))
    keys, groups = np.unique(packing.joined(before.astype(np.int64), after), return_inverse=True)
    counts = np.bincount(groups, engine.table.weigh(sites)).astype(np.int64)
    found = []
    for group in np.argsort(-counts, kind="stable")[:limit]:
        first, last = (None if symbol == EDGE else token_of(symbol) for symbol in packing.halves(int(keys[group])))
        found.append(Context(first, last, int(counts[group])))
    return found
