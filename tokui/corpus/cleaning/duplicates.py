"""Exact and near copies."""

import hashlib
from array import array
from collections.abc import Iterable

import numpy as np
from numpy.typing import NDArray

from tokui.core.errors import TokuiError
from tokui.core.messages import tr
from tokui.corpus.cleaning.index import FirstSeen
from tokui.corpus.cleaning.ngrams import Batch, Hashes
from tokui.corpus.cleaning.slicing import stripped_slices
from tokui.corpus.documents import utf8
from tokui.corpus.spool import Spool

NGRAM, PERMUTATIONS = 5, 128
Signatures = NDArray[np.uint16]
_MIXERS = np.frombuffer(hashlib.shake_128().digest(8 * PERMUTATIONS), "<u8") | np.uint64(1)


def fingerprint(slices: Iterable[str]) -> bytes:
    digest = hashlib.sha1()
    for text in slices:
        digest.update(utf8(text))
    return digest.digest()[:8]


def fingerprints(texts: Iterable[str]) -> Hashes:
    """Whitespace at the ends does not count."""
    return np.frombuffer(b"".join(fingerprint(stripped_slices(text)) for text in texts), "<u8")


class ExactCopies:
    def __init__(self) -> None:
        self._seen = FirstSeen()

    def originals(self, prints: Hashes, numbers: NDArray[np.uint32]) -> list[int | None]:
        """For each document, the number of an earlier one that is equal."""
        firsts = self._seen.settle(prints, numbers).tolist()
        return [None if first == number else first for first, number in zip(firsts, numbers.tolist(), strict=True)]


def _minima(texts: list[str]) -> NDArray[np.uint32]:
    try:
        from rensa import RMinHash
    except ImportError:
        raise TokuiError(tr("Finding near copies needs: pip install 'rensa<0.6'. Or use --no-near.")) from None
    # Padding gives even the shortest text one n-gram.
    hashes, counts = Batch([text.ljust(NGRAM) for text in texts]).ngrams(NGRAM)
    bounds = np.concatenate(([0], np.cumsum(counts))).astype(np.uint64)
    rows = RMinHash.digest_matrix_from_flat_token_hashes(hashes, bounds, PERMUTATIONS, 0).to_rows()
    return np.array(rows, np.uint32).reshape(-1, PERMUTATIONS)


def signatures(texts: list[str]) -> Signatures:
    slices = [stripped_slices(text, overlap=NGRAM - 1) for text in texts]
    minima = _minima(list(map(next, slices)))
    for row, later_slices in enumerate(slices):
        for text in later_slices:
            minima[row] = np.minimum(minima[row], _minima([text])[0])
    return (minima ^ minima >> 16).astype(np.uint16)  # Two that differ then agree once in 65,536 times.


class NearCopies:
    """Documents that share a band of their signatures are candidates, and the whole signatures decide.

    A document is compared only with ones that were kept, so that a chain of small changes does not drift.
    """

    def __init__(self, similarity: float) -> None:
        self._least = similarity * PERMUTATIONS
        chances = {rows: 1 - (1 - similarity**rows) ** (PERMUTATIONS // rows) for rows in (16, 8, 4, 2)}
        self._rows = next(rows for rows, chance in chances.items() if chance > 0.9)
        self._bands, self._signatures = FirstSeen(), Spool(hashed=False)
        self._numbers, self._kept_as = array("I"), array("I")

    def _signature(self, place: int) -> Signatures:
        return np.frombuffer(self._signatures.read(place * 2 * PERMUTATIONS, 2 * PERMUTATIONS), np.uint16)

    def originals(self, batch: Signatures, numbers: NDArray[np.uint32]) -> list[int | None]:
        """For each document, the number of an earlier one that is kept and nearly equal."""
        start, bands = len(self._numbers), PERMUTATIONS // self._rows
        places = np.arange(start, start + len(batch), dtype=np.uint32)
        self._signatures.append(batch.tobytes())
        self._signatures.finish()
        self._numbers.extend(numbers.tolist())
        self._kept_as.extend(places.tolist())
        keys = ((batch * _MIXERS).reshape(-1, self._rows).sum(1) >> np.uint64(32)).astype(np.uint32)
        firsts = self._bands.settle(keys, np.repeat(places, bands)).reshape(-1, bands)
        found: list[int | None] = [None] * len(batch)
        for row in np.flatnonzero((firsts != places[:, None]).any(1)).tolist():
            for rival in sorted({self._kept_as[first] for first in firsts[row].tolist()} - {start + row}):
                if np.count_nonzero(self._signature(rival) == batch[row]) >= self._least:
                    found[row], self._kept_as[start + row] = self._numbers[rival], rival
                    break
        return found
