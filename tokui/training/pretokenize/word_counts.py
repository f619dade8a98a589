"""Count the distinct words of a corpus without making a Python object for each, and within the memory that is free.

In Chinese nearly every clause is a distinct word, so there are tens of millions. Words of like length are the rows of
one matrix of 8-byte columns, padded with END, and equal rows meet by sorting. A unit is a byte at byte level, and
otherwise a character.
"""

import hashlib
from collections import Counter
from collections.abc import Iterator, Sequence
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
from tokui.training.pretokenize.pre_tokenizer import PreTokenizer
from tokui.training.pretokenize.splits import Mask, Places, code_points

MAX_CELLS = 4_000_000_000  # Sites are 32-bit.
SMALL = 2_000_000  # Bytes of text that always fit.
OVERHEAD = 150_000_000
# Peak bytes for each cell, measured on Chinese, with a margin. A vocabulary over 32,767 needs wider cells.
BYTES_PER_CELL = 13
WIDE_EXTRA = 5
UNIGRAM_BYTES_PER_CELL = 120

CHUNK_BYTES = 1 << 20
MAX_WIDTH = 24  # Longer words are few, and go in a dict.
MAX_TABLES = 256  # Of one width, before they may be joined. Each comes from one chunk.
LARGE = 8 << 20  # Bytes of listed words. A run past this takes so much memory that 50 MB more is no matter.
_PADDING = np.array([(1 << 64) - (1 << 8 * used) for used in range(8)], "<u8")
_MIXERS = np.frombuffer(hashlib.shake_128().digest(8 * MAX_WIDTH), "<u8") | np.uint64(1)


def _cells_per_byte(corpus: Corpus, start: Tokenizer) -> float:
    if (base := start.base) is None:
        return 1 if start.pipeline.is_byte_level else corpus.origin.characters / corpus.origin.bytes
    texts = corpus.spool.excerpts(50, 1000)
    return sum(map(len, base.encode_many(texts))) / max(1, len("".join(texts).encode()))


