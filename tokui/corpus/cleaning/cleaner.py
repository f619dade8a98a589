"""Pass documents through the filters, and account for every removal.

Workers examine batches of texts. What depends on earlier documents is then settled in order, so neither the kind
nor the number of workers changes anything.
"""

from collections import deque
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import partial
from itertools import chain, repeat
from typing import Any

import numpy as np

from tokui.core.parallel import THREADS, Workers, in_order
from tokui.corpus.cleaning.custom import CustomJudge
from tokui.corpus.cleaning.duplicates import ExactCopies, NearCopies
from tokui.corpus.cleaning.examining import Findings, examine, judges_for
from tokui.corpus.cleaning.reasons import ALL_REPEATED, COPY, CUT_OUT, NEAR_COPY, Reason
from tokui.corpus.cleaning.repeats import Repeats
from tokui.corpus.cleaning.slicing import is_long, stripped_slices
from tokui.corpus.documents import Document, Sourced
from tokui.corpus.filters import Filters
from tokui.corpus.report import Removal, Report
from tokui.corpus.values import MAX_DEPTH

BATCH_CHARACTERS, BATCH_DOCUMENTS = 1 << 18, 4096
EXAMPLES, EXAMPLE_CHARACTERS = 3, 80


@dataclass(slots=True)
class Verdict:
    number: int
    """Its place in the corpus, from 1."""
    source: int
    document: Document
    dropped_by: str | None = None
    reason: Reason | None = None
    """Set if it was dropped, or if anything was cut from it."""
    cut: Sequence[str] = ()

    @property
    def filter(self) -> str:
        """The one that took `lost`."""
        return self.dropped_by or "repeats"

    @property
    def lost(self) -> str:
        return self.document.text if self.dropped_by else "".join(self.cut)


def _standing(verdicts: list[Verdict]) -> list[Verdict]:
    return [verdict for verdict in verdicts if verdict.dropped_by is None]


def _texts(verdicts: list[Verdict]) -> list[str]:
    return [verdict.document.text for verdict in verdicts]


def _drop(verdicts: list[Verdict], name: str, reasons: Sequence[Reason | None]) -> None:
    for verdict, reason in zip(verdicts, reasons, strict=True):
        if reason is not None:
            verdict.dropped_by, verdict.reason = name, reason


def _with_text(value: Any, old: str, new: str, depth: int = 0) -> Any:
    """A record with the field that is the document's text replaced. Any other comes back equal."""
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


def _batches(documents: Iterator[Sourced]) -> Iterator[list[Verdict]]:
    batch: list[Verdict] = []
    size = 0
    singly = chain.from_iterable(map(_singly, documents))
    for number, (source, document) in enumerate(singly, 1):
        batch.append(Verdict(number, source, document))
        size += len(document.text)
        if size >= BATCH_CHARACTERS or len(batch) == BATCH_DOCUMENTS:
            yield batch
            batch, size = [], 0
    if batch:
        yield batch


class Cleaner:
    def __init__(self, filters: Filters, report: Report, custom: Sequence[str] = ()) -> None:
        judges = judges_for(filters)
        self._examine = partial(examine, filters, judges)
        self._exact = ExactCopies() if filters.exact else None
        self._near = NearCopies(filters.similarity) if filters.near else None
        self._custom = list(map(CustomJudge, custom))  # These may keep state, so they see every text in order.
        self._repeats = Repeats() if filters.repeats else None
        later = {"exact": self._exact, "near": self._near, "filter": self._custom, "repeats": self._repeats}
        names = [*judges, *(name for name, is_on in later.items() if is_on)]
        self._removed = report.removed = {name: Removal() for name in names}

    def _drop_copies(self, verdicts: list[Verdict], findings: Findings) -> None:
        numbers = np.array([verdict.number for verdict in verdicts], np.uint32)
        if self._exact and findings.fingerprints is not None:
            firsts = self._exact.originals(findings.fingerprints, numbers)
            _drop(verdicts, "exact", [Reason(COPY, first) if first else None for first in firsts])
        stands = np.array([verdict.dropped_by is None for verdict in verdicts])
        if self._near and findings.signatures is not None and stands.any():
            firsts = self._near.originals(findings.signatures[stands], numbers[stands])
            _drop(_standing(verdicts), "near", [Reason(NEAR_COPY, first) if first else None for first in firsts])

    def _cut_repeats(self, repeats: Repeats, verdicts: list[Verdict]) -> None:
        for verdict, (left, cut) in zip(verdicts, repeats.cut(_texts(verdicts)), strict=True):
            if not cut:
                continue
            if not left or left.isspace():
                verdict.dropped_by, verdict.reason = "repeats", ALL_REPEATED
                continue
            text, record, *_ = verdict.document
            changed = _with_text(record, text, left)
            if record is None or changed != record:  # A text of several fields stays whole.
                verdict.document = verdict.document._replace(text=left, record=changed, data=b"")
                verdict.reason, verdict.cut = CUT_OUT, cut

    def _settle(self, verdicts: list[Verdict], findings: Findings) -> None:
        for place, (name, reason) in findings.drops.items():
            verdicts[place].dropped_by, verdicts[place].reason = name, reason
        self._drop_copies(_standing(verdicts), findings)
        for judge in self._custom:
            standing = _standing(verdicts)
            _drop(standing, "filter", judge(_texts(standing)))
        if self._repeats and (standing := _standing(verdicts)):
            self._cut_repeats(self._repeats, standing)

    def _account(self, verdict: Verdict, reason: Reason) -> None:
        removal, lost = self._removed[verdict.filter], verdict.lost
        removal.characters += len(lost)
        if verdict.dropped_by:
            removal.documents += 1
        if len(removal.examples) < EXAMPLES:
            shown, excerpt = reason.shown, next(stripped_slices(lost))[:EXAMPLE_CHARACTERS]
            if all(shown != other and excerpt != text for other, text in removal.examples):
                removal.examples.append((shown, excerpt))

    def judge(self, documents: Iterator[Sourced], workers: Workers = THREADS) -> Iterator[Verdict]:
        waiting: deque[list[Verdict]] = deque()

        def shares() -> Iterator[list[str]]:
            for batch in _batches(documents):
                waiting.append(batch)  # Records stay here, since workers need only the texts.
                yield _texts(batch)

        for findings in in_order(self._examine, shares(), workers):
            verdicts = waiting.popleft()
            self._settle(verdicts, findings)
            for verdict in verdicts:
                if verdict.reason:
                    self._account(verdict, verdict.reason)
                yield verdict
