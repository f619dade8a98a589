"""`tokui eval`: measure tokenizers on corpora of any size, in one pass."""

import hashlib
from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from contextlib import suppress
from functools import partial
from itertools import groupby
from operator import itemgetter
from typing import Any, NamedTuple

from tokui.analysis.costs import CostMatrix, TextCost
from tokui.analysis.loss import Loss, loss_of
from tokui.analysis.metrics import Metrics, TokenTally, metrics_of, tally_of
from tokui.analysis.text_sample import TextSample
from tokui.core.errors import TokuiError
from tokui.core.i18n import translatable
from tokui.core.parallel import THREADS, Workers, in_order
from tokui.core.progress import Monitor, Stage
from tokui.corpus.documents import Document, Sourced
from tokui.corpus.loader import CorpusWriter, ended
from tokui.corpus.options import ReadOptions
from tokui.corpus.report import Report
from tokui.corpus.selection import Selection
from tokui.corpus.sources.files import local_files
from tokui.corpus.splits import SplitChoice, chosen_splits
from tokui.corpus.stream import read_corpus
from tokui.runs.run_file import read_origin
from tokui.tasks.count import FileText, file_texts
from tokui.tokenizer.tokenizer import Tokenizer
from tokui.tuning.passages import Passage, sample_of

EXCERPTS = 24
MODELS_CAPTION = translatable("Bits a byte of each model. Lower is better.")


class FileTokens(NamedTuple):
    name: str
    characters: int
    tokens: int


class Evaluation(NamedTuple):
    tokenizer: str
    corpus: str
    metrics: Metrics
    trained_on: bool
    loss: Loss | None
    excerpts: list[str]
    """These are a few texts from all over the corpus, for a report to show."""
    files: list[FileTokens]
    """A folder or a glob has an entry for each of its files, unless it is a dataset."""
    passages: Sequence[Passage] = ()
    """A model is to be measured on these."""
    model_bits_per_byte: float | None = None


class _Batch(NamedTuple):
    texts: list[FileText]
    differences: list[dict[str, str] | None]
    """Each tokenizer is known by now to make this change, if any."""


def _tally_batch(tokenizers: Sequence[Tokenizer], batch: _Batch) -> list[tuple[TokenTally, Counter[int], Counter[int]]]:
    """Give for each tokenizer its tally, and the characters and the tokens of each file."""
    found = []
    for column, tokenizer in enumerate(tokenizers):
        files = [text.file for text in batch.texts for _ in text.parts[column]]
        parts = [part for text in batch.texts for part in text.parts[column]]
        encoded = tokenizer.encode_many([part.text for part in parts])
        characters: Counter[int] = Counter()
        tokens: Counter[int] = Counter()
        for file, part, ids in zip(files, parts, encoded, strict=True):
            characters[file] += len(part.text) - part.lead_characters
            tokens[file] += len(ids) - part.lead_ids
        found.append((tally_of(tokenizer, parts, encoded, batch.differences[column]), characters, tokens))
    return found


def _tally_documents(
    tokenizers: Sequence[Tokenizer],
    documents: Iterable[Document],
    options: ReadOptions,
    sample: TextSample,
    workers: Workers,
) -> tuple[list[TokenTally], list[list[FileTokens]]]:
    """Give each tokenizer's tally, and its tokens by file. `sample` is shown the documents' text."""
    totals = [tally_of(tokenizer, [], []) for tokenizer in tokenizers]
    by_file: list[tuple[Counter[int], Counter[int]]] = [(Counter(), Counter()) for _ in tokenizers]
    names: list[str] = []

    def numbered() -> Iterator[Sourced]:
        for document in documents:
            if not names or names[-1] != document.file:
                names.append(document.file)
            yield len(names) - 1, document

    texts = file_texts(tokenizers, numbered(), options, sample)
    batches = (_Batch(own, [total.difference for total in totals]) for own in texts)
    for found in in_order(partial(_tally_batch, tokenizers), batches, workers.number, in_shifts=True):
        for total, (characters, tokens), (tally, more_characters, more_tokens) in zip(
            totals, by_file, found, strict=True
        ):
            total.add(tally)
            characters.update(more_characters)
            tokens.update(more_tokens)
    files = [
        [FileTokens(name, characters[file], tokens[file]) for file, name in enumerate(names) if characters[file]]
        for characters, tokens in by_file
    ]
    return totals, files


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
    selection: Selection,
    report: Report,
    workers: Workers,
    with_bigrams: bool,
    passages: int,
) -> Iterator[Evaluation]:
    sample, digest = TextSample(), hashlib.sha256()
    copy = CorpusWriter(selection, report) if passages else None  # Even places are known only at the end.

    def hashed() -> Iterator[Document]:
        for _, document in documents:
            digest.update(ended(document))
            if copy:
                copy.add(0, document)
            yield document

    totals, files = _tally_documents(tokenizers, hashed(), selection.options, sample, workers)
    for_models = sample_of(copy.finish().spool, passages) if copy else ()
    has_rows = len(files[0]) > 1 and source not in report.datasets
    for tokenizer, total, own in zip(tokenizers, totals, files, strict=True):
        trained_on = _was_trained_on(tokenizer, source, digest.hexdigest(), report.datasets.get(source))
        loss = loss_of(tokenizer, **total.difference) if total.difference else None
        excerpts = sample.split()[0][:EXCERPTS]
        metrics = metrics_of(tokenizer, total, sample if with_bigrams else TextSample())
        yield Evaluation(
            tokenizer.name, source, metrics, trained_on, loss, excerpts, own if has_rows else [], for_models
        )


