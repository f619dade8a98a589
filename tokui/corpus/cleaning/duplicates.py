"""Exact and near copies."""

import hashlib
import re
from array import array
from collections.abc import Iterable
from itertools import accumulate, chain

import numpy as np
from numpy.typing import NDArray

from tokui.core.errors import TokuiError
from tokui.core.messages import tr
from tokui.corpus.cleaning.candidates import Candidate, Form
from tokui.corpus.cleaning.differences import says_its_own
from tokui.corpus.cleaning.index import FirstSeen
from tokui.corpus.cleaning.ngrams import Batch, Hashes
from tokui.corpus.cleaning.slicing import stripped_slices
from tokui.corpus.documents import utf8
from tokui.corpus.filters import Filters
from tokui.corpus.spool import Spool

NGRAM, PERMUTATIONS = 5, 128
LONG_RUN = 16  # Passages.
FULL_ANSWER, PASTED = 64, 200  # Bytes.
_SPACING = re.compile(r"[.,;:!?…]*(?:[\s。，、；：！？]|$)[\s。，、；：！？]*")
Signatures = NDArray[np.uint16]
_MIXERS = np.frombuffer(hashlib.shake_128().digest(8 * PERMUTATIONS), "<u8") | np.uint64(1)


def fingerprint(slices: Iterable[str]) -> bytes:
    digest = hashlib.sha1()
    for text in slices:
        digest.update(text.encode("utf-16-le", "surrogatepass"))  # It is the quickest to make.
    return digest.digest()[:8]


def fingerprints(candidates: Iterable[Candidate]) -> Hashes:
    """Whitespace at the ends does not count."""
    prints = (fingerprint(chain(stripped_slices(text), [marks])) for text, _, marks, *_ in candidates)
    return np.frombuffer(b"".join(prints), "<u8")


class ExactCopies:
    def __init__(self) -> None:
        self._seen = FirstSeen()

    def originals(self, prints: Hashes, numbers: NDArray[np.uint32]) -> list[int | None]:
        """For each document, the number of an earlier one that is equal."""
        firsts = self._seen.settle(prints, numbers).tolist()
        return [None if first == number else first for first, number in zip(firsts, numbers.tolist(), strict=True)]


class CopiedRuns:
    """A bound passage is a copy only in a run that came before, with a passage that is not bound or with many more."""

    def __init__(self) -> None:
        self._pairs = FirstSeen()
        self._last_print, self._last_number, self._last_form = 0, 0, 0
        self._run_end, self._run_length, self._is_copy = 0, 0, False

    def _follow_as_before(self, prints: Hashes, numbers: NDArray[np.uint32], rows: NDArray[np.intp]) -> list[int]:
        """The rows whose passage has followed the same one before."""
        before = np.concatenate((np.array([self._last_print], np.uint64), prints[:-1]))
        firsts = self._pairs.settle((before * _MIXERS[0] + prints)[rows], numbers[rows])
        return rows[firsts != numbers[rows]].tolist()

    def members(
        self, prints: Hashes, numbers: NDArray[np.uint32], forms: NDArray[np.uint8], leads: NDArray[np.uint16]
    ) -> list[int]:
        """The rows that are in such a run. Each document can decide for the `leads` that come right before it."""
        found: set[int] = set()
        forms_before = np.concatenate(([self._last_form], forms[:-1]))
        rows = np.flatnonzero((forms >= Form.PASSAGE) & (forms_before >= Form.PASSAGE))
        for row in self._follow_as_before(prints, numbers, rows) if len(rows) else []:
            if self._run_end != (numbers[row - 1] if row else self._last_number):
                self._run_length, self._is_copy = 1, False
            self._run_end, self._run_length = numbers[row], self._run_length + 1
            if self._is_copy:
                found.add(row)
            elif Form.PASSAGE in (forms[row], forms_before[row]) or self._run_length >= LONG_RUN:
                self._is_copy = True
                first = int(numbers.searchsorted(numbers[row] - leads[row]))
                found.update(range(max(first, row + 1 - self._run_length), row + 1))
        self._last_print, self._last_number, self._last_form = prints[-1], numbers[-1], forms[-1]
        return sorted(found)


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