class MemoryBudget:
    def __init__(self, corpus: Corpus, recipe: Recipe, start: Tokenizer) -> None:
        self._size = corpus.spool.size
        self._free = free_memory() if self._size > SMALL else None
        merging_cost = BYTES_PER_CELL + WIDE_EXTRA if recipe.vocab_size >= 1 << 15 else BYTES_PER_CELL
        self._cost = merging_cost if recipe.traits.merges else UNIGRAM_BYTES_PER_CELL
        if recipe.fair:  # Each language has a count for each pair.
            self._cost += len(corpus.source_spans)
        self.spent = 0.0
        """The languages that were counted earlier take so many cells."""
        self.cells_per_byte = _cells_per_byte(corpus, start)
        self.cells = MAX_CELLS if self._free is None else min(MAX_CELLS, max(0, self._free - OVERHEAD) // self._cost)

    def require(self, cells: float, bytes_counted: int | None = None) -> None:
        """`cells` is the length of the distinct words in the corpus, or in its first `bytes_counted`."""
        cells += self.spent
        if cells <= self.cells:
            return
        size = size_text(self._size)
        if self.cells == MAX_CELLS:
            problem = tr(
                "Training on {size} of this text needs more than the limit of {limit:,} symbols in distinct words.",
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


Rows = NDArray[np.uint64]
Counts = NDArray[np.int64]
Table = tuple[Rows, Counts]


class WordBatch(NamedTuple):
    padded: NDArray[np.uint8]
    """It holds distinct words, each followed by one END or more."""
    counts: Counts
    is_repeated: bool
    """All of them occur more than once, or none does."""

    @property
    def data(self) -> NDArray[np.uint8]:
        """It has one END after each word. It is worked out here, by the thread that takes the batch."""
        is_text = self.padded != END[0]
        is_text[1:] |= is_text[:-1].copy()
        return self.padded[is_text]


def _order_by_hash(rows: Rows) -> Counts:
    """One sort of keys is quicker than an argsort:   | the hash's high bits | the row's index |"""
    index_bits = np.uint64(len(rows).bit_length())
    hashes = (rows ^ rows >> np.uint64(29)) @ _MIXERS[: rows.shape[1]]
    keys = hashes >> index_bits << index_bits | np.arange(len(rows), dtype=np.uint64)
    keys.sort()
    index_mask = (np.uint64(1) << index_bits) - np.uint64(1)
    return (keys & index_mask).view(np.int64)


def _distinct(rows: Rows, counts: Counts | None = None) -> Table:
    """Join equal rows. Where hashes collide a word may stay listed twice, which changes no pair's count."""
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
class WordCounts:
    tables: dict[int, list[Table]] = field(default_factory=dict)
    long: Counter[bytes] = field(default_factory=Counter)
    added: Counter[bytes] = field(default_factory=Counter)
    rare: Counter[str] = field(default_factory=Counter)

    def add(self, other: "WordCounts") -> None:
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
        """Estimate the bytes of the listed words."""
        listed = sum(len(counts) * (8 * width - 4) for width, tables in self.tables.items() for _, counts in tables)
        return listed + sum(map(len, self.long))

    def settle(self, monitor: Monitor) -> None:
        unsettled = [tables for tables in self.tables.values() if len(tables) > 1]
        for tables, joined in zip(unsettled, in_order(_joined, unsettled, 2), strict=True):  # More would cost memory.
            tables.append(joined)
            monitor.check()

    def batches(self, *, release: bool = False) -> Iterator[WordBatch]:
        """Repeated words come first."""
        for repeated in (True, False):
            for width in sorted(self.tables):
                rows, counts = (self.tables.pop(width) if release and not repeated else self.tables[width])[0]
                stride = CHUNK_BYTES // 8 // width
                for start in range(0, len(rows), stride):
                    chosen = start + np.flatnonzero((counts[start : start + stride] > 1) == repeated)
                    if len(chosen):
                        yield WordBatch(rows.take(chosen, axis=0).view(np.uint8).ravel(), counts[chosen], repeated)
            words = [word for word, count in self.long.items() if (count > 1) == repeated]
            for start in range(0, len(words), 1024):
                batch = words[start : start + 1024]
                data = np.frombuffer(END.join([*batch, b""]), np.uint8)
                yield WordBatch(data, np.array([self.long[word] for word in batch]), repeated)


def _tabulated(chunk: bytes, starts: Places, lengths: Places) -> WordCounts:
    found = WordCounts()
    padded = chunk + bytes(8 * MAX_WIDTH)
    widths = np.minimum(lengths // 8 + 1, MAX_WIDTH + 1).astype(np.uint8)
    order = widths.argsort(kind="stable")
    bounds = np.cumsum(np.bincount(widths, minlength=MAX_WIDTH + 2))
    for width in range(1, MAX_WIDTH + 1):
        chosen = order[bounds[width - 1] : bounds[width]]
        if len(chosen):
            windows = np.ndarray(len(chunk), f"V{8 * width}", padded, strides=(1,))
            rows = windows[starts[chosen]].view("<u8").reshape(-1, width)
            rows[:, -1] |= _PADDING[lengths[chosen] & 7]
            found.tables[width] = [_distinct(rows)]
    long = order[bounds[MAX_WIDTH] :]
    found.long.update(
        chunk[start : start + n] for start, n in zip(starts[long].tolist(), lengths[long].tolist(), strict=True)
    )
    return found


def _count_shard(pre_tokenizer: PreTokenizer, shard: SpoolShard) -> WordCounts:
    counts = WordCounts()
    chunk, counts.added = pre_tokenizer.without_added(shard.read())
    chunk, counts.rare = pre_tokenizer.without_rare(pre_tokenizer.normalized(chunk))
    for data, starts, lengths in pre_tokenizer.words(chunk, CHUNK_BYTES):
        counts.add(_tabulated(data, starts, lengths))
    return counts


def count_words(
    spool: Spool,
    pre_tokenizer: PreTokenizer,
    budget: MemoryBudget,
    monitor: Monitor,
    workers: Workers = THREADS,
    span: range | None = None,
) -> WordCounts:
    total = WordCounts()
    chunks, worth_checking = spool.size // CHUNK_BYTES + 1, float(budget.cells)
    span = range(spool.size) if span is None else span
    shards = spool.shards(CHUNK_BYTES, span.start, span.stop)
    counted = in_order(partial(_count_shard, pre_tokenizer), shards, workers, size=len(span))
    for done, counts in enumerate(counted, span.start // CHUNK_BYTES + 1):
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
class WordTotals:
    tally: Counts
    """Each unit occurs so often in the corpus."""
    words: int
    cells: int
    """It counts the units of the distinct words, with one more for each word's end, and one for `</w>`."""
    repeated_cells: int
    """So many cells belong to words that occur more than once."""

    def __add__(self, other: "WordTotals") -> "WordTotals":
        tally = np.zeros(max(len(self.tally), len(other.tally)), np.int64)
        for part in (self.tally, other.tally):
            tally[: len(part)] += part
        return WordTotals(
            tally, self.words + other.words, self.cells + other.cells, self.repeated_cells + other.repeated_cells
        )


def units_of(pipeline: Pipeline, data: NDArray[np.uint8]) -> tuple[NDArray[np.integer[Any]], Mask]:
    """Give the units of some words, with a mask of those that only end a word."""
    return (data, data == END[0]) if pipeline.is_byte_level else code_points(data)


def spread(counts: Counts, ends: Mask) -> Counts:
    """Repeat each word's count for each of its cells."""
    return np.repeat(counts, np.diff(np.flatnonzero(ends), prepend=-1))


def _totals(pipeline: Pipeline, batch: WordBatch) -> WordTotals:
    units, ends = units_of(pipeline, batch.data)
    tally = np.bincount(units, spread(batch.counts, ends) if batch.is_repeated else None).astype(np.int64)
    words = int(batch.counts.sum())
    tally[END[0] if pipeline.is_byte_level else 0] -= words
    cells = len(units) + len(batch.counts) if pipeline.ends_words else len(units)
    return WordTotals(tally, words, cells, cells if batch.is_repeated else 0)


def count_spans(
    corpus: Corpus,
    spans: Sequence[range],
    tokenizer: Tokenizer,
    recipe: Recipe,
    monitor: Monitor,
    pre_tokenizer: PreTokenizer | None = None,
) -> list[tuple[WordCounts, WordTotals]]:
    """Count each span of the spool by itself. Only the tokenizer's pipeline and added tokens matter here."""
    budget, found = MemoryBudget(corpus, recipe, tokenizer), []
    pre_tokenizer = pre_tokenizer or PreTokenizer.for_training(tokenizer, recipe)
    for span in spans:
        words = count_words(corpus.spool, pre_tokenizer, budget, monitor, span=span)
        totals = WordTotals(np.zeros(256, np.int64), 0, 0, 0)
        for part in in_order(partial(_totals, tokenizer.pipeline), words.batches(), size=len(span)):
            monitor.report(Stage.CHOOSING_ALPHABET)
            totals += part
        cells = words.size() * budget.cells_per_byte if tokenizer.base else totals.cells
        budget.require(cells)
        budget.spent += cells
        found.append((words, totals))
    return found


def count_corpus(
    corpus: Corpus, tokenizer: Tokenizer, recipe: Recipe, monitor: Monitor, pre_tokenizer: PreTokenizer | None = None
) -> tuple[WordCounts, WordTotals]:
    return count_spans(corpus, [range(corpus.spool.size)], tokenizer, recipe, monitor, pre_tokenizer)[0]
