"""Count the tokens of each file, shard by shard.

Count the tokens of documents as a model would see them, in one pass and in bounded memory.
"""

from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack, suppress
from functools import partial
from itertools import groupby
from operator import itemgetter
from typing import Any, NamedTuple

from tokui.analysis.metrics import EXCERPT, TextSample, TokenTally, tally_of
from tokui.core.errors import TokuiError
from tokui.core.parallel import MAX_THREADS, THREADS, Workers, cores, in_order
from tokui.core.paths import cache_folder
from tokui.core.progress import Monitor, Stage
from tokui.core.text import well_formed
from tokui.corpus.documents import Document, Sourced
from tokui.corpus.options import ReadOptions
from tokui.corpus.readers.file import Advance, of_its_split, stream_files
from tokui.corpus.readers.spans import opening_of, read_span
from tokui.corpus.report import Report
from tokui.corpus.selection import Selection
from tokui.corpus.shards import InputShard, shards_of
from tokui.corpus.stream import EachFile
from tokui.executor.checkpoint import Checkpoint, checkpoint_in
from tokui.tasks.spreading import is_worth_resuming, job_key, needs_one_stream
from tokui.tokenizer.chunks import OPENING, Cutter, Part, common_cut, encode_parts
from tokui.tokenizer.tokenizer import Tokenizer

BATCH = 1 << 18
BLOCK = 10 * EXCERPT  # So a sample has the same excerpts as if it had seen the text whole.


class _Block(NamedTuple):
    text: str
    is_last: bool
    """Of the text that it is from."""


class _Shard(NamedTuple):
    """Each list has an entry for each tokenizer."""

    parts: list[list[Part]]
    differences: list[dict[str, str] | None]
    """One that earlier shards have shown."""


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


def _tally_shard(tokenizers: Sequence[Tokenizer], shard: _Shard) -> list[TokenTally]:
    return list(map(tally_of, tokenizers, shard.parts, shard.differences))


def tally_documents(
    tokenizers: Sequence[Tokenizer],
    documents: Iterable[Document],
    options: ReadOptions,
    workers: Workers = THREADS,
    sample: TextSample | None = None,
) -> list[TokenTally]:
    """A tally for each tokenizer. `options` are those that the documents were read with, and `sample` sees the text."""
    totals = [tally_of(tokenizer, []) for tokenizer in tokenizers]
    cutters = list(map(Cutter, tokenizers))

    def shards() -> Iterator[_Shard]:
        for blocks in batches_of(blocks_of(documents, options)):
            if sample is not None:
                sample.add(block.text for block in blocks)
            yield _Shard([parts_in(cutter, blocks) for cutter in cutters], [total.difference for total in totals])

    for tallies in map(partial(_tally_shard, tokenizers), shards()):
        for total, tally in zip(totals, tallies, strict=True):
            total.add(tally)
    return totals


class FileCount(NamedTuple):
    name: str
    tokens: list[int]
    """For each tokenizer."""


class _Stretch(NamedTuple):
    """Of one file. Several are encoded together, since files may be small."""

    file: int
    parts: list[list[Part]]
    """For each tokenizer."""


class _Task(NamedTuple):
    first_file: int
    shards: list[InputShard]
    """One, unless plain text cannot be cut between them."""
    sequel: str
    """How plain text goes on, up to a place that no token crosses."""


class _Counted(NamedTuple):
    """In what JSON can store."""

    files: list[tuple[int, str, list[int]]]
    """Each one's number, name and tokens."""
    reports: list[dict[str, Any]]


def _stretches(
    tokenizers: Sequence[Tokenizer], documents: Iterable[Sourced], options: ReadOptions
) -> Iterator[list[_Stretch]]:
    cutters = list(map(Cutter, tokenizers))
    shard: list[_Stretch] = []
    size = 0
    for file, group in groupby(documents, itemgetter(0)):
        for blocks in batches_of(blocks_of(map(itemgetter(1), group), options)):
            shard.append(_Stretch(file, [parts_in(cutter, blocks) for cutter in cutters]))
            size += sum(len(block.text) for block in blocks)
            if size > BATCH:
                yield shard
                shard, size = [], 0
    if shard:
        yield shard


def _count_stretches(tokenizers: Sequence[Tokenizer], shard: list[_Stretch]) -> Counter[tuple[int, int]]:
    """By file and tokenizer."""
    counts: Counter[tuple[int, int]] = Counter()
    for file, parts in shard:
        for column, tokenizer in enumerate(tokenizers):
            counts[file, column] += sum(map(len, encode_parts(tokenizer, parts[column])))
    return counts


def _documents(
    task: _Task, options: ReadOptions, reports: list[Report], names: dict[int, str], advance: Advance
) -> Iterator[Sourced]:
    """Each after its file's number. `names` gets every file but those that are skipped."""
    for shard, report in zip(task.shards, reports, strict=True):
        for number, file in enumerate(shard.files, task.first_file):
            has_text, skipped, span = False, report.skipped_files, shard.span
            for document in (
                of_its_split(file, read_span(file, span, options, report), report)
                if span
                else stream_files([file], options, report, advance)
            ):
                has_text = True
                yield number, document
            if has_text or report.skipped_files == skipped:
                names[number] = file.name
    if task.sequel:
        yield task.first_file, Document(task.sequel, file=task.shards[0].files[0].name)


