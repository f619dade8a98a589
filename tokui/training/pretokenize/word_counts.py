"""Count the distinct pieces of a corpus without making a Python object for each.

In Chinese nearly every clause is a distinct piece, so there are tens of millions. Pieces of like
length are the rows of one matrix of 8-byte words, padded with END, and equal rows meet by sorting.

Whether training will fit in memory.

The counted pieces as runs of units: bytes at byte level, and otherwise characters.
"""

import hashlib
from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass, field
from functools import partial
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from tokui.core.i18n import tr
from tokui.core.parallel import THREADS, Workers, in_order
from tokui.core.progress import Monitor, Stage
from tokui.core.system import NotEnoughMemory, free_memory, keep_freed_memory
from tokui.core.text import size_text
from tokui.corpus.loader import Corpus
from tokui.corpus.spool import END, Spool, SpoolShard
from tokui.tokenizer.pipeline import Pipeline
from tokui.tokenizer.recipe import Recipe
from tokui.tokenizer.tokenizer import Tokenizer
from tokui.training.pretokenize.pre_tokenizer import Cutting
from tokui.training.pretokenize.splits import Mask, Places, code_points

MAX_CELLS = 4_000_000_000  # Sites are 32-bit.
SMALL = 2_000_000  # Bytes of text that always fit.
OVERHEAD = 150_000_000
# Peak bytes for each cell, measured on Chinese, with a margin. A vocabulary over 32,767 needs wider cells.
BYTES_PER_CELL = 13
WIDE_EXTRA = 5
UNIGRAM_BYTES_PER_CELL = 120

CHUNK_BYTES = 1 << 20
MAX_WORDS = 24  # Longer pieces are few, and go in a dict.
MAX_TABLES = 256  # Of one width, before they may be joined. Each comes from one chunk.
LARGE = 8 << 20  # Bytes of listed pieces. A run past this takes so much memory that 50 MB more is no matter.
_PADDING = np.array([(1 << 64) - (1 << 8 * used) for used in range(8)], "<u8")
_MIXERS = np.frombuffer(hashlib.shake_128().digest(8 * MAX_WORDS), "<u8") | np.uint64(1)


def _cells_per_byte(corpus: Corpus, start: Tokenizer) -> float:
    if (base := start.base) is None:
        return 1 if start.pipeline.is_byte_level else corpus.origin.characters / corpus.origin.bytes
    texts = corpus.spool.excerpts(50, 1000)
    return sum(map(len, base.encode_many(texts))) / max(1, len("".join(texts).encode()))


