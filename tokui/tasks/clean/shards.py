"""Clean shard by shard. Each leaves its part of every output in the checkpoint, and the parts are joined in order.

Clean a corpus in shards. Workers examine theirs, the caller decides in order, and workers read what stays.

Only findings and decisions pass through the caller. `options` are those that the shards were cut with.
"""

import os
import shutil
from collections.abc import Iterable, Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack
from functools import partial
from itertools import repeat
from pathlib import Path
from typing import IO, Any, NamedTuple

from tokui.core.parallel import Workers, in_order
from tokui.core.progress import Monitor, Stage
from tokui.corpus.filter.findings import Drops, Examiner, examiner_for, keeping_findings, kept_findings
from tokui.corpus.filter.pipeline import Deduplicator, batches, examined, mark, no_removals, numbered
from tokui.corpus.filter.verdict import Verdict, add_shard, enter_for_shard
from tokui.corpus.options import Filters, ReadOptions
from tokui.corpus.report import Report
from tokui.corpus.selection import Selection
from tokui.corpus.shards import InputShard, read_shard, total_report
from tokui.corpus.sources.compression import COMPRESSIONS
from tokui.executor.checkpoint import Checkpoint
from tokui.tasks.clean.outputs import Cleaned, opened, write_verdicts

COPIED = 1 << 20  # Bytes at a time.
_OUTPUT = "output-"


class Sifted(NamedTuple):
    """A shard, and which of its documents go."""

    shard: InputShard
    first: int
    """The number of its first document in the corpus."""
    drops: Drops


def _examine_shard(examiner: Examiner, options: ReadOptions, shard: InputShard, folder: Path) -> None:
    documents = zip(repeat(shard.source), read_shard(shard, options, Report()))
    with keeping_findings(folder) as keep:
        for _, groups in batches(numbered(documents), options.field):
            keep(examiner(groups))


def _findings_folder(
    examiner: Examiner, options: ReadOptions, checkpoint: Checkpoint, job: tuple[int, InputShard]
) -> Path:
    name = f"findings-{job[0]}"
    checkpoint.once(name, partial(_examine_shard, examiner, options, job[1]))
    return checkpoint.folder_of(name)


def _sift(shards: list[InputShard], options: ReadOptions, checkpoint: Checkpoint, workers: Workers) -> Iterator[Sifted]:
    """One for each shard, as soon as it is decided, so that the next step can go on beside this one."""
    decider = Deduplicator(options.filters)
    examine = partial(_findings_folder, examiner_for(options.filters), options, checkpoint)
    for shard, folder in zip(shards, in_order(examine, enumerate(shards), workers), strict=True):
        before = decider.documents
        drops: Drops = {}
        for findings in kept_findings(folder):
            start = decider.documents - before
            drops |= {start + place: drop for place, drop in decider.drops(findings).items()}
        yield Sifted(shard, before + 1, drops)


def _accounted(verdicts: Iterable[Verdict], filters: Filters, report: Report) -> Iterator[Verdict]:
    """`report` is the shard's own. Add its `removed` to the others with `add_shard`."""
    report.removed = no_removals(filters)
    for verdict in verdicts:
        enter_for_shard(report.removed, verdict)
        yield verdict


def _marked(sifted: Sifted, options: ReadOptions, report: Report) -> Iterator[Verdict]:
    shard, first, drops = sifted
    for verdict in numbered(zip(repeat(shard.source), read_shard(shard, options, report)), first):
        verdict.dropped_by, verdict.reason = drops.get(verdict.number - first, (None, None))
        yield verdict


def _verdicts_of(sifted: Sifted, options: ReadOptions, report: Report) -> Iterator[Verdict]:
    """Read the shard again, on a worker."""
    return _accounted(_marked(sifted, options, report), options.filters, report)


class Job(NamedTuple):
    options: ReadOptions
    sources: tuple[str, ...]
    checkpoint: Checkpoint
    outputs: list[str]
    """Their names."""

    def parts_in(self, folder: Path) -> list[Path]:
        """Those of a compressed output are compressed too, in the quickest way, to need about as little room."""
        suffixes = (".zst" if Path(name).suffix.lower() in COMPRESSIONS else "" for name in self.outputs)
        return [folder / f"{place}.jsonl{suffix}" for place, suffix in enumerate(suffixes)]

    def parts_of(self, number: int) -> list[Path]:
        return self.parts_in(self.checkpoint.folder_of(_name_of(number)))


def _name_of(number: int) -> str:
    return f"parts-{number}"


def _write_parts(job: Job, verdicts: Iterable[Verdict], report: Report, folder: Path) -> Any:
    documents, kept = write_verdicts(verdicts, job.parts_in(folder), job.sources, job.options)
    return documents, kept, report.stored()


