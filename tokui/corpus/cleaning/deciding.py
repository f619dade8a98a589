"""Which documents stay, from their findings alone. This is the part of cleaning that goes in order."""

from itertools import compress, pairwise

import numpy as np
from numpy.typing import NDArray

from tokui.corpus.cleaning.candidates import Form
from tokui.corpus.cleaning.duplicates import CopiedRuns, ExactCopies, NearCopies
from tokui.corpus.cleaning.examining import Drops, Findings
from tokui.corpus.cleaning.reasons import COPY, NEAR_COPY, Reason
from tokui.corpus.filters import Filters


def _copies(name: str, wording: str, places: NDArray[np.uint32], originals: list[int | None]) -> Drops:
    pairs = zip(places.tolist(), originals, strict=True)
    return {place: (name, Reason(wording, original)) for place, original in pairs if original}


def _traces(findings: Findings) -> list[bytes]:
    assert findings.traces is not None and findings.trace_ends is not None
    joined = findings.traces.tobytes()
    return [joined[start:end] for start, end in pairwise([0, *findings.trace_ends.tolist()])]


class Decider:
    def __init__(self, filters: Filters) -> None:
        self._exact = ExactCopies() if filters.exact else None
        self._runs = CopiedRuns()
        self._near = NearCopies(filters.similarity) if filters.near else None
        self.documents = 0
        """How many it has decided on."""

    def drops(self, findings: Findings) -> Drops:
        """All that go, of the documents that come next."""
        first, drops = self.documents + 1, dict(findings.drops)
        self.documents += findings.documents
        places = np.delete(np.arange(findings.documents, dtype=np.uint32), list(drops))
        numbers, is_free = places + first, findings.forms != Form.BOUND
        stands = np.ones(len(places), bool)
        if self._exact and findings.fingerprints is not None:
            originals = self._exact.originals(findings.fingerprints, numbers)
            may_go = is_free.copy()
            may_go[self._runs.members(findings.fingerprints, numbers, findings.forms, findings.leads)] = True
            drops |= _copies("exact", COPY, places[may_go], list(compress(originals, may_go)))
            stands = np.array([original is None for original in originals])
        if self._near and findings.signatures is not None and (compared := stands & is_free).any():
            chosen = stands[is_free]
            traces = list(compress(_traces(findings), chosen))
            originals = self._near.originals(findings.signatures[chosen], traces, numbers[compared])
            drops |= _copies("near", NEAR_COPY, places[compared], originals)
        return drops
