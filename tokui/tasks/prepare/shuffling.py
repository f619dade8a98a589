"""Put documents in the order of their lots, in bounded memory and with no seeking.

Each goes to the pile on disk for its range of lots, and then one pile at a time is sorted.
"""

import math
from collections.abc import Iterable, Iterator
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np

from tokui.tasks.prepare.drawing import LOTS, lots_of
from tokui.tasks.prepare.pool import Documents, Numbers, joined
from tokui.tasks.prepare.splitting import Drawn

PILE = 1 << 24  # Bytes of memory.
DOCUMENT_COST = 100  # Bytes beside its ids, while it is sorted.
_ROW = np.dtype([("lot", np.int64), ("number", np.int64), ("length", np.int64)])


def _cost(size: float, documents: float) -> float:
    return size + DOCUMENT_COST * documents


def _batches(drawn: Iterable[Drawn]) -> Iterator[list[Drawn]]:
    batch, cost = [], 0.0
    for some in drawn:
        batch.append(some)
        cost += _cost(len(some.documents.ids), len(some.numbers))
        if cost >= PILE:
            yield batch
            batch, cost = [], 0.0
    if batch:
        yield batch


def _deal(batch: list[Drawn], seed: int, folder: Path, piles: int) -> None:
    documents = joined([some.documents for some in batch])
    rows = np.empty(len(documents.lengths), _ROW)
    rows["lot"] = np.concatenate([lots_of(some.numbers, seed, f"order-{some.copy}") for some in batch])
    rows["number"] = np.concatenate([some.numbers for some in batch])
    rows["length"] = documents.lengths
    chosen = rows["lot"] // (LOTS // piles + 1)
    order = np.argsort(chosen, kind="stable")
    for pile, places in enumerate(np.split(order, np.searchsorted(chosen[order], np.arange(1, piles)))):
        if len(places):
            with (folder / f"{pile}.ids").open("ab") as ids, (folder / f"{pile}.rows").open("ab") as table:
                ids.write(documents.picked(places).ids)
                table.write(rows[places].tobytes())


def _taken(path: Path) -> bytes:
    data = path.read_bytes()
    path.unlink()  # The output needs its room.
    return data


def shuffled(
    drawn: Iterable[Drawn], seed: int, beside: Path, size: float, count: float
) -> Iterator[tuple[Documents, Numbers]]:
    """With their numbers. The bytes and the count to expect choose the piles, which do not change the order."""
    piles = math.ceil(_cost(size, count) / PILE) or 1
    with TemporaryDirectory(dir=beside) as name:
        folder = Path(name)
        for batch in _batches(drawn):
            _deal(batch, seed, folder, piles)
        for pile in range(piles):
            if (folder / f"{pile}.rows").exists():
                rows = np.frombuffer(_taken(folder / f"{pile}.rows"), _ROW)
                order = np.lexsort((rows["number"], rows["lot"]))
                yield Documents(_taken(folder / f"{pile}.ids"), rows["length"]).picked(order), rows["number"][order]
