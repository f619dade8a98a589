"""Remove exact duplicates by their hashes, among hundreds of millions of documents."""

import hashlib
from collections.abc import Iterable
from itertools import chain
from typing import Any

import numpy as np
from numpy.typing import NDArray

from tokui.corpus.filter.candidate import Candidate, Form
from tokui.corpus.filter.ngrams import Hashes, stripped_slices

LONGEST_RUN = 1 << 23  # Merging takes a copy, so runs stop growing, and sooner in a small index.
_MANY_PASSAGES = 16  # Passages.
_MIXER = np.frombuffer(hashlib.shake_128().digest(8), "<u8")[0] | np.uint64(1)

Array = NDArray[Any]


def _merged(older: Array, newer: Array, is_older: NDArray[np.bool_]) -> Array:
    merged = np.empty(len(is_older), older.dtype)
    merged[is_older], merged[~is_older] = older, newer
    return merged


class FirstSeen:
    """Remembers the first value that came with each key. A few sorted arrays take far less memory than a dict."""

    def __init__(self) -> None:
        self._runs: list[tuple[Array, Array]] = []

    def settle(self, keys: Array, values: Array) -> Array:
        """Remember the keys that are new, and give the first value of every key."""
        distinct, firsts, places = np.unique(keys, return_index=True, return_inverse=True)
        found, is_new = values[firsts], np.ones(len(distinct), bool)
        for run_keys, run_values in self._runs:
            at = np.minimum(run_keys.searchsorted(distinct), len(run_keys) - 1)
            known = run_keys[at] == distinct
            found[known] = run_values[at[known]]
            is_new &= ~known
        if is_new.any():
            self._add(distinct[is_new], found[is_new])
        return found[places]

    def _add(self, keys: Array, values: Array) -> None:
        size = sum(len(run_keys) for run_keys, _ in self._runs)
        longest = min(LONGEST_RUN, max(LONGEST_RUN // 8, size // 3))
        while self._runs and len(self._runs[-1][0]) <= min(2 * len(keys), longest - len(keys)):
            older_keys, older_values = self._runs.pop()
            is_older = np.ones(len(older_keys) + len(keys), bool)
            is_older[older_keys.searchsorted(keys) + np.arange(len(keys))] = False
            keys = _merged(older_keys, keys, is_older)
            del older_keys  # Before the values are copied too.
            values = _merged(older_values, values, is_older)
        self._runs.append((keys, values))


def fingerprint(slices: Iterable[str]) -> bytes:
    digest = hashlib.sha1()
    for text in slices:
        digest.update(text.encode("utf-16-le", "surrogatepass"))  # It is the quickest to make.
    return digest.digest()[:8]


def fingerprints(candidates: Iterable[Candidate]) -> Hashes:
    """Whitespace at the ends of a text does not count."""
    prints = (fingerprint(chain(stripped_slices(text), [marks])) for text, _, marks, *_ in candidates)
    return np.frombuffer(b"".join(prints), "<u8")


class ExactDedup:
    def __init__(self) -> None:
        self._seen = FirstSeen()

    def originals(self, prints: Hashes, numbers: NDArray[np.uint32]) -> list[int | None]:
        """Return for each document the number of an earlier one that is equal, or None."""
        firsts = self._seen.settle(prints, numbers).tolist()
        return [None if first == number else first for first, number in zip(firsts, numbers.tolist(), strict=True)]


class CopiedRuns:
    """Finds the bound passages that count as duplicates, since a story may well say the same short thing twice.

    One counts only in a run of passages that came before, which has a passage that is not bound or is very long.
    """

    def __init__(self) -> None:
        self._pairs = FirstSeen()
        self._last_print, self._last_number, self._last_form = 0, 0, 0
        self._run_end, self._run_length, self._is_copy = 0, 0, False

    def _follow_as_before(self, prints: Hashes, numbers: NDArray[np.uint32], rows: NDArray[np.intp]) -> list[int]:
        """Return the rows whose passage has followed the same one before."""
        before = np.concatenate((np.array([self._last_print], np.uint64), prints[:-1]))
        firsts = self._pairs.settle((before * _MIXER + prints)[rows], numbers[rows])
        return rows[firsts != numbers[rows]].tolist()

    def members(
        self, prints: Hashes, numbers: NDArray[np.uint32], forms: NDArray[np.uint8], leads: NDArray[np.uint16]
    ) -> list[int]:
        """Return the rows that are in such a run. Each document can decide for the `leads` right before it."""
        found: set[int] = set()
        forms_before = np.concatenate(([self._last_form], forms[:-1]))
        rows = np.flatnonzero((forms >= Form.PASSAGE) & (forms_before >= Form.PASSAGE))
        for row in self._follow_as_before(prints, numbers, rows) if len(rows) else []:
            if self._run_end != (numbers[row - 1] if row else self._last_number):
                self._run_length, self._is_copy = 1, False
            self._run_end, self._run_length = numbers[row], self._run_length + 1
            if self._is_copy:
                found.add(row)
            elif Form.PASSAGE in (forms[row], forms_before[row]) or self._run_length >= _MANY_PASSAGES:
                self._is_copy = True
                first = int(numbers.searchsorted(numbers[row] - leads[row]))
                found.update(range(max(first, row + 1 - self._run_length), row + 1))
        self._last_print, self._last_number, self._last_form = prints[-1], numbers[-1], forms[-1]
        return sorted(found)
