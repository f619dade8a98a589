"""Count the distinct pieces of a corpus without making a Python object for each.

In Chinese nearly every clause is a distinct piece, so there are tens of millions. Pieces of like
length are the rows of one matrix of 8-byte words, padded with END, and equal rows meet by sorting.
"""

import hashlib
import re
from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass, field
from functools import partial

import numpy as np
from numpy.typing import NDArray

from tokui.core.parallel import in_order
from tokui.core.progress import Monitor, Stage
from tokui.corpus.spool import END, Spool
from tokui.tokenizer.pipeline import normalizing
from tokui.tokenizer.recipe import Recipe
from tokui.training.pieces.budget import Budget
from tokui.training.pieces.splitting import Places, find_pieces, sure_cut

CHUNK_BYTES = 1 << 20
MAX_WORDS = 24  # Longer pieces are few, and go in a dict.
_PADDING = np.array([(1 << 64) - (1 << 8 * used) for used in range(8)], "<u8")
_MIXERS = np.frombuffer(hashlib.shake_128().digest(8 * MAX_WORDS), "<u8") | np.uint64(1)

Words = NDArray[np.uint64]
Counts = NDArray[np.int64]
Table = tuple[Words, Counts]


def _distinct(rows: Words, counts: Counts | None = None) -> Table:
    """Join equal rows. Where hashes collide a piece may stay listed twice, which changes no pair's count."""
    if rows.shape[1] == 1 and counts is None:
        rows = np.sort(rows, axis=0)
    else:
        index_bits = np.uint64(len(rows).bit_length())
        hashes = (rows ^ rows >> np.uint64(29)) @ _MIXERS[: rows.shape[1]]
        keys = hashes >> index_bits << index_bits | np.arange(len(rows), dtype=np.uint64)
        keys.sort()
        order = (keys & (np.uint64(1) << index_bits) - np.uint64(1)).view(np.int64)
        rows, counts = rows.take(order, axis=0), None if counts is None else counts[order]
    differs = np.zeros(len(rows), bool)
    differs[0] = True
    for column in rows.T:
        differs[1:] |= column[1:] != column[:-1]
    firsts = np.flatnonzero(differs)
    totals = np.diff(firsts, append=len(rows)) if counts is None else np.add.reduceat(counts, firsts)
    return rows.take(firsts, axis=0), totals


def _joined(tables: list[Table]) -> Table:
    rows, counts = (np.concatenate(parts) for parts in zip(*tables, strict=True))
    tables.clear()
    return _distinct(rows, counts)


@dataclass
class PieceCounts:
    tables: dict[int, list[Table]] = field(default_factory=dict)
    long: Counter[bytes] = field(default_factory=Counter)
    specials: Counter[bytes] = field(default_factory=Counter)

    def add(self, other: "PieceCounts") -> None:
        self.long.update(other.long)
        self.specials.update(other.specials)
        for width, tables in other.tables.items():
            ours = self.tables.setdefault(width, [])
            ours += tables
            # Joining at long intervals bounds the memory for text that repeats, and costs little for other text.
            if len(ours) > 64 and sum(len(counts) for _, counts in ours) > 8 * len(ours[0][1]):
                ours.append(_joined(ours))

    def size(self) -> int:
        """About the bytes of the listed pieces."""
        listed = sum(len(counts) * (8 * width - 4) for width, tables in self.tables.items() for _, counts in tables)
        return listed + sum(map(len, self.long))

    def settle(self, monitor: Monitor) -> None:
        for tables in self.tables.values():
            monitor.check()
            if len(tables) > 1:
                tables.append(_joined(tables))

    def batches(self, *, release: bool = False) -> Iterator[tuple[NDArray[np.uint8], Counts]]:
        """Runs of pieces, each piece followed by one END, with their counts. Repeated pieces come first."""
        for repeated in (True, False):
            for width in sorted(self.tables):
                rows, counts = (self.tables.pop(width) if release and not repeated else self.tables[width])[0]
                stride = CHUNK_BYTES // 8 // width
                for start in range(0, len(rows), stride):
                    chosen = start + np.flatnonzero((counts[start : start + stride] > 1) == repeated)
                    if len(chosen):
                        padded = rows.take(chosen, axis=0).view(np.uint8).ravel()
                        is_text = padded != END[0]
                        is_text[1:] |= is_text[:-1].copy()
                        yield padded[is_text], counts[chosen]
            pieces = [piece for piece, count in self.long.items() if (count > 1) == repeated]
            for start in range(0, len(pieces), 1024):
                batch = pieces[start : start + 1024]
                yield np.frombuffer(END.join([*batch, b""]), np.uint8), np.array([self.long[p] for p in batch])