def _append(part: Path, output: IO[bytes]) -> None:
    with opened(part, "rb") as file:
        shutil.copyfileobj(file, output, COPIED)


def _total(selection: Selection, shards: list[InputShard], results: list[Any]) -> Cleaned:
    documents, kept, stored = zip(*results, strict=True)
    reports = list(map(Report.restored, stored))
    total = total_report(selection, zip(shards, reports, strict=True))
    total.removed = {}
    for report in reports:
        add_shard(total.removed, report.removed)
    return Cleaned(sum(documents), sum(kept), total)


class _Progress:
    def __init__(self, shards: list[InputShard], monitor: Monitor) -> None:
        self._monitor, self._done, self._total = monitor, 0, sum(shard.size for shard in shards)
        self.advance(0)

    def advance(self, size: int) -> None:
        self._done += size
        self._monitor.report(Stage.CLEANING, self._done, self._total)


class _OneMachine:
    """A shard is read only once, and threads examine it, so that a file that cannot be cut uses every core too."""

    def __init__(self, job: Job, progress: _Progress, workers: Workers) -> None:
        self._job, self._progress, self._workers = job, progress, workers
        self._examiner, self._decider = examiner_for(job.options.filters), Deduplicator(job.options.filters)

    def _verdicts(self, shard: InputShard, report: Report, folder: Path) -> Iterator[Verdict]:
        documents = read_shard(shard, self._job.options, report, self._progress.advance)
        undecided = numbered(zip(repeat(shard.source), documents), self._decider.documents + 1)
        with keeping_findings(folder) as keep:
            for verdicts, findings in examined(self._examiner, undecided, self._job.options.field, self._workers):
                keep(findings)
                mark(verdicts, self._decider.drops(findings))
                yield from verdicts

    def _clean(self, shard: InputShard, folder: Path) -> Any:
        report = Report()
        verdicts = _accounted(self._verdicts(shard, report, folder), self._job.options.filters, report)
        return _write_parts(self._job, verdicts, report, folder)

    def result_of(self, number: int, shard: InputShard) -> Any:
        checkpoint, name = self._job.checkpoint, _name_of(number)
        if checkpoint.has(name):
            for findings in kept_findings(checkpoint.folder_of(name)):
                self._decider.drops(findings)  # Later documents may be copies of these.
            self._progress.advance(shard.size)
        return checkpoint.once(name, partial(self._clean, shard))


def clean_here(
    job: Job, selection: Selection, shards: list[InputShard], places: list[Path], monitor: Monitor, workers: Workers
) -> Cleaned:
    machine = _OneMachine(job, _Progress(shards, monitor), workers)
    results = []

    def parts() -> Iterator[tuple[Path, IO[bytes]]]:
        for number, shard in enumerate(shards):
            results.append(machine.result_of(number, shard))
            yield from zip(job.parts_of(number), files, strict=True)

    with ExitStack() as stack:
        files = [stack.enter_context(opened(place, "wb")) for place in places]
        joiner = Workers(1, stack.enter_context(ThreadPoolExecutor(1)))  # It compresses beside the cleaning.
        for _ in in_order(lambda pair: _append(*pair), parts(), joiner):
            monitor.check()
    return _total(selection, shards, results)


def _write_sifted(job: Job, task: tuple[int, Sifted]) -> Any:
    (number, sifted), report = task, Report()
    verdicts = _verdicts_of(sifted, job.options, report)
    return job.checkpoint.once(_name_of(number), partial(_write_parts, job, verdicts, report))


def _joined(job: Job, shards: int, place: int) -> Path:
    def join(folder: Path) -> None:
        with opened(folder / job.outputs[place], "wb") as output:
            for number in range(shards):
                _append(job.parts_of(number)[place], output)

    name = f"{_OUTPUT}{os.urandom(8).hex()}"  # The caller may remember that an earlier run's name is gone.
    job.checkpoint.once(name, join)
    return job.checkpoint.folder_of(name) / job.outputs[place]


def clean_on_workers(
    job: Job, selection: Selection, shards: list[InputShard], places: list[Path], monitor: Monitor, workers: Workers
) -> Cleaned:
    progress, results = _Progress(shards, monitor), []
    sifted = _sift(shards, job.options, job.checkpoint, workers)
    for shard, result in zip(shards, in_order(partial(_write_sifted, job), enumerate(sifted), workers), strict=True):
        results.append(result)
        progress.advance(shard.size)
    done = _total(selection, shards, results)
    monitor.report(Stage.ARRANGING)
    for name in job.checkpoint.finished():
        if name.startswith(_OUTPUT):  # An earlier run's would only take room.
            job.checkpoint.forget(name)
    joined = in_order(partial(_joined, job, len(shards)), range(len(places)), workers)
    for whole, aside in zip(joined, places, strict=True):
        shutil.move(whole, aside)
    return done
