"""Count the tokens of documents as a model would see them, in one pass and in bounded memory."""

from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from functools import partial
from itertools import groupby
from operator import itemgetter
from typing import NamedTuple

from tokui.analysis.metrics import EXCERPT, Tally, TextSample, tally_of
from tokui.core.display import well_formed
from tokui.core.parallel import THREADS, Workers, in_order, in_order_without_threads
from tokui.core.progress import Monitor, Stage
from tokui.corpus.documents import Document, Sourced
from tokui.corpus.each_file import EachFile
from tokui.corpus.options import ReadOptions
from tokui.corpus.report import Report
from tokui.corpus.selection import Selection
from tokui.tokenizer.chunking import Cutter, Part, encode_parts
from tokui.tokenizer.value import Tokenizer

BATCH = 1 << 18
BLOCK = 10 * EXCERPT  # So a sample has the same excerpts as if it had seen the text whole.


class _Block(NamedTuple):
    text: str
    is_last: bool
    """Of the text that it is from."""


class _Share(NamedTuple):
    """Each list has an entry for each tokenizer."""

    parts: list[list[Part]]
    differences: list[dict[str, str] | None]
    """One that earlier shares have shown."""


class FileCount(NamedTuple):
    name: str
    tokens: list[int]
    """For each tokenizer."""


class _Stretch(NamedTuple):
    """Of one file. A share of `count_files` is a list of them, so that small files go together."""

    file: int
    parts: list[list[Part]]
    """For each tokenizer."""


def _blocks_of_one_text(stretches: Iterable[str]) -> Iterator[_Block]:
    rest = ""
    for stretch in stretches:
        text, start = rest + stretch, 0
        while len(text) - start > BLOCK:
            yield _Block(text[start : start + BLOCK], is_last=False)
            start += BLOCK
        rest = text[start:]
    yield _Block(rest, is_last=True)


def _blocks(documents: Iterable[Document], options: ReadOptions) -> Iterator[_Block]:
    for file, group in groupby(documents, options.whole_file_of):
        if file is not None:
            yield from _blocks_of_one_text(document.text for document in group)
            continue
        for document in group:
            for text, record, *_ in document.singly():
                yield from _blocks_of_one_text([text if record is None else well_formed(text)])


def _batches(blocks: Iterable[_Block]) -> Iterator[list[_Block]]:
    batch: list[_Block] = []
    size = 0
    for block in blocks:
        batch.append(block)
        size += len(block.text)
        if size > BATCH:
            yield batch
            batch, size = [], 0
    if batch:
        yield batch


def _parts(cutter: Cutter, blocks: list[_Block]) -> list[Part]:
    return [part for text, is_last in blocks for part in (cutter.end(text) if is_last else cutter.add(text))]


def _tally_share(tokenizers: Sequence[Tokenizer], share: _Share) -> list[Tally]:
    return list(map(tally_of, tokenizers, share.parts, share.differences))


def tally_documents(
    tokenizers: Sequence[Tokenizer],
    documents: Iterable[Document],
    options: ReadOptions,
    workers: Workers = THREADS,
    sample: TextSample | None = None,
) -> list[Tally]:
    """A tally for each tokenizer. `options` are those that the documents were read with, and `sample` sees the text."""
    totals = [tally_of(tokenizer, []) for tokenizer in tokenizers]
    cutters = list(map(Cutter, tokenizers))

    def shares() -> Iterator[_Share]:
        for blocks in _batches(_blocks(documents, options)):
            if sample is not None:
                sample.add(block.text for block in blocks)
            yield _Share([_parts(cutter, blocks) for cutter in cutters], [total.difference for total in totals])

    for tallies in in_order_without_threads(partial(_tally_share, tokenizers), shares(), workers):
        for total, tally in zip(totals, tallies, strict=True):
            total.add(tally)
    return totals


def _stretches(
    tokenizers: Sequence[Tokenizer], documents: Iterable[Sourced], options: ReadOptions
) -> Iterator[list[_Stretch]]:
    cutters = list(map(Cutter, tokenizers))
    share: list[_Stretch] = []
    size = 0
    for file, group in groupby(documents, itemgetter(0)):
        for blocks in _batches(_blocks(map(itemgetter(1), group), options)):
            share.append(_Stretch(file, [_parts(cutter, blocks) for cutter in cutters]))
            size += sum(len(block.text) for block in blocks)
            if size > BATCH:
                yield share
                share, size = [], 0
    if share:
        yield share


def _count_share(tokenizers: Sequence[Tokenizer], share: list[_Stretch]) -> Counter[tuple[int, int]]:
    """By file and tokenizer."""
    counts: Counter[tuple[int, int]] = Counter()
    for file, parts in share:
        for column, tokenizer in enumerate(tokenizers):
            counts[file, column] += sum(map(len, encode_parts(tokenizer, parts[column])))
    return counts


def count_files(
    tokenizers: Sequence[Tokenizer], selection: Selection, monitor: Monitor, workers: Workers = THREADS
) -> tuple[list[FileCount], Report]:
    """The tokens that `tally_documents` would find, with none of its other work."""
    report = Report()
    files = EachFile(selection, report, monitor, Stage.MEASURING)
    shares = _stretches(tokenizers, files.documents(workers), selection.options)
    totals: Counter[tuple[int, int]] = Counter()
    for counts in in_order(partial(_count_share, tokenizers), shares, workers):
        totals.update(counts)
    columns = range(len(tokenizers))
    return [FileCount(name, [totals[file, column] for column in columns]) for file, name in files.names.items()], report
