"""Measure tokenizers on corpora of any size, in one pass."""

import hashlib
import os
from collections.abc import Iterator, Sequence
from contextlib import suppress
from itertools import groupby
from typing import NamedTuple

from tokui.analysis.metrics import Metrics, Tally, TextSample
from tokui.core.display import well_formed
from tokui.core.errors import TokuiError
from tokui.core.paths import locate
from tokui.core.progress import Monitor, Stage
from tokui.corpus.documents import Document, Report
from tokui.corpus.options import ReadOptions
from tokui.corpus.reading import read_corpus
from tokui.corpus.spool import END
from tokui.runs.runfile import read_run
from tokui.tokenizer.value import Tokenizer

BATCH = 1 << 18


class Evaluation(NamedTuple):
    tokenizer: str
    corpus: str
    metrics: Metrics
    trained_on: bool


def _batches(documents: Iterator[tuple[int, Document]]) -> Iterator[list[str]]:
    batch: list[str] = []
    size = 0
    for _, document in documents:
        batch += [text if record is None else well_formed(text) for text, record, *_ in document.singly()]
        if (size := size + len(document.text)) > BATCH:
            yield batch
            batch, size = [], 0
    yield batch


def _was_trained_on(tokenizer: Tokenizer, source: str, sha256: str) -> bool:
    """Known from a run file beside the tokenizer, by the text's hash or by its path."""
    with suppress(TokuiError, OSError):
        if tokenizer.files:
            run = read_run(tokenizer.files[0].parent)
            paths = {
                os.path.realpath(locate(trained))
                for trained in run.origin.selection.from_here().sources
                if trained != "-"
            }
            return sha256 == run.origin.sha256 or os.path.realpath(locate(source)) in paths
    return False


def evaluate(
    tokenizers: Sequence[Tokenizer], sources: Sequence[str], options: ReadOptions, report: Report, monitor: Monitor
) -> list[Evaluation]:
    found = []
    for source, documents in groupby(
        read_corpus(sources, options, report, monitor, Stage.MEASURING), lambda entry: entry[0]
    ):
        tallies, sample, digest = list(map(Tally, tokenizers)), TextSample(), hashlib.sha256()
        for texts in _batches(documents):
            digest.update(END.join([*map(str.encode, texts), b""]))
            sample.add(texts)
            for tally in tallies:
                tally.add(texts)
        for tokenizer, tally in zip(tokenizers, tallies, strict=True):
            trained_on = _was_trained_on(tokenizer, sources[source], digest.hexdigest())
            found.append(Evaluation(tokenizer.name, sources[source], tally.metrics(sample), trained_on))
    return found
