"""`tokui count`: count the tokens of each file as a model would see them, in one pass and in bounded memory."""

from collections import Counter, deque
from collections.abc import Iterable, Iterator, Sequence
from functools import partial
from itertools import chain, groupby, islice
from operator import itemgetter
from typing import Any, NamedTuple

from tokui.analysis.text_sample import EXCERPT, TextSample
from tokui.core.parallel import THREADS, Workers, in_order
from tokui.core.progress import Monitor, Stage
from tokui.core.text import well_formed
from tokui.corpus.documents import Document, Sourced
from tokui.corpus.options import ReadOptions
from tokui.corpus.readers.file import Advance, of_its_split, stream_files
from tokui.corpus.readers.spans import opening_of, read_span
from tokui.corpus.report import Report
from tokui.corpus.selection import STANDARD_INPUT, Selection
from tokui.corpus.shards import InputShard, as_one, needs_one_stream, shards_of, total_size
from tokui.corpus.sources.files import files_of
from tokui.corpus.stream import cleaned, for_filters, meter_for, read_corpus
from tokui.executor.run import Shard, Workspace, can_resume, input_key, open_job
from tokui.tokenizer.chunks import OPENING, Chunk, Chunker, common_cut, encode_chunks
from tokui.tokenizer.tokenizer import Tokenizer

BATCH = 1 << 17  # Characters. At the end of each shard, all cores wait for its last batch.
HEAD_START = 512  # At most this many batches wait for an encoder.
BLOCK = 10 * EXCERPT  # With this size, a sample has the same excerpts as if it had seen the text whole.


class _Block(NamedTuple):
    """A long text is taken a block at a time."""

    text: str
    is_last: bool
    """This block ends its text."""


def _blocks_of_one_text(stretches: Iterable[str]) -> Iterator[_Block]:
    rest = ""
    for stretch in stretches:
        text, start = rest + stretch, 0
        while len(text) - start > BLOCK:
            yield _Block(text[start : start + BLOCK], is_last=False)
            start += BLOCK
        rest = text[start:]
    yield _Block(rest, is_last=True)


def _blocks_of(documents: Iterable[Document], options: ReadOptions) -> Iterator[_Block]:
    for file, group in groupby(documents, options.whole_file_of):
        if file is not None:
            yield from _blocks_of_one_text(document.text for document in group)
            continue
        for document in group:
            for one in document.singly() if document.by_line else (document,):
                text = one.text if one.record is None else well_formed(one.text)
                yield from _blocks_of_one_text([text]) if len(text) > BLOCK else [_Block(text, True)]


def _batches_of(blocks: Iterable[_Block]) -> Iterator[list[_Block]]:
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


def _parts_in(chunker: Chunker, blocks: list[_Block]) -> list[Chunk]:
    return [part for text, is_last in blocks for part in (chunker.end(text) if is_last else chunker.add(text))]


class FileCount(NamedTuple):
    name: str
    tokens: list[int]
    """There is a count for each tokenizer."""


class FileText(NamedTuple):
    """This is some of one file's text. Several are encoded together, since files may be small."""

    file: int
    parts: list[list[Chunk]]
    """Each tokenizer has a list, since each allows cuts in other places."""


class _ShardGroup(NamedTuple):
    """A group is one input shard, or several where a cut between them would change the tokens of plain text."""

    first_file: int
    shards: list[InputShard]
    sequel: str
    """This is how plain text goes on in the next group, up to a place that no token crosses."""


def file_texts(
    tokenizers: Sequence[Tokenizer],
    documents: Iterable[Sourced],
    options: ReadOptions,
    sample: TextSample | None = None,
) -> Iterator[list[FileText]]:
    """Each document comes after its file's number. `sample` is shown their text."""
    chunkers = list(map(Chunker, tokenizers))
    batch: list[FileText] = []
    size = 0
    for file, group in groupby(documents, itemgetter(0)):
        for blocks in _batches_of(_blocks_of(map(itemgetter(1), group), options)):
            if sample:
                sample.add(block.text for block in blocks)
            batch.append(FileText(file, [_parts_in(chunker, blocks) for chunker in chunkers]))
            size += sum(len(block.text) for block in blocks)
            if size > BATCH:
                yield batch
                batch, size = [], 0
    if batch:
        yield batch


