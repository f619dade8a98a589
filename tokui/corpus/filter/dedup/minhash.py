"""Make the MinHash signatures by which `near.py` finds near duplicates. A chat's turns are hashed one by one."""

import hashlib
import re
from itertools import accumulate

import numpy as np
from numpy.typing import NDArray

from tokui.core.errors import TokuiError
from tokui.core.i18n import tr
from tokui.corpus.documents import utf8
from tokui.corpus.filter.candidate import Candidate, Form
from tokui.corpus.filter.ngrams import TextArray, stripped_slices

NGRAM, PERMUTATIONS = 5, 128
FULL_ANSWER, PASTED = 64, 200  # Bytes.
_SPACING = re.compile(r"[.,;:!?…]*(?:[\s。，、；：！？]|$)[\s。，、；：！？]*")


Signatures = NDArray[np.uint16]


def _minima(texts: list[str]) -> NDArray[np.uint32]:
    try:
        from rensa import RMinHash
    except ImportError:
        raise TokuiError(tr("Finding near copies needs: pip install 'rensa<0.6'. Or use --no-near.")) from None
    # Padding gives even the shortest text one n-gram.
    hashes, counts = TextArray([text.ljust(NGRAM) for text in texts]).ngrams(NGRAM)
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
    """Return the parts that a near duplicate must have nearly, and those that it must have exactly."""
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
