"""Pass documents through the filters, and account for every removal. `Cleaner` does all of it for one stream.

Workers examine batches of documents, and return their findings. What depends on earlier documents is then settled in
order, by the `Deduplicator`, so neither the kind nor the number of workers changes anything.
"""

from collections import deque
from collections.abc import Iterable, Iterator, Sequence
from itertools import chain, compress, groupby, pairwise, repeat
from typing import Any

import numpy as np
from numpy.typing import NDArray

from tokui.core.parallel import THREADS, Workers, in_order
from tokui.corpus.documents import Sourced
from tokui.corpus.field_paths import MAX_DEPTH
from tokui.corpus.filter.candidate import Form, candidate_of
from tokui.corpus.filter.custom import CustomFilter
from tokui.corpus.filter.dedup.exact import CopiedRuns, ExactDedup
from tokui.corpus.filter.dedup.near import NearDedup
from tokui.corpus.filter.dedup.repeats import RepeatDedup
from tokui.corpus.filter.findings import Drops, Examiner, Findings, Group, examiner_for
from tokui.corpus.filter.ngrams import is_long
from tokui.corpus.filter.verdict import ALL_REPEATED, COPY, CUT_OUT, NEAR_COPY, Removals, Verdict, enter
from tokui.corpus.options import Filters, ReadOptions
from tokui.corpus.report import DropReason, Removal, Report

BATCH_CHARACTERS, BATCH_DOCUMENTS = 1 << 18, 4096
_LARGEST_GROUP = 256


def _copies(name: str, wording: str, places: NDArray[np.uint32], originals: list[int | None]) -> Drops:
    pairs = zip(places.tolist(), originals, strict=True)
    return {place: (name, DropReason(wording, original)) for place, original in pairs if original}


def _traces(findings: Findings) -> list[bytes]:
    assert findings.traces is not None and findings.trace_ends is not None
    joined = findings.traces.tobytes()
    return [joined[start:end] for start, end in pairwise([0, *findings.trace_ends.tolist()])]


class Deduplicator:
    """Decides which documents are duplicates of earlier ones, from their findings alone."""

    def __init__(self, filters: Filters) -> None:
        self._exact = ExactDedup() if filters.exact else None
        self._runs = CopiedRuns()
        self._near = NearDedup(filters.similarity) if filters.near else None
        self.documents = 0
        """It has decided on this many."""

    def drops(self, findings: Findings) -> Drops:
        """Return all that go of the next batch, with those that the findings have dropped already."""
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


def _standing(verdicts: list[Verdict]) -> list[Verdict]:
    return [verdict for verdict in verdicts if verdict.dropped_by is None]


def _texts(verdicts: list[Verdict]) -> list[str]:
    return [verdict.document.text for verdict in verdicts]


def _drop(verdicts: list[Verdict], name: str, reasons: Sequence[DropReason | None]) -> None:
    for verdict, reason in zip(verdicts, reasons, strict=True):
        if reason is not None:
            verdict.dropped_by, verdict.reason = name, reason


def _with_text(value: Any, old: str, new: str, depth: int = 0) -> Any:
    """Replace the field of a record that holds the document's text. A record with no such field comes back equal."""
    if value is old:
        return new
    if isinstance(value, dict) and depth < MAX_DEPTH:
        return {name: _with_text(item, old, new, depth + 1) for name, item in value.items()}
    return new if value == old else value


def _singly(sourced: Sourced) -> Iterator[Sourced]:
    source, block = sourced
    if is_long(block.text):
        block = block._replace(data=b"")  # No filter needs this copy.
    return zip(repeat(source), block.singly())


def numbered(documents: Iterable[Sourced], first: int = 1) -> Iterator[Verdict]:
    """Give each document its number, in a verdict that keeps it."""
    for number, (source, document) in enumerate(chain.from_iterable(map(_singly, documents)), first):
        yield Verdict(number, source, document)