def _count_texts(tokenizers: Sequence[Tokenizer], batch: list[FileText]) -> Counter[tuple[int, int]]:
    """Count the tokens by file and by tokenizer."""
    counts: Counter[tuple[int, int]] = Counter()
    for column, tokenizer in enumerate(tokenizers):
        lengths = map(len, encode_chunks(tokenizer, [part for text in batch for part in text.parts[column]]))
        for file, parts in batch:
            counts[file, column] += sum(islice(lengths, len(parts[column])))
    return counts


def _counts_by_file(
    tokenizers: Sequence[Tokenizer], counted: Iterable[Counter[tuple[int, int]]], names: dict[int, str]
) -> dict[int, FileCount]:
    """Add the counts up. `names` is complete only once they are all taken."""
    totals: Counter[tuple[int, int]] = Counter()
    for counts in counted:
        totals.update(counts)
    columns = range(len(tokenizers))
    return {file: FileCount(name, [totals[file, column] for column in columns]) for file, name in names.items()}


def _numbered(
    documents: Iterable[Document], number: int, name: str, report: Report, names: dict[int, str]
) -> Iterator[Sourced]:
    """Put a file's number before each of its documents. The file is entered in `names` unless it was skipped."""
    has_text, skipped = False, report.skipped_files
    for document in documents:
        has_text = True
        yield number, document
    if has_text or report.skipped_files == skipped:
        names[number] = name


def _group_documents(
    group: _ShardGroup, options: ReadOptions, reports: list[Report], names: dict[int, str], advance: Advance
) -> Iterator[Sourced]:
    for shard, report in zip(group.shards, reports, strict=True):
        for number, file in enumerate(shard.files, group.first_file):
            if shard.span:
                documents = of_its_split(file, read_span(file, shard.span, options, report), report)
            else:
                documents = stream_files([file], options, report, advance)
            yield from _numbered(documents, number, file.name, report, names)
    if group.sequel:
        yield group.first_file, Document(group.sequel, file=group.shards[0].files[0].name)


def _with_head_start(tokenizers: Sequence[Tokenizer], batches: Iterator[list[FileText]]) -> Iterator[list[FileText]]:
    """Read on while an encoder is being built, which takes a second for a large vocabulary."""
    held: deque[list[FileText]] = deque()
    for batch in islice(batches, HEAD_START):
        held.append(batch)
        if not any(tokenizer.is_building for tokenizer in tokenizers):
            break
    while held:
        joined = 1 + len(held) // 32  # Larger batches are quicker, while enough are left for every core.
        yield [text for _ in range(joined) for text in held.popleft()]
    yield from batches


def _count_group(
    tokenizers: Sequence[Tokenizer], options: ReadOptions, group: _ShardGroup, workspace: Workspace
) -> Any:
    """Return each file's number, name and tokens, and each input shard's report.

    The sequel is encoded too, since it shows where the last tokens end. Its own tokens belong to the next group.
    """
    reports = [Report() for _ in group.shards]
    names: dict[int, str] = {}
    texts = file_texts(tokenizers, _group_documents(group, options, reports, names, workspace.advance), options)
    texts = _with_head_start(tokenizers, texts)
    counted: Iterable[Counter[tuple[int, int]]] = workspace.map(partial(_count_texts, tokenizers), texts)
    if group.sequel:
        surplus = {(group.first_file, column): -len(one.encode(group.sequel)) for column, one in enumerate(tokenizers)}
        counted = chain(counted, [Counter(surplus)])
    files = [(number, *count) for number, count in _counts_by_file(tokenizers, counted, names).items()]
    return files, [report.stored() for report in reports]


