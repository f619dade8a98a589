"""Split encoded documents into train and val by lot, and repeat those of train as often as the mix needs.

A lot is a random number that depends only on the seed, its purpose and the document's number.
"""

import hashlib
from collections.abc import Callable, Iterator, Sequence
from functools import partial
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from tokui.corpus.options import ReadOptions
from tokui.tasks.prepare.blocks import Block, EncodedDocuments, Numbers
from tokui.tasks.prepare.options import PrepareOptions

LOTS = 1 << 62  # Every lot is below this.
FEW_SOURCES = 10  # Up to this many small sources each give val a document.
_BINS = 1 << 12

Entrants = Callable[[], tuple[Numbers, Numbers]]
"""It reads the lots and the lengths of some documents."""


def lots_of(numbers: Numbers, seed: int, purpose: str) -> Numbers:
    """This is SplitMix64, which unlike NumPy's generators gives the same in every version."""
    salt = int.from_bytes(hashlib.sha256(f"{seed} {purpose}".encode()).digest()[:8], "little")
    state = numbers.astype(np.uint64) * np.uint64(0x9E3779B97F4A7C15) + np.uint64(salt)
    state = (state ^ (state >> np.uint64(30))) * np.uint64(0xBF58476D1CE4E5B9)
    state = (state ^ (state >> np.uint64(27))) * np.uint64(0x94D049BB133111EB)
    return ((state ^ (state >> np.uint64(31))) >> np.uint64(2)).astype(np.int64)


def cutoff_for(entrants: Sequence[Entrants], tokens: float) -> int:
    """Find, in two passes, the lot below which the documents hold that many tokens, to the nearest document."""
    width, tally = LOTS // _BINS, np.zeros(_BINS)
    for lots, lengths in (read() for read in entrants):
        tally += np.bincount(lots // width, lengths, _BINS)
    last = int(np.searchsorted(np.cumsum(tally), tokens))
    close = [np.empty((2, 0), np.int64)]
    for lots, lengths in (read() for read in entrants):
        close.append(np.stack([lots, lengths])[:, lots // width == last])
    lots, lengths = np.concatenate(close, axis=1)
    order = np.argsort(lots)
    middles = tally[:last].sum() + np.cumsum(lengths[order]) - lengths[order] / 2
    left_out = lots[order][middles > tokens]
    return int(left_out[0]) if len(left_out) else (last + 1) * width


def _extremes_of(entrants: Sequence[Entrants]) -> tuple[int, int]:
    """Return the lowest lot and the highest."""
    pairs = [(int(lots.min()), int(lots.max())) for lots, _ in (read() for read in entrants)]
    return min(low for low, _ in pairs), max(high for _, high in pairs)


class Drawn(NamedTuple):
    """These of a block's documents were drawn for one side."""

    block: Block
    places: NDArray[np.intp]
    tokens: int
    copy: int
    """This is 0 the first time that they are given, and counts up as they are repeated."""

    @property
    def numbers(self) -> Numbers:
        return self.places.astype(np.int64) + self.block.first

    def read(self) -> EncodedDocuments:
        documents = self.block.read()
        return documents if len(self.places) == self.block.documents else documents.picked(self.places)


class SplitByLot:
    def __init__(
        self, by_source: list[list[Block]], own_val: list[Block], options: PrepareOptions, reading: ReadOptions
    ) -> None:
        """`own_val` is from datasets' validation splits. Those sources give val nothing more."""
        self._by_source, self._own_val, self._options, self._seed = by_source, own_val, options, reading.seed
        self._cutoffs = [0] * len(by_source)
        """A document whose lot is below its source's is for val."""
        if options.val_fraction:
            self._set_val_aside(is_mixed=bool(reading.mix))
        self.tokens = [sum(block.tokens for block in blocks) for blocks in by_source]
        self.train_tokens = [sum(map(self._train_tokens_in, blocks)) for blocks in by_source]
        """These are counted before anything is repeated."""

    def _val_lots(self, block: Block) -> Numbers:
        """Without a shuffle, the last document of a source has the lowest lot."""
        if self._options.shuffle:
            return lots_of(block.numbers, self._seed, "val")
        blocks = self._by_source[block.source]
        end = blocks[-1].first + blocks[-1].documents
        return (end - 1 - block.numbers) * (LOTS // (end - blocks[0].first))

    def _for_val(self, block: Block) -> tuple[Numbers, Numbers]:
        return self._val_lots(block), block.lengths()

    def _draw_val(self, sources: Sequence[int], *, must_give: bool) -> bool:
        """Draw from these sources as if they were one, but never all that they have. Say whether they gave any."""
        blocks = [block for source in sources for block in self._by_source[source]]
        if not blocks:
            return False
        entrants: list[Entrants] = [partial(self._for_val, block) for block in blocks]
        cutoff = cutoff_for(entrants, self._options.val_fraction * sum(block.tokens for block in blocks))
        lowest, highest = _extremes_of(entrants)
        cutoff = min(max(cutoff, lowest + 1) if must_give else cutoff, highest)
        for source in sources:
            self._cutoffs[source] = cutoff
        return cutoff > lowest

    def _set_val_aside(self, is_mixed: bool) -> None:
        """A small source gives one document though that is over its part. Many, as from `*.txt`, draw together."""
        sources = sorted(set(range(len(self._cutoffs))) - {block.source for block in self._own_val})
        small = [source for source in sources if not self._draw_val([source], must_give=False)]
        if is_mixed or len(small) <= FEW_SOURCES:
            small = [source for source in small if not self._draw_val([source], must_give=True)]
        if not is_mixed:
            self._draw_val(small, must_give=len(small) == len(sources) and not self._own_val)

    def _is_val(self, block: Block) -> NDArray[np.bool_]:
        return self._val_lots(block) < self._cutoffs[block.source]

    def _train_tokens_in(self, block: Block) -> int:
        return int(block.lengths()[~self._is_val(block)].sum())

    def _drawn(self, block: Block, chosen: NDArray[np.bool_], copy: int = 0) -> Iterator[Drawn]:
        if len(places := np.flatnonzero(chosen & (block.lengths() > 0))):  # --max-length leaves some empty.
            yield Drawn(block, places, int(block.lengths()[places].sum()), copy)

    def _for_last_copy(self, block: Block) -> tuple[Numbers, Numbers]:
        lengths = np.where(self._is_val(block), 0, block.lengths())
        return lots_of(block.numbers, self._seed, "again"), lengths

    def val(self) -> Iterator[Drawn]:
        for blocks in self._by_source:
            for block in blocks:
                yield from self._drawn(block, self._is_val(block))
        for block in self._own_val:
            yield from self._drawn(block, np.ones(block.documents, bool))

    def train(self, times: Sequence[float]) -> Iterator[Drawn]:
        for source, blocks in enumerate(self._by_source):
            whole, fraction = divmod(times[source], 1)
            for copy in range(int(whole)):
                for block in blocks:
                    yield from self._drawn(block, ~self._is_val(block), copy)
            if fraction:
                entrants = [partial(self._for_last_copy, block) for block in blocks]
                cutoff = cutoff_for(entrants, fraction * self.train_tokens[source])
                for block in blocks:
                    lots, _ = self._for_last_copy(block)
                    yield from self._drawn(block, (lots < cutoff) & ~self._is_val(block), int(whole))
