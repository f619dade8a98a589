"""Pass documents through the filters, and account for every removal.

What can be known of a document by itself is worked out on all cores. What depends on earlier documents is then
settled in order, so the number of workers changes nothing.
"""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import Any, NamedTuple

import numpy as np

from tokui.core.parallel import in_order
from tokui.corpus.cleaning import content, duplicates, quality
from tokui.corpus.cleaning.repeats import Repeats
from tokui.corpus.documents import Document, Removal, Report
from tokui.corpus.filters import Filters

BATCH_CHARACTERS, BATCH_DOCUMENTS, CUSTOM_BATCH = 1 << 18, 4096, 64
EXAMPLES = 3


@dataclass(slots=True)
class Verdict:
    number: int
    """Its place in the corpus, from 1."""
    source: int
    document: Document
    dropped_by: str | None = None
    reason: str = ""
    cut: Sequence[str] = ()


class _Examined(NamedTuple):
    verdicts: list[Verdict]
    prints: Any
    signatures: Any


def _standing(verdicts: list[Verdict]) -> list[Verdict]:
    return [verdict for verdict in verdicts if verdict.dropped_by is None]


def _texts(verdicts: list[Verdict]) -> list[str]:
    return [verdict.document.text for verdict in verdicts]


def _drop(verdicts: list[Verdict], name: str, reasons: Sequence[str | None]) -> None:
    for verdict, reason in zip(verdicts, reasons, strict=True):
        if reason is not None:
            verdict.dropped_by, verdict.reason = name, reason


def _with_text(value: Any, old: str, new: str, depth: int = 0) -> Any:
    """A record with the field that is the document's text replaced. Any other comes back equal."""
    if value is old:
        return new
    if isinstance(value, dict) and depth < 16:
        return {name: _with_text(item, old, new, depth + 1) for name, item in value.items()}
    return new if value == old else value


def _batches(documents: Iterator[tuple[int, Document]]) -> Iterator[list[Verdict]]:
    batch: list[Verdict] = []
    size = 0
    singly = ((source, document) for source, block in documents for document in block.singly())
    for number, (source, document) in enumerate(singly, 1):
        batch.append(Verdict(number, source, document))
        if (size := size + len(document.text)) >= BATCH_CHARACTERS or len(batch) == BATCH_DOCUMENTS:
            yield batch
            batch, size = [], 0
    if batch:
        yield batch


class Cleaner:
    def __init__(self, filters: Filters, report: Report, custom: Sequence[str] = ()) -> None:
        self._judges: dict[str, content.Judge] = {"quality": quality.faults} if filters.quality else {}
        if filters.blocklist:
            self._judges["blocklist"] = content.blocklist_judge(filters.blocklist)
        if filters.languages:
            self._judges["language"] = content.language_judge(filters.languages)
        self._exact = duplicates.ExactCopies() if filters.exact else None
        self._near = duplicates.NearCopies(filters.similarity) if filters.near else None
        self._custom = list(map(content.custom_judge, custom))
        self._repeats = Repeats() if filters.repeats else None
        later = {"exact": self._exact, "near": self._near, "filter": self._custom, "repeats": self._repeats}
        self._removed = report.removed = {name: Removal() for name, on in {**self._judges, **later}.items() if on}

    def _examine(self, verdicts: list[Verdict]) -> _Examined:
        for name, judge in self._judges.items():
            if standing := _standing(verdicts):
                _drop(standing, name, judge(_texts(standing)))
        texts = _texts(_standing(verdicts))
        prints = duplicates.fingerprints(texts) if self._exact else None
        return _Examined(verdicts, prints, duplicates.signatures(texts) if self._near and texts else None)

    def _drop_copies(self, examined: _Examined) -> None:
        verdicts = _standing(examined.verdicts)
        numbers = np.array([verdict.number for verdict in verdicts], np.uint32)
        if self._exact and verdicts:
            firsts = self._exact.originals(examined.prints, numbers)
            _drop(verdicts, "exact", [f"a copy of document {first}" if first else None for first in firsts])
        stands = np.array([verdict.dropped_by is None for verdict in verdicts])
        if self._near and stands.any():
            firsts = self._near.originals(examined.signatures[stands], numbers[stands])
            _drop(_standing(verdicts), "near", [f"nearly document {first}" if first else None for first in firsts])

    def _cut_repeats(self, repeats: Repeats, verdicts: list[Verdict]) -> None:
        for verdict, (left, cut) in zip(verdicts, repeats.cut(_texts(verdicts)), strict=True):
            text, record, *_ = verdict.document
            if cut and not left.strip():
                verdict.dropped_by, verdict.reason = "repeats", "nothing but repeated passages"
            elif cut and ((changed := _with_text(record, text, left)) != record or record is None):
                verdict.document, verdict.cut = Document(left, changed), cut  # A text of several fields stays whole.

    def _account(self, verdict: Verdict) -> None:
        removal = self._removed[verdict.dropped_by or "repeats"]
        lost = verdict.document.text if verdict.dropped_by else "".join(verdict.cut)
        removal.documents += verdict.dropped_by is not None
        removal.characters += len(lost)
        reason, excerpt = verdict.reason or "cut out", lost.strip()[:80]
        is_new = all(reason != seen and excerpt != text for seen, text in removal.examples)
        if len(removal.examples) < EXAMPLES and is_new:
            removal.examples.append((reason, excerpt))

    def judge(self, documents: Iterator[tuple[int, Document]], workers: int | None = None) -> Iterator[Verdict]:
        for examined in in_order(self._examine, _batches(documents), workers):
            self._drop_copies(examined)
            for judge in self._custom:
                standing = _standing(examined.verdicts)
                for start in range(0, len(standing), CUSTOM_BATCH):
                    _drop(some := standing[start : start + CUSTOM_BATCH], "filter", judge(_texts(some)))
            if self._repeats and (standing := _standing(examined.verdicts)):
                self._cut_repeats(self._repeats, standing)
            for verdict in examined.verdicts:
                if verdict.dropped_by or verdict.cut:
                    self._account(verdict)
                yield verdict