class Budget:
    def __init__(self, corpus: Corpus, recipe: Recipe, start: Tokenizer) -> None:
        self._size = corpus.spool.size
        self._free = free_memory() if self._size > SMALL else None
        self._cost = BYTES_PER_CELL + WIDE_EXTRA if recipe.vocab_size >= 1 << 15 else BYTES_PER_CELL
        if recipe.algorithm == "unigram":
            self._cost = UNIGRAM_BYTES_PER_CELL
        self.cells_per_byte = _cells_per_byte(corpus, start)
        self.cells = MAX_CELLS if self._free is None else min(MAX_CELLS, max(0, self._free - OVERHEAD) // self._cost)

    def require(self, cells: float, bytes_counted: int | None = None) -> None:
        """`cells` is the length of the distinct pieces in the corpus, or in its first `bytes_counted`."""
        if cells <= self.cells:
            return
        size = size_text(self._size)
        if self.cells == MAX_CELLS:
            problem = tr(
                "Training on {size} of this text needs more than the limit of {limit:,} symbols in distinct pieces.",
                size=size,
                limit=MAX_CELLS,
            )
        else:
            problem = tr(
                "Training on {size} of this text needs more than the {free} of memory that is free.",
                size=size,
                free=size_text(self._free or 0),
            )
        raise NotEnoughMemory(problem, max(SMALL / 2, 0.7 * (bytes_counted or self._size) * self.cells / cells))


Words = NDArray[np.uint64]
Counts = NDArray[np.int64]
Table = tuple[Words, Counts]


class Batch(NamedTuple):
    padded: NDArray[np.uint8]
    """Distinct pieces, each followed by one END or more."""
    counts: Counts
    is_repeated: bool
    """All of them occur more than once, or none does."""

    @property
    def data(self) -> NDArray[np.uint8]:
        """With one END after each. It is worked out here, by the thread that takes the batch."""
        is_text = self.padded != END[0]
        is_text[1:] |= is_text[:-1].copy()
        return self.padded[is_text]


def _order_by_hash(rows: Words) -> Counts:
    """One sort of keys is quicker than an argsort:   | the hash's high bits | the row's index |"""
    index_bits = np.uint64(len(rows).bit_length())
    hashes = (rows ^ rows >> np.uint64(29)) @ _MIXERS[: rows.shape[1]]
    keys = hashes >> index_bits << index_bits | np.arange(len(rows), dtype=np.uint64)
    keys.sort()
    index_mask = (np.uint64(1) << index_bits) - np.uint64(1)
    return (keys & index_mask).view(np.int64)


def _distinct(rows: Words, counts: Counts | None = None) -> Table:
    """Join equal rows. Where hashes collide a piece may stay listed twice, which changes no pair's count."""
    if rows.shape[1] == 1 and counts is None:
        rows = np.sort(rows, axis=0)
    else:
        order = _order_by_hash(rows)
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
    added: Counter[bytes] = field(default_factory=Counter)
    rare: Counter[str] = field(default_factory=Counter)

    def add(self, other: "PieceCounts") -> None:
        self.long.update(other.long)
        self.added.update(other.added)
        self.rare.update(other.rare)
        for width, tables in other.tables.items():
            ours = self.tables.setdefault(width, [])
            ours += tables
            # Joining at long intervals bounds the memory for text that repeats, and costs little for other text.
            if len(ours) > MAX_TABLES and sum(len(counts) for _, counts in ours) > 8 * len(ours[0][1]):
                ours.append(_joined(ours))

    def size(self) -> int:
        """About the bytes of the listed pieces."""
        listed = sum(len(counts) * (8 * width - 4) for width, tables in self.tables.items() for _, counts in tables)
        return listed + sum(map(len, self.long))

    def settle(self, monitor: Monitor) -> None:
        unsettled = [tables for tables in self.tables.values() if len(tables) > 1]
        for tables, joined in zip(unsettled, in_order(_joined, unsettled, 2), strict=True):  # More would cost memory.
            tables.append(joined)
            monitor.check()

    def batches(self, *, release: bool = False) -> Iterator[Batch]:
        """Repeated pieces come first."""
        for repeated in (True, False):
            for width in sorted(self.tables):
                rows, counts = (self.tables.pop(width) if release and not repeated else self.tables[width])[0]
                stride = CHUNK_BYTES // 8 // width
                for start in range(0, len(rows), stride):
                    chosen = start + np.flatnonzero((counts[start : start + stride] > 1) == repeated)
                    if len(chosen):
                        yield Batch(rows.take(chosen, axis=0).view(np.uint8).ravel(), counts[chosen], repeated)
            pieces = [piece for piece, count in self.long.items() if (count > 1) == repeated]
            for start in range(0, len(pieces), 1024):
                batch = pieces[start : start + 1024]
                data = np.frombuffer(END.join([*batch, b""]), np.uint8)
                yield Batch(data, np.array([self.long[piece] for piece in batch]), repeated)


def _tabulated(chunk: bytes, starts: Places, lengths: Places) -> PieceCounts:
    found = PieceCounts()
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
            found.tables[width] = [_distinct(rows)]
    long = order[bounds[MAX_WORDS] :]
    found.long.update(
        chunk[start : start + n] for start, n in zip(starts[long].tolist(), lengths[long].tolist(), strict=True)
    )
    return found


def _count_shard(cutting: Cutting, shard: SpoolShard) -> PieceCounts:
    counts = PieceCounts()
    chunk, counts.added = cutting.without_added(shard.read())
    chunk, counts.rare = cutting.without_rare(cutting.normalized(chunk))
    for data, starts, lengths in cutting.pieces(chunk, CHUNK_BYTES):
        counts.add(_tabulated(data, starts, lengths))
    return counts


def count_pieces(
    spool: Spool, cutting: Cutting, budget: Budget, monitor: Monitor, workers: Workers = THREADS
) -> PieceCounts:
    total = PieceCounts()
    chunks, worth_checking = spool.size // CHUNK_BYTES + 1, float(budget.cells)
    for done, counts in enumerate(in_order(partial(_count_shard, cutting), spool.shards(CHUNK_BYTES), workers), 1):
        monitor.report(Stage.COUNTING, done, chunks)
        total.add(counts)
        if done % 8:
            continue
        if total.size() > LARGE:
            keep_freed_memory()
        if total.size() * budget.cells_per_byte > worth_checking:
            total.settle(monitor)
            cells = total.size() * budget.cells_per_byte
            budget.require(cells, done * CHUNK_BYTES)
            worth_checking = max(budget.cells, 1.2 * cells)
    total.settle(monitor)
    return total


@dataclass(frozen=True)
class Totals:
    tally: Counts
    """How often each unit occurs in the corpus."""
    pieces: int
    cells: int
    """The units of the distinct pieces, with one more for each piece's end, and one for `</w>`."""
    repeated_cells: int
    """Those of pieces that occur more than once."""

    def __add__(self, other: "Totals") -> "Totals":
        tally = np.zeros(max(len(self.tally), len(other.tally)), np.int64)
        for part in (self.tally, other.tally):
            tally[: len(part)] += part
        return Totals(
            tally, self.pieces + other.pieces, self.cells + other.cells, self.repeated_cells + other.repeated_cells
        )


def units_of(pipeline: Pipeline, data: NDArray[np.uint8]) -> tuple[NDArray[np.integer[Any]], Mask]:
    """With a mask of those that only end a piece."""
    return (data, data == END[0]) if pipeline.is_byte_level else code_points(data)


def spread(counts: Counts, ends: Mask) -> Counts:
    """Each piece's count, once for each of its cells."""
    return np.repeat(counts, np.diff(np.flatnonzero(ends), prepend=-1))


def _totals(pipeline: Pipeline, batch: Batch) -> Totals:
    units, ends = units_of(pipeline, batch.data)
    tally = np.bincount(units, spread(batch.counts, ends) if batch.is_repeated else None).astype(np.int64)
    pieces = int(batch.counts.sum())
    tally[END[0] if pipeline.is_byte_level else 0] -= pieces
    cells = len(units) + len(batch.counts) if pipeline.ends_words else len(units)
    return Totals(tally, pieces, cells, cells if batch.is_repeated else 0)


def count_corpus(
    corpus: Corpus, tokenizer: Tokenizer, recipe: Recipe, monitor: Monitor, cutting: Cutting | None = None
) -> tuple[PieceCounts, Totals]:
    """Only the tokenizer's pipeline and added tokens matter here."""
    budget = Budget(corpus, recipe, tokenizer)
    pieces = count_pieces(corpus.spool, cutting or Cutting.for_training(tokenizer, recipe), budget, monitor)
    totals = Totals(np.zeros(256, np.int64), 0, 0, 0)
    for part in in_order(partial(_totals, tokenizer.pipeline), pieces.batches()):
        monitor.report(Stage.CHOOSING_ALPHABET)
        totals += part
    budget.require(pieces.size() * budget.cells_per_byte if tokenizer.base else totals.cells)
    return pieces, totals
