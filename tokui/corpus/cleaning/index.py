"""Remember hundreds of millions of keys, without a Python object for each."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

Array = NDArray[Any]
LONGEST_RUN = 1 << 23  # Merging takes a copy, so runs stop growing, and sooner in a small index.


def _merged(older: Array, newer: Array, is_older: NDArray[np.bool_]) -> Array:
    merged = np.empty(len(is_older), older.dtype)
    merged[is_older], merged[~is_older] = older, newer
    return merged


class FirstSeen:
    """The first value that came with each key, in a few sorted runs."""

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
