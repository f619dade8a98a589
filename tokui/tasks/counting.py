"""Count the tokens of documents as a model would see them, in one pass and in bounded memory."""

from collections.abc import Iterable, Iterator, Sequence
from functools import partial
from itertools import groupby
from typing import NamedTuple

from tokui.analysis.metrics import EXCERPT, Tally, TextSample, tally_of
from tokui.core.display import well_formed
from tokui.core.parallel import THREADS, Workers, in_order_without_threads
from tokui.corpus.documents import Document
from tokui.corpus.options import ReadOptions
from tokui.tokenizer.chunking import Cutter, Part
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


def _blocks_of_one_text(stretches: Iterable[str]) -> Iterator[_Block]:
    rest = ""
    for stretch in stretches:
        text, start = rest + stretch, 0
        while len(text) - start > BLOCK:
            yield _Block(text[start : start + BLOCK], is_last=False)
            start += BLOCK
        rest = text[start:]
    yield _Block(rest, is_last=True)


def blocks_of(documents: Iterable[Document], options: ReadOptions) -> Iterator[_Block]:
    for file, group in groupby(documents, options.whole_file_of):
        if file is not None:
            yield from _blocks_of_one_text(document.text for document in group)
            continue
        for document in group:
            for text, record, *_ in document.singly():
                yield from _blocks_of_one_text([text if record is None else well_formed(text)])


def batches_of(blocks: Iterable[_Block]) -> Iterator[list[_Block]]:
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


def parts_in(cutter: Cutter, blocks: list[_Block]) -> list[Part]:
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
        for blocks in batches_of(blocks_of(documents, options)):
            if sample is not None:
                sample.add(block.text for block in blocks)
            yield _Share([parts_in(cutter, blocks) for cutter in cutters], [total.difference for total in totals])

    for tallies in in_order_without_threads(partial(_tally_share, tokenizers), shares(), workers):
        for total, tally in zip(totals, tallies, strict=True):
            total.add(tally)
    return totals
