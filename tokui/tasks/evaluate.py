"""Measure tokenizers on corpora of any size, in one pass."""

import hashlib
from collections.abc import Iterator, Sequence
from contextlib import suppress
from functools import partial
from itertools import groupby
from operator import itemgetter
from typing import NamedTuple

from tokui.analysis.metrics import Metrics, Tally, TextSample, metrics_of, tally_of
from tokui.core.display import well_formed
from tokui.core.errors import TokuiError
from tokui.core.parallel import THREADS, Workers, in_order_without_threads
from tokui.core.progress import Monitor, Stage
from tokui.corpus.documents import Sourced
from tokui.corpus.reading import read_corpus
from tokui.corpus.report import Report
from tokui.corpus.selection import Selection
from tokui.corpus.spool import END
from tokui.runs.runfile import read_origin
from tokui.tokenizer.value import Tokenizer

BATCH = 1 << 18


class Evaluation(NamedTuple):
    tokenizer: str
    corpus: str
    metrics: Metrics
    trained_on: bool


class _Share(NamedTuple):
    texts: list[str]
    differences: list[dict[str, str] | None]
    """For each tokenizer, one that earlier shares have shown."""


def _tally_share(tokenizers: Sequence[Tokenizer], share: _Share) -> list[Tally]:
    return [
        tally_of(tokenizer, share.texts, difference)
        for tokenizer, difference in zip(tokenizers, share.differences, strict=True)
    ]


def _batches(documents: Iterator[Sourced]) -> Iterator[list[str]]:
    batch: list[str] = []
    size = 0
    for _, document in documents:
        batch += [text if record is None else well_formed(text) for text, record, *_ in document.singly()]
        size += len(document.text)
        if size > BATCH:
            yield batch
            batch, size = [], 0
    if batch:
        yield batch


def _was_trained_on(tokenizer: Tokenizer, source: str, sha256: str) -> bool:
    """Known from a run file beside the tokenizer, by the text's hash or by its path."""
    with suppress(TokuiError, OSError):
        if tokenizer.files:
            origin = read_origin(tokenizer.files[0].parent)
            return sha256 == origin.sha256 or origin.selection.includes(source)
    return False


def _evaluate_source(
    tokenizers: Sequence[Tokenizer], source: str, documents: Iterator[Sourced], workers: Workers
) -> Iterator[Evaluation]:
    totals = [tally_of(tokenizer, []) for tokenizer in tokenizers]
    sample, digest = TextSample(), hashlib.sha256()

    def shares() -> Iterator[_Share]:
        for texts in _batches(documents):
            digest.update(END.join([*map(str.encode, texts), b""]))
            sample.add(texts)
            yield _Share(texts, [total.difference for total in totals])

    for tallies in in_order_without_threads(partial(_tally_share, tokenizers), shares(), workers):
        for total, tally in zip(totals, tallies, strict=True):
            total.add(tally)
    for tokenizer, total in zip(tokenizers, totals, strict=True):
        trained_on = _was_trained_on(tokenizer, source, digest.hexdigest())
        yield Evaluation(tokenizer.name, source, metrics_of(tokenizer, total, sample), trained_on)


def evaluate(
    tokenizers: Sequence[Tokenizer], selection: Selection, monitor: Monitor, workers: Workers = THREADS
) -> tuple[list[Evaluation], Report]:
    """Each tokenizer on each source that has any text."""
    found: list[Evaluation] = []
    report = Report()
    for index, documents in groupby(read_corpus(selection, report, monitor, workers, Stage.MEASURING), itemgetter(0)):
        found += _evaluate_source(tokenizers, report.shares[index].source, documents, workers)
    return found, report
