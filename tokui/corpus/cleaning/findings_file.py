"""A share's findings in its folder, batch by batch, so that no share is too large."""

import json
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

import numpy as np

from tokui.corpus.cleaning.examining import Findings
from tokui.corpus.cleaning.reasons import Reason

BATCHES, ARRAYS = "findings.jsonl", "findings.npy"


@contextmanager
def keeping_findings(folder: Path) -> Iterator[Callable[[Findings], None]]:
    with (folder / BATCHES).open("w", encoding="ascii") as batches, (folder / ARRAYS).open("wb") as arrays:

        def keep(findings: Findings) -> None:
            documents, drops, *found = findings
            are_there = [array is not None for array in found]
            print(json.dumps([documents, list(drops.items()), are_there]), file=batches)
            for array in found:
                if isinstance(array, np.ndarray):
                    np.save(arrays, array)

        yield keep


def kept_findings(folder: Path) -> Iterator[Findings]:
    with (folder / BATCHES).open("rb") as batches, (folder / ARRAYS).open("rb") as arrays:
        for documents, listed, are_there in map(json.loads, batches):
            drops = {place: (name, Reason(*reason)) for place, (name, reason) in listed}
            found: list[Any] = [np.load(arrays) if is_there else None for is_there in are_there]
            yield Findings(documents, drops, *found)