def _tabulate(chunk: bytes, starts: Places, lengths: Places, into: PieceCounts) -> None:
    padded = chunk + bytes(8 * MAX_WORDS)
    widths = np.minimum(lengths // 8 + 1, MAX_WORDS + 1).astype(np.uint8)
    order = widths.argsort(kind="stable")
    bounds = np.cumsum(np.bincount(widths, minlength=MAX_WORDS + 2))
    for width in range(1, MAX_WORDS + 1):
        chosen = order[bounds[width - 1] : bounds[width]]
        if len(chosen):
            windows = np.ndarray(len(chunk), f"V{8 * width}", padded, strides=(1,))
            rows = windows[starts[chosen]].view("<u8").reshape(-1, width)
            rows[:, -1] |= _PADDING[lengths[chosen] & 7]
            into.tables[width] = [_distinct(rows)]
    long = order[bounds[MAX_WORDS] :]
    into.long.update(
        chunk[start : start + n] for start, n in zip(starts[long].tolist(), lengths[long].tolist(), strict=True)
    )


def _parts(chunk: bytes, split: str) -> Iterator[bytes]:
    """Cut a huge document where every split cuts anyway, since splitting takes 30 times the text in memory."""
    start = 0
    while len(chunk) - start > 2 * CHUNK_BYTES and (cut := sure_cut(split).search(chunk, start + CHUNK_BYTES)):
        yield chunk[start : cut.end()] + END
        start = cut.end()
    yield chunk[start:]


def _count_chunk(recipe: Recipe, chunk: bytes) -> PieceCounts:
    counts = PieceCounts()
    if recipe.special_text == "cut" and recipe.specials:
        longest_first = sorted((special.encode() for special in recipe.specials), key=len, reverse=True)
        parts = re.split(b"(%s)" % b"|".join(map(re.escape, longest_first)), chunk)
        counts.specials.update(parts[1::2])
        chunk = END.join(parts[0::2])
    if recipe.normalize != "none" and not chunk.isascii():
        normalize = normalizing(recipe)
        chunk = END.join(part if part.isascii() else normalize(part.decode()).encode() for part in chunk.split(END))
    for part in _parts(chunk, recipe.split):
        found = PieceCounts()
        _tabulate(part, *find_pieces(part, recipe.split), into=found)
        counts.add(found)
    return counts


def count_pieces(spool: Spool, recipe: Recipe, budget: Budget, monitor: Monitor) -> PieceCounts:
    total = PieceCounts()
    chunks, worth_checking = spool.size // CHUNK_BYTES + 1, float(budget.cells)
    for done, counts in enumerate(in_order(partial(_count_chunk, recipe), spool.chunks(CHUNK_BYTES)), 1):
        monitor.report(Stage.COUNTING, done, chunks)
        total.add(counts)
        if done % 8 == 0 and total.size() * budget.cells_per_byte > worth_checking:
            total.settle(monitor)
            cells = total.size() * budget.cells_per_byte
            budget.require(cells, done * CHUNK_BYTES)
            worth_checking = max(budget.cells, 1.2 * cells)
    total.settle(monitor)
    return total
