"""Which documents stay, from their findings alone. This is the part of cleaning that goes in order."""

import numpy as np
from numpy.typing import NDArray

from tokui.corpus.cleaning.duplicates import ExactCopies, NearCopies
from tokui.corpus.cleaning.examining import Drops, Findings
from tokui.corpus.cleaning.reasons import COPY, NEAR_COPY, Reason
from tokui.corpus.filters import Filters


def _copies(name: str, wording: str, places: NDArray[np.uint32], originals: list[int | None]) -> Drops:
    pairs = zip(places.tolist(), originals, strict=True)
    return {place: (name, Reason(wording, original)) for place, original in pairs if original}


class Decider:
    def __init__(self, filters: Filters) -> None:
        self._exact = ExactCopies() if filters.exact else None
        self._near = NearCopies(filters.similarity) if filters.near else None
        self.documents = 0
        """How many it has decided on."""

    def drops(self, findings: Findings) -> Drops:
        """All that go, of the documents that come next."""
        first, drops = self.documents + 1, dict(findings.drops)
        self.documents += findings.documents
        places = np.delete(np.arange(findings.documents, dtype=np.uint32), list(drops))
        stands = np.ones(len(places), bool)
        if self._exact and findings.fingerprints is not None:
            originals = self._exact.originals(findings.fingerprints, places + first)
            drops |= _copies("exact", COPY, places, originals)
            stands = np.array([original is None for original in originals])
        if self._near and findings.signatures is not None and stands.any():
            originals = self._near.originals(findings.signatures[stands], places[stands] + first)
            drops |= _copies("near", NEAR_COPY, places[stands], originals)
        return drops