def evaluate(
    tokenizers: Sequence[Tokenizer],
    selection: Selection,
    monitor: Monitor,
    workers: Workers = THREADS,
    *,
    with_bigrams: bool = True,
    passages: int = 0,
) -> tuple[list[Evaluation], Report]:
    """Measure each tokenizer on each source that has any text, and take so many `passages` of it for a model."""
    size = 0 if selection.options.thins else sum(file.size or 0 for file in local_files(selection))
    for tokenizer in tokenizers:
        tokenizer.expect(size)
    found: list[Evaluation] = []
    report = Report()
    for index, documents in groupby(read_corpus(selection, report, monitor, workers, Stage.MEASURING), itemgetter(0)):
        source = report.contributions[index].source
        found += _evaluate_source(tokenizers, source, documents, selection, report, workers, with_bigrams, passages)
    return found, report


def _texts_of(result: Evaluation) -> list[FileTokens]:
    return result.files or [FileTokens(result.corpus, result.metrics.characters, result.metrics.tokens)]


def cost_matrix(results: Sequence[Evaluation], tokenizers: int, relative_to: str | None = None) -> CostMatrix:
    """`results` has so many tokenizers' evaluations for each source."""
    texts = []
    for first in range(0, len(results), tokenizers):
        for own in zip(*map(_texts_of, results[first : first + tokenizers]), strict=True):
            texts.append(TextCost(own[0].name, own[0].characters, tuple(text.tokens for text in own)))
    return CostMatrix(texts) if relative_to is None else CostMatrix(texts).relative_to(relative_to)


def model_figures(results: Sequence[Evaluation], tokenizers: int) -> list[tuple[str, list[float]]]:
    """Give each source with the bits per byte of each model, if the models were run."""
    bits = [result.model_bits_per_byte for result in results if result.model_bits_per_byte is not None]
    return [(results[first].corpus, bits[first : first + tokenizers]) for first in range(0, len(bits), tokenizers)]


def evaluation_rows(results: Sequence[Evaluation], report: Report, costs: CostMatrix) -> list[dict[str, Any]]:
    """Give plain values, for `--json` and the library."""
    rows, columns = [], len(costs.totals)
    spread = {"worst_over_best": costs.worst_over_best, "gini": costs.gini}
    for number, result in enumerate(results):
        column = number % columns
        row = {"tokenizer": result.tokenizer, "corpus": result.corpus, **result.metrics._asdict()}
        row |= {"loss": result.loss.as_json() if result.loss else None, "trained_on": result.trained_on}
        if result.model_bits_per_byte is not None:
            row["model_bits_per_byte"] = result.model_bits_per_byte
        files = [
            {"file": name, "characters": characters, "tokens": tokens} for name, characters, tokens in result.files
        ]
        if costs.reference:
            unit = max(1, costs.reference.tokens[column])
            row |= {"relative_cost": result.metrics.tokens / unit}
            row |= {name: values[column] for name, values in spread.items()}
            files = [
                {**file, "relative_cost": own.tokens / unit} for file, own in zip(files, result.files, strict=True)
            ]
        rows.append({**row, **({"by_file": files} if files else {}), **report.of_source(result.corpus).as_json()})
    return rows