def _minhashes(texts: list[str]) -> Signatures:
    slices = [stripped_slices(text, overlap=NGRAM - 1) for text in texts]
    minima = _minima(list(map(next, slices)))
    for row, later_slices in enumerate(slices):
        for text in later_slices:
            minima[row] = np.minimum(minima[row], _minima([text])[0])
    return (minima ^ minima >> 16).astype(np.uint16)  # Two that differ then agree once in 65,536 times.


def _wording(text: str) -> str:
    return _SPACING.sub(" ", text.casefold()).strip() or text


def _compared(candidate: Candidate) -> tuple[list[str], list[str]]:
    """The parts that a near copy has nearly, and those that it has exactly."""
    if candidate.form is not Form.EXCHANGE:
        return [candidate.text], [candidate.marks] if candidate.marks else []
    *before, answer = turns = list(map(_wording, candidate.turns))
    if candidate.has_rejected:
        return [answer], [candidate.marks, *turns]
    if len(utf8(answer)) < FULL_ANSWER:  # Many questions have that answer.
        return [answer], [candidate.marks, *before]
    # A long turn may be a shared passage and a short question, so only a system prompt or the like may differ.
    opening, before = (before[:1], before[1:]) if len(before) > 1 else ([], before)
    if before and len(utf8(before[-1])) < PASTED:
        opening.append(before.pop())
    return [*opening, answer], [candidate.marks, *before]


def signatures(candidates: list[Candidate]) -> Signatures:
    """A sum of MinHashes agrees only where each does, so no part that is shared can make up for one that is not."""
    compared = list(map(_compared, candidates))
    starts = list(accumulate((len(near) for near, _ in compared), initial=0))[:-1]
    rows = _minhashes([text for near, _ in compared for text in near])
    summed = rows if len(rows) == len(starts) else np.add.reduceat(rows, starts, dtype=np.uint16)
    for row, (_, exact) in enumerate(compared):
        if exact:
            digest = hashlib.shake_128(utf8("\0".join(exact))).digest(2 * PERMUTATIONS)
            summed[row] += np.frombuffer(digest, "<u2")
    return summed


class NearCopies:
    """Documents that share a band of their signatures are candidates, and the whole signatures decide. Where they
    have traces, neither may say something of its own.

    A document is compared only with ones that were kept, so that a chain of small changes does not drift.
    """

    def __init__(self, similarity: float) -> None:
        self._least = similarity * PERMUTATIONS
        chances = {rows: 1 - (1 - similarity**rows) ** (PERMUTATIONS // rows) for rows in (16, 8, 4, 2)}
        self._rows = next(rows for rows, chance in chances.items() if chance > 0.9)
        self._bands, self._entries = FirstSeen(), Spool(hashed=False)
        self._numbers, self._kept_as, self._starts = array("I"), array("I"), array("Q", [0])
        self._is_loose = similarity < Filters().similarity

    def _is_near(self, rival: int, signature: Signatures, trace: bytes) -> bool:
        start, end = self._starts[rival : rival + 2]
        entry = self._entries.read(start, end - start)
        if np.count_nonzero(np.frombuffer(entry, np.uint16, PERMUTATIONS) == signature) < self._least:
            return False
        return self._is_loose or not says_its_own(trace, entry[2 * PERMUTATIONS :])

    def originals(self, batch: Signatures, traces: list[bytes], numbers: NDArray[np.uint32]) -> list[int | None]:
        """For each document, the number of an earlier one that is kept and nearly equal."""
        start, bands = len(self._numbers), PERMUTATIONS // self._rows
        places = np.arange(start, start + len(batch), dtype=np.uint32)
        for signature, trace in zip(batch, traces, strict=True):
            self._entries.append(signature.tobytes() + trace)
            self._starts.append(self._entries.size)
        self._entries.finish()
        self._numbers.extend(numbers.tolist())
        self._kept_as.extend(places.tolist())
        keys = ((batch * _MIXERS).reshape(-1, self._rows).sum(1) >> np.uint64(32)).astype(np.uint32)
        firsts = self._bands.settle(keys, np.repeat(places, bands)).reshape(-1, bands)
        found: list[int | None] = [None] * len(batch)
        for row in np.flatnonzero((firsts != places[:, None]).any(1)).tolist():
            for rival in sorted({self._kept_as[first] for first in firsts[row].tolist()} - {start + row}):
                if self._is_near(rival, batch[row], traces[row]):
                    found[row], self._kept_as[start + row] = self._numbers[rival], rival
                    break
        return found
