"""What can be known of a document by itself. This is the part of cleaning that workers do."""

from collections.abc import Callable
from functools import partial
from typing import NamedTuple

from tokui.corpus.cleaning import duplicates, quality
from tokui.corpus.cleaning.blocklist import BlocklistJudge, read_terms
from tokui.corpus.cleaning.language import LanguageJudge
from tokui.corpus.cleaning.ngrams import Hashes
from tokui.corpus.cleaning.reasons import Judge, Reason
from tokui.corpus.filters import Filters

Drops = dict[int, tuple[str, Reason]]
"""By a text's place among those that were given: the filter that drops it, and why."""


class Findings(NamedTuple):
    documents: int
    drops: Drops
    fingerprints: Hashes | None
    signatures: duplicates.Signatures | None
    """These two are of the texts that stay."""


Examiner = Callable[[list[str]], Findings]


def _judges_for(filters: Filters) -> dict[str, Judge]:
    """By the name of their filter, in the order in which they are asked. Each is picklable."""
    judges: dict[str, Judge] = {}
    if filters.quality:
        judges["quality"] = quality.faults
    if filters.blocklist:
        judges["blocklist"] = BlocklistJudge(read_terms(filters.blocklist))
    if filters.languages:
        judges["language"] = LanguageJudge(filters.languages)
    return judges


def _examine(filters: Filters, judges: dict[str, Judge], texts: list[str]) -> Findings:
    drops = {}
    standing = dict(enumerate(texts))
    for name, judge in judges.items():
        reasons = judge(list(standing.values())) if standing else []
        for place, reason in zip(list(standing), reasons, strict=True):
            if reason is not None:
                drops[place] = name, reason
                del standing[place]
    left = list(standing.values())
    fingerprints = duplicates.fingerprints(left) if filters.exact and left else None
    signatures = duplicates.signatures(left) if filters.near and left else None
    return Findings(len(texts), drops, fingerprints, signatures)


def examiner_for(filters: Filters) -> Examiner:
    return partial(_examine, filters, _judges_for(filters))