def _count_task(
    tokenizers: Sequence[Tokenizer],
    options: ReadOptions,
    task: _Task,
    threads: Workers | None = None,
    advance: Advance = lambda _: None,
) -> _Counted:
    """The sequel shows where the last tokens end. Its own tokens belong to the next task."""
    reports = [Report() for _ in task.shards]
    names: dict[int, str] = {}
    stretches = _stretches(tokenizers, _documents(task, options, reports, names, advance), options)
    work = partial(_count_stretches, tokenizers)
    totals: Counter[tuple[int, int]] = Counter()
    for counts in in_order(work, stretches, threads) if threads else map(work, stretches):
        totals.update(counts)
    for column, tokenizer in enumerate(tokenizers if task.sequel else ()):
        totals[task.first_file, column] -= len(tokenizer.encode(task.sequel))
    files = [(file, name, [totals[file, column] for column in range(len(tokenizers))]) for file, name in names.items()]
    return _Counted(files, [report.stored() for report in reports])


def _sequel(tokenizers: Sequence[Tokenizer], shard: InputShard, options: ReadOptions) -> str | None:
    """What the task before needs of this shard. None where that task must take all of it."""
    if not (shard.span and shard.goes_on and shard.span.kind == "text" and options.document is None):
        return ""
    opening = opening_of(shard.files[0], shard.span, OPENING)
    place = common_cut(tokenizers, opening)
    return None if place is None else opening[:place]


def _tasks(tokenizers: Sequence[Tokenizer], shards: list[InputShard], options: ReadOptions) -> Iterator[_Task]:
    own, first_file = shards[:1], 0
    for shard in shards[1:]:
        if (sequel := _sequel(tokenizers, shard, options)) is not None:
            yield _Task(first_file, own, sequel)
            own, first_file = [], first_file + (0 if shard.goes_on else len(own[0].files))
        own.append(shard)
    yield _Task(first_file, own, "")


def _checkpoint(
    stack: ExitStack, tokenizers: Sequence[Tokenizer], selection: Selection, shards: list[InputShard]
) -> Checkpoint | None:
    """There is no output for it to lie beside. Without a cache folder, or beside an equal job, the count goes on."""
    if is_worth_resuming(shards):
        key = job_key(selection, shards), [tokenizer.digest() for tokenizer in tokenizers]
        name = repr([selection.directory, selection.sources])
        with suppress(OSError, TokuiError):
            return stack.enter_context(checkpoint_in(cache_folder(), name, key))
    return None


def _counted(
    tokenizers: Sequence[Tokenizer], selection: Selection, monitor: Monitor, workers: Workers, stack: ExitStack
) -> Iterator[_Counted]:
    shards = shards_of(selection, monitor)
    checkpoint = _checkpoint(stack, tokenizers, selection, shards)
    finished = set(checkpoint.finished() if checkpoint else ())
    tasks = {str(number): task for number, task in enumerate(_tasks(tokenizers, shards, selection.options))}
    left = (task for name, task in tasks.items() if name not in finished)
    done = reached = 0
    total = (
        None if any(file.size is None for shard in shards for file in shard.files) else sum(own.size for own in shards)
    )

    def advance(size: int) -> None:
        nonlocal done
        done += size
        monitor.report(Stage.MEASURING, done, total)

    work = partial(_count_task, tokenizers, selection.options)
    if workers.executor:
        results = in_order(work, left, workers)
    else:  # This thread parses and the others encode, so that a file that cannot be cut uses every core too.
        number = workers.number or min(cores(), MAX_THREADS)
        threads = Workers(number, stack.enter_context(ThreadPoolExecutor(number)))
        results = (work(task, threads, advance) for task in left)
    for name, task in tasks.items():
        yield _Counted(*checkpoint.once(name, lambda _: next(results))) if checkpoint else next(results)
        reached += sum(shard.size for shard in task.shards)
        advance(reached - done)


def _count_stream(
    tokenizers: Sequence[Tokenizer], selection: Selection, monitor: Monitor, workers: Workers
) -> tuple[list[FileCount], Report]:
    report = Report()
    files = EachFile(selection, report, monitor, Stage.MEASURING)
    shards = _stretches(tokenizers, files.documents(workers), selection.options)
    totals: Counter[tuple[int, int]] = Counter()
    for counts in in_order(partial(_count_stretches, tokenizers), shards, workers):
        totals.update(counts)
    columns = range(len(tokenizers))
    return [FileCount(name, [totals[file, column] for column in columns]) for file, name in files.names.items()], report


def count_files(
    tokenizers: Sequence[Tokenizer], selection: Selection, monitor: Monitor, workers: Workers = THREADS
) -> tuple[list[FileCount], Report]:
    """The tokens that `tally_documents` would find, with none of its other work."""
    if needs_one_stream(selection):
        return _count_stream(tokenizers, selection, monitor, workers)
    counts: dict[int, FileCount] = {}
    report = Report()
    with ExitStack() as stack:
        for files, reports in _counted(tokenizers, selection, monitor, workers, stack):
            for stored in reports:
                report.add(Report.restored(stored))
            for number, name, tokens in files:
                before = counts[number].tokens if number in counts else [0] * len(tokens)
                counts[number] = FileCount(name, [one + other for one, other in zip(before, tokens, strict=True)])
    return list(counts.values()), report