def _sequel(tokenizers: Sequence[Tokenizer], shard: InputShard, options: ReadOptions) -> str | None:
    """Return the start of this shard that the group before needs to see, or None if it must take the whole shard."""
    if not (shard.span and shard.goes_on and shard.span.kind == "text" and options.document is None):
        return ""
    opening = opening_of(shard.files[0], shard.span, options, OPENING)
    place = common_cut(tokenizers, opening)
    return None if place is None else opening[:place]


def _groups(tokenizers: Sequence[Tokenizer], shards: list[InputShard], options: ReadOptions) -> Iterator[_ShardGroup]:
    own, first_file = shards[:1], 0
    for shard in shards[1:]:
        if (sequel := _sequel(tokenizers, shard, options)) is not None:
            yield _ShardGroup(first_file, own, sequel)
            own, first_file = [], first_file + (0 if shard.goes_on else len(own[0].files))
        own.append(shard)
    yield _ShardGroup(first_file, own, "")


def _count_in_shards(
    tokenizers: Sequence[Tokenizer], selection: Selection, report: Report, monitor: Monitor, workers: Workers
) -> dict[int, FileCount]:
    inputs = shards_of(selection, monitor)
    if workers.executor is None:
        for tokenizer in tokenizers:
            tokenizer.expect(total_size(inputs) or 0)
        if not can_resume(inputs):  # Shards would only make the cores wait for each other.
            inputs = [as_one(inputs)]
    digests = [tokenizer.digest() for tokenizer in tokenizers] if can_resume(inputs) else []  # They are slow to make.
    key = input_key(selection, inputs), digests
    groups = enumerate(_groups(tokenizers, inputs, selection.options))
    shards = (Shard(str(number), group, sum(own.size for own in group.shards)) for number, group in groups)
    work = partial(_count_group, tokenizers, selection.options)
    counts: dict[int, FileCount] = {}
    with open_job(key, selection, inputs, monitor, workers) as job:
        for finished in job.run(work, shards, Stage.MEASURING, total_size(inputs)):
            files, reports = finished.result
            for stored in reports:
                report.add(Report.restored(stored))
            for number, name, tokens in files:
                before = counts[number].tokens if number in counts else [0] * len(tokens)
                counts[number] = FileCount(name, [one + other for one, other in zip(before, tokens, strict=True)])
    return counts


def _each_file(selection: Selection, report: Report, names: dict[int, str], monitor: Monitor) -> Iterator[Sourced]:
    options = selection.options
    files = [(source, file) for source in selection.sources for file in files_of(source, options, monitor)]
    meter = meter_for([file for _, file in files], monitor, Stage.MEASURING)
    for number, (source, file) in enumerate(files):
        name = source if source == STANDARD_INPUT else file.name
        yield from _numbered(stream_files([file], options, report, meter.advance), number, name, report, names)


def _count_in_one_stream(
    tokenizers: Sequence[Tokenizer], selection: Selection, report: Report, monitor: Monitor, workers: Workers
) -> dict[int, FileCount]:
    selection, options = selection.from_here(), selection.options
    names: dict[int, str] = {}
    if options.sample or options.mix:  # These are drawn from whole sources, which then stand in for the files.
        names.update(enumerate(selection.names))
        documents = read_corpus(selection, report, monitor, workers, Stage.MEASURING)
    elif options.filters:
        documents = cleaned(
            _each_file(for_filters(selection), report, names, monitor), selection.options, report, workers
        )
    else:
        documents = _each_file(selection, report, names, monitor)
    texts = file_texts(tokenizers, documents, options)
    counted = in_order(partial(_count_texts, tokenizers), texts, workers, in_shifts=True)
    return _counts_by_file(tokenizers, counted, names)


def count_files(
    tokenizers: Sequence[Tokenizer], selection: Selection, monitor: Monitor, workers: Workers = THREADS
) -> tuple[list[FileCount], Report]:
    count = _count_in_one_stream if needs_one_stream(selection) else _count_in_shards
    report = Report()
    return list(count(tokenizers, selection, report, monitor, workers).values()), report
