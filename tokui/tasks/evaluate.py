"""`tokui eval`: measure tokenizers on corpora of any size, in one pass."""

import hashlib
from collections.abc import Iterable, Iterator, Sequence
from contextlib import suppress
from itertools import groupby
from operator import itemgetter
from typing import NamedTuple

from tokui.analysis.loss import Loss, loss_of
from tokui.analysis.metrics import Metrics, TextSample, TokenTally, metrics_of, tally_of
from tokui.core.errors import TokuiError
from tokui.core.parallel import THREADS, Workers
from tokui.core.progress import Monitor, Stage
from tokui.corpus.documents import Document, Sourced
from tokui.corpus.loader import ended
from tokui.corpus.options import ReadOptions
from tokui.corpus.report import Report
from tokui.corpus.selection import Selection
from tokui.corpus.splits import SplitChoice, chosen_splits
from tokui.corpus.stream import read_corpus
from tokui.runs.run_file import read_origin
from tokui.tasks.count import batches_of, blocks_of, parts_in
from tokui.tokenizer.chunks import Chunker
from tokui.tokenizer.tokenizer import Tokenizer

EXCERPTS = 24


class Evaluation(NamedTuple):
    tokenizer: str
    corpus: str
    metrics: Metrics
    trained_on: bool
    loss: Loss | None
    excerpts: list[str]
    """These are a few texts from all over the corpus, for a report to show."""


def _tally_documents(
    tokenizers: Sequence[Tokenizer],
    documents: Iterable[Document],
    options: ReadOptions,
    sample: TextSample,
) -> list[TokenTally]:
    """Return a tally for each tokenizer. The documents were read with `options`, and `sample` is shown their text."""
    totals = [tally_of(tokenizer, []) for tokenizer in tokenizers]
    chunkers = list(map(Chunker, tokenizers))
    for blocks in batches_of(blocks_of(documents, options)):
        sample.add(block.text for block in blocks)
        for tokenizer, chunker, total in zip(tokenizers, chunkers, totals, strict=True):
            total.add(tally_of(tokenizer, parts_in(chunker, blocks), total.difference))
    return totals


def _has_split_in_common(trained: ReadOptions, choice: SplitChoice | None) -> bool:
    if choice is None:
        return True
    splits = chosen_splits(choice.source, [*choice.read, *choice.left], trained.dataset_split)
    return not set(splits).isdisjoint(choice.read)


def _was_trained_on(tokenizer: Tokenizer, source: str, sha256: str, choice: SplitChoice | None) -> bool:
    """A run file beside the tokenizer tells this, by the text's hash or by its path."""
    with suppress(TokuiError, OSError):
        if tokenizer.files:
            origin = read_origin(tokenizer.files[0].parent)
            if sha256 == origin.sha256:
                return True
            return origin.selection.includes(source) and _has_split_in_common(origin.selection.options, choice)
    return False


def _evaluate_source(
    tokenizers: Sequence[Tokenizer],
    source: str,
    documents: Iterator[Sourced],
    options: ReadOptions,
    report: Report,
) -> Iterator[Evaluation]:
    sample, digest = TextSample(), hashlib.sha256()

    def hashed() -> Iterator[Document]:
        for _, document in documents:
            digest.update(ended(document))
            yield document

    totals = _tally_documents(tokenizers, hashed(), options, sample)
    for tokenizer, total in zip(tokenizers, totals, strict=True):
        trained_on = _was_trained_on(tokenizer, source, digest.hexdigest(), report.datasets.get(source))
        loss = loss_of(tokenizer, **total.difference) if total.difference else None
        excerpts = sample.split()[0][:EXCERPTS]
        yield Evaluation(tokenizer.name, source, metrics_of(tokenizer, total, sample), trained_on, loss, excerpts)


def evaluate(
    tokenizers: Sequence[Tokenizer], selection: Selection, monitor: Monitor, workers: Workers = THREADS
) -> tuple[list[Evaluation], Report]:
    """Measure each tokenizer on each source that has any text."""
    found: list[Evaluation] = []
    report = Report()
    for index, documents in groupby(read_corpus(selection, report, monitor, workers, Stage.MEASURING), itemgetter(0)):
        found += _evaluate_source(tokenizers, report.contributions[index].source, documents, selection.options, report)
    return found, report