def _groups(verdicts: Iterable[Verdict], field: str | None) -> Iterator[tuple[list[Verdict], Group]]:
    """No group runs on into another file, or past a passage that is not bound. So a shard has whole groups."""
    for _, own in groupby(verdicts, lambda verdict: (verdict.source, verdict.document.file)):
        members, group = [], []
        for verdict in own:
            candidate = candidate_of(verdict.document, field)
            verdict.form = candidate.form
            members.append(verdict)
            group.append(candidate)
            if candidate.form is not Form.BOUND or len(group) == _LARGEST_GROUP or is_long(candidate.text):
                yield members, group
                members, group = [], []
        if group:
            yield members, group


def batches(verdicts: Iterable[Verdict], field: str | None) -> Iterator[tuple[list[Verdict], list[Group]]]:
    """`field` is the `--field` that the documents were read with."""
    batch: list[Verdict] = []
    groups, size = [], 0
    for members, group in _groups(verdicts, field):
        batch += members
        groups.append(group)
        size += sum([len(candidate.text) for candidate in group])
        if size >= BATCH_CHARACTERS or len(batch) >= BATCH_DOCUMENTS:
            yield batch, groups
            batch, groups, size = [], [], 0
    if batch:
        yield batch, groups


def examined(
    examiner: Examiner, verdicts: Iterable[Verdict], field: str | None, workers: Workers
) -> Iterator[tuple[list[Verdict], Findings]]:
    waiting: deque[list[Verdict]] = deque()

    def texts() -> Iterator[list[Group]]:
        for batch, groups in batches(verdicts, field):
            waiting.append(batch)  # Records stay here, since workers need only the texts.
            yield groups

    for findings in in_order(examiner, texts(), workers):
        yield waiting.popleft(), findings


def mark(verdicts: list[Verdict], drops: Drops) -> None:
    for place, (name, reason) in drops.items():
        verdicts[place].dropped_by, verdicts[place].reason = name, reason


def no_removals(filters: Filters, *, has_custom: bool = False) -> Removals:
    """Return an empty tally for each filter that is on, in the order in which they apply."""
    judges = {"quality": filters.quality, "blocklist": filters.blocklist, "language": filters.languages}
    later = {"exact": filters.exact, "near": filters.near, "filter": has_custom, "repeats": filters.repeats}
    return {name: Removal() for name, is_on in (judges | later).items() if is_on}


class Cleaner:
    def __init__(self, options: ReadOptions, report: Report, custom: Sequence[str] = ()) -> None:
        filters, self._field = options.filters, options.field
        self._examiner, self._deduplicator = examiner_for(filters), Deduplicator(filters)
        self._custom = list(map(CustomFilter, custom))  # These may keep state, so they see every text in order.
        self._repeats = RepeatDedup() if filters.repeats else None
        self._removed = report.removed = no_removals(filters, has_custom=bool(custom))

    def _cut_repeats(self, repeats: RepeatDedup, verdicts: list[Verdict]) -> None:
        for verdict, (left, cut) in zip(verdicts, repeats.cut(_texts(verdicts)), strict=True):
            if not cut:
                continue
            if not left or left.isspace():
                verdict.dropped_by, verdict.reason = "repeats", ALL_REPEATED
                continue
            text, record, *_ = verdict.document
            changed = _with_text(record, text, left)
            if record is None or changed != record:  # A text of several fields stays whole.
                parts = verdict.document.parts if changed is None else ()  # A record's would be those before the cut.
                verdict.document = verdict.document._replace(text=left, record=changed, data=b"", parts=parts)
                verdict.reason, verdict.cut = CUT_OUT, cut

    def _settle(self, verdicts: list[Verdict], findings: Findings) -> None:
        mark(verdicts, self._deduplicator.drops(findings))
        for judge in self._custom:
            standing = _standing(verdicts)
            _drop(standing, "filter", judge(_texts(standing)))
        if self._repeats:  # A chat or a program would not survive a cut.
            prose = [verdict for verdict in _standing(verdicts) if verdict.form not in (Form.EXCHANGE, Form.CODE)]
            if prose:
                self._cut_repeats(self._repeats, prose)

    def judge(self, documents: Iterator[Sourced], workers: Workers = THREADS) -> Iterator[Verdict]:
        for verdicts, findings in examined(self._examiner, numbered(documents), self._field, workers):
            self._settle(verdicts, findings)
            for verdict in verdicts:
                enter(self._removed, verdict)
                yield verdict
