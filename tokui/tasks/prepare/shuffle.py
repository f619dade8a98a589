"""Shuffle documents in bounded memory, by putting them in the order of their lots.

Workers first sort them a pile at a time. Then each takes a range of lots from several piles, and makes one pile of
that, until every range has only one.
"""

from collections.abc import Iterable, Iterator
from functools import partial
from itertools import pairwise
from pathlib import Path
from typing import NamedTuple

import numpy as np

from tokui.executor.run import Input, Job, Locally, Shard, Work, Workspace
from tokui.tasks.prepare.blocks import EncodedDocuments, Numbers, joined
from tokui.tasks.prepare.split_by_lot import LOTS, Drawn, lots_of
from tokui.tasks.prepare.tape import read_range

PILE = 1 << 24  # Bytes of memory.
DOCUMENT_COST = 100  # While it is sorted, a document takes this many bytes beside its ids.
WAYS = 512  # A pile is made from at most this many, so that no read is tiny.
WRITES = 16  # A pile is written in so many steps, which spares two copies of it.
_IDS, _TABLE = "ids", "table.npy"


class Pile(NamedTuple):
    documents: EncodedDocuments
    lots: Numbers
    numbers: Numbers


class _LotRange(NamedTuple):
    """These piles hold the documents whose lots lie from `low` to below `high`."""

    low: int
    high: int
    piles: list[Path]


def _write_sorted(parts: list[Pile], width: int, folder: Path) -> None:
    lots, numbers = np.concatenate([part.lots for part in parts]), np.concatenate([part.numbers for part in parts])
    order = np.lexsort((numbers, lots))
    filled = [part.documents for part in parts if len(part.lots)]
    documents = joined(filled) if filled else parts[0].documents
    lengths = documents.lengths[order]
    with (folder / _IDS).open("wb") as file:
        for places in np.array_split(order, WRITES):
            file.write(documents.picked(places).ids)
    np.save(folder / _TABLE, np.stack([lots[order], numbers[order], lengths, np.cumsum(lengths) * width]))


def _read(folder: Path, low: int, high: int) -> Pile:
    lots, numbers, lengths, ends = np.load(folder / _TABLE, mmap_mode="r")
    first, last = np.searchsorted(lots, [low, high])
    start, end = (int(ends[place - 1]) if place else 0 for place in (first, last))
    documents = EncodedDocuments(read_range(str(folder / _IDS), start, end - start), np.array(lengths[first:last]))
    return Pile(documents, np.array(lots[first:last]), np.array(numbers[first:last]))


def _sort_drawn(seed: int, width: int, batch: list[Drawn], workspace: Workspace) -> None:
    parts = [Pile(some.read(), lots_of(some.numbers, seed, f"order-{some.copy}"), some.numbers) for some in batch]
    _write_sorted(parts, width, workspace.folder)


def _sort_range(width: int, lots: _LotRange, workspace: Workspace) -> None:
    _write_sorted([_read(pile, lots.low, lots.high) for pile in lots.piles], width, workspace.folder)


def _batches(drawn: Iterable[Drawn], width: int) -> Iterator[list[Drawn]]:
    batch, cost = [], 0
    for some in drawn:
        batch.append(some)
        cost += some.tokens * width + DOCUMENT_COST * len(some.places)
        if cost >= PILE:
            yield batch
            batch, cost = [], 0
    if batch:
        yield batch


def _narrowed(whole: _LotRange) -> Iterator[list[_LotRange]]:
    """Cut a range into narrower ones. For each, yield what each of its new piles is made from."""
    low, high, piles = whole
    ways = min(len(piles), WAYS)
    for start, end in pairwise(low + (high - low) * step // ways for step in range(ways + 1)):
        yield [_LotRange(start, end, piles[first : first + ways]) for first in range(0, len(piles), ways)]


class Shuffle:
    """Shuffles one side, train or val."""

    def __init__(self, side: str, seed: int, width: int, job: Job) -> None:
        self._side, self._seed, self._width, self._job = side, seed, width, job

    def _piles(self, work: Work[Input], shards: Iterable[Shard[Input]]) -> Iterator[Path]:
        # Sorting is mostly Python, so more threads would only take memory.
        return (finished.folder for finished in self._job.run(work, shards, locally=Locally.IN_BACKGROUND))

    def _first_piles(self, drawn: Iterable[Drawn]) -> list[Path]:
        shards = (Shard(f"{self._side}-{number}", batch) for number, batch in enumerate(_batches(drawn, self._width)))
        return list(self._piles(partial(_sort_drawn, self._seed, self._width), shards))

    def _in_order(self, whole: _LotRange, name: str) -> Iterator[Path]:
        work, ranges = partial(_sort_range, self._width), enumerate(_narrowed(whole))
        if len(whole.piles) <= 1:
            yield from whole.piles
        elif len(whole.piles) <= WAYS:
            yield from self._piles(work, (Shard(f"{name}-{step}.0", own) for step, (own,) in ranges))
        else:
            for step, groups in ranges:
                shards = (Shard(f"{name}-{step}.{number}", own) for number, own in enumerate(groups))
                piles = list(self._piles(work, shards))
                yield from self._in_order(groups[0]._replace(piles=piles), f"{name}-{step}")
                for pile in piles:
                    self._job.forget(pile)

    def of(self, drawn: Iterable[Drawn]) -> Iterator[Pile]:
        for folder in self._in_order(_LotRange(0, LOTS, self._first_piles(drawn)), self._side):
            pile = _read(folder, 0, LOTS)
            self._job.forget(folder)  # The output needs its room.
            if len(pile.lots):
                yield pile
