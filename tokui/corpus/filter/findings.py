"""Findings are all that can be known of a document by itself: what the filters say of it, and its hashes.

Workers make them, a batch at a time, and the deduplicator then takes them in order. A job keeps each shard's findings
in its checkpoint, also by batch, so that no shard is too large for memory.
"""

import json
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from functools import partial
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from tokui.corpus.filter import quality
from tokui.corpus.filter.blocklist import BlocklistFilter, read_terms
from tokui.corpus.filter.candidate import Candidate, Form
from tokui.corpus.filter.dedup import exact, minhash
from tokui.corpus.filter.dedup.near import trace_of
from tokui.corpus.filter.language import LanguageFilter
from tokui.corpus.filter.ngrams import Hashes
from tokui.corpus.filter.verdict import NAMED, UNREADABLE
from tokui.corpus.options import Filters
from tokui.corpus.report import DropReason

_BATCHES, _ARRAYS = "findings.jsonl", "findings.npy"

Group = list[Candidate]
"""A group is a document, after any bound passages that lead up to it."""
Judge = Callable[[list[Candidate]], list[DropReason | None]]
"""A judge returns the reason to drop each candidate, or None where it stays."""
Drops = dict[int, tuple[str, DropReason]]
"""This maps a document's place in its batch to the filter that drops it, and the reason."""


class Findings(NamedTuple):
    """The arrays cover the documents that are not in `drops`. The last three also leave out bound passages."""

    documents: int
    drops: Drops
    forms: NDArray[np.uint8]
    leads: NDArray[np.uint16]
    """This is each document's place in its group."""
    fingerprints: Hashes | None = None
    signatures: minhash.Signatures | None = None
    traces: NDArray[np.uint8] | None = None
    trace_ends: NDArray[np.int64] | None = None


Examiner = Callable[[list[Group]], Findings]


def _by_text(
    judge: Callable[[list[str]], list[DropReason | None]], candidates: list[Candidate]
) -> list[DropReason | None]:
    return judge([candidate.text for candidate in candidates])


def _judges_for(filters: Filters) -> dict[str, Judge]:
    """Return picklable judges by their filter's name, in the order in which they are asked."""
    judges: dict[str, Judge] = {}
    if filters.quality:
        judges["quality"] = quality.faults
    if filters.blocklist:
        judges["blocklist"] = partial(_by_text, BlocklistFilter(read_terms(filters.blocklist)))
    if filters.languages:
        judges["language"] = partial(_by_text, LanguageFilter(filters.languages))
    return judges


def _for_language(group: Group) -> list[Candidate]:
    """A heading is too short to tell by itself, and a chat's system prompt may be in another language."""
    last = group[-1]
    if len(last.turns) > 2:
        return [Candidate("\n".join(last.turns[1:]))]
    if len(group) == 1:
        return group
    joined = Candidate("".join([candidate.text for candidate in group]))
    return [joined if quality.is_too_slight(candidate) else candidate for candidate in group]


def _drops(judges: dict[str, Judge], groups: list[Group], candidates: list[Candidate]) -> Drops:
    unread = (place for place, candidate in enumerate(candidates) if candidate.form is Form.UNREAD)
    drops = dict.fromkeys(unread, (UNREADABLE, DropReason(NAMED)))
    for name, judge in judges.items():
        judged = [each for group in groups for each in _for_language(group)] if name == "language" else candidates
        standing = [place for place in range(len(candidates)) if place not in drops]
        reasons = judge([judged[place] for place in standing]) if standing else []
        drops |= {place: (name, reason) for place, reason in zip(standing, reasons, strict=True) if reason}
    return drops


def _examine(filters: Filters, judges: dict[str, Judge], groups: list[Group]) -> Findings:
    candidates = [candidate for group in groups for candidate in group]
    drops = _drops(judges, groups, candidates)
    left = [candidate for place, candidate in enumerate(candidates) if place not in drops]
    leads = np.array([lead for group in groups for lead in range(len(group))], np.uint16)
    forms = np.array([candidate.form for candidate in left], np.uint8)
    findings = Findings(len(candidates), drops, forms, np.delete(leads, list(drops)))
    if filters.exact and left:
        findings = findings._replace(fingerprints=exact.fingerprints(left))
    if filters.near and (free := [candidate for candidate in left if candidate.form is not Form.BOUND]):
        traces = [b"" if candidate.form is Form.EXCHANGE else trace_of(candidate.text) for candidate in free]
        findings = findings._replace(
            signatures=minhash.signatures(free),
            traces=np.frombuffer(b"".join(traces), np.uint8),
            trace_ends=np.cumsum(list(map(len, traces))),
        )
    return findings


def examiner_for(filters: Filters) -> Examiner:
    return partial(_examine, filters, _judges_for(filters))


@contextmanager
def keeping_findings(folder: Path) -> Iterator[Callable[[Findings], None]]:
    with (folder / _BATCHES).open("w", encoding="ascii") as batches, (folder / _ARRAYS).open("wb") as arrays:

        def keep(findings: Findings) -> None:
            documents, drops, *found = findings
            are_there = [array is not None for array in found]
            print(json.dumps([documents, list(drops.items()), are_there]), file=batches)
            for array in found:
                if isinstance(array, np.ndarray):
                    np.save(arrays, array)

        yield keep


def kept_findings(folder: Path) -> Iterator[Findings]:
    with (folder / _BATCHES).open("rb") as batches, (folder / _ARRAYS).open("rb") as arrays:
        for documents, listed, are_there in map(json.loads, batches):
            drops = {place: (name, DropReason(*reason)) for place, (name, reason) in listed}
            found: list[Any] = [np.load(arrays) if is_there else None for is_there in are_there]
            yield Findings(documents, drops, *found)
