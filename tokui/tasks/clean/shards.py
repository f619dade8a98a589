"""Clean share by share. Each leaves its part of every output in the journal, and the parts are joined in order.

Clean a corpus in shares. Workers examine theirs, the caller decides in order, and workers read what stays.

Only findings and decisions pass through the caller. `options` are those that the shares were cut with.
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
from tokui.corpus.filter.pipeline import Decider, batches, examined, mark, no_removals, numbered
from tokui.corpus.filter.verdict import Verdict, add_share, enter_for_share
from tokui.corpus.options import Filters, ReadOptions
from tokui.corpus.report import Report
from tokui.corpus.selection import Selection
from tokui.corpus.shards import InputShare, read_share, total_report
from tokui.corpus.sources.compression import COMPRESSIONS
from tokui.executor.checkpoint import Journal
from tokui.tasks.clean.outputs import Cleaned, opened, write_verdicts

COPIED = 1 << 20  # Bytes at a time.
_OUTPUT = "output-"


class Sifted(NamedTuple):
    """A share, and which of its documents go."""

    share: InputShare
    first: int
    """The number of its first document in the corpus."""
    drops: Drops


def _examine_share(examiner: Examiner, options: ReadOptions, share: InputShare, folder: Path) -> None:
    documents = zip(repeat(share.source), read_share(share, options, Report()))
    with keeping_findings(folder) as keep:
        for _, groups in batches(numbered(documents), options.field):
            keep(examiner(groups))


def _findings_folder(examiner: Examiner, options: ReadOptions, journal: Journal, job: tuple[int, InputShare]) -> Path:
    name = f"findings-{job[0]}"
    journal.once(name, partial(_examine_share, examiner, options, job[1]))
    return journal.folder_of(name)


def _sift(shares: list[InputShare], options: ReadOptions, journal: Journal, workers: Workers) -> Iterator[Sifted]:
    """One for each share, as soon as it is decided, so that the next step can go on beside this one."""
    decider = Decider(options.filters)
    examine = partial(_findings_folder, examiner_for(options.filters), options, journal)
    for share, folder in zip(shares, in_order(examine, enumerate(shares), workers), strict=True):
        before = decider.documents
        drops: Drops = {}
        for findings in kept_findings(folder):
            start = decider.documents - before
            drops |= {start + place: drop for place, drop in decider.drops(findings).items()}
        yield Sifted(share, before + 1, drops)


def _accounted(verdicts: Iterable[Verdict], filters: Filters, report: Report) -> Iterator[Verdict]:
    """`report` is the share's own. Add its `removed` to the others with `add_share`."""
    report.removed = no_removals(filters)
    for verdict in verdicts:
        enter_for_share(report.removed, verdict)
        yield verdict


def _marked(sifted: Sifted, options: ReadOptions, report: Report) -> Iterator[Verdict]:
    share, first, drops = sifted
    for verdict in numbered(zip(repeat(share.source), read_share(share, options, report)), first):
        verdict.dropped_by, verdict.reason = drops.get(verdict.number - first, (None, None))
        yield verdict


def _verdicts_of(sifted: Sifted, options: ReadOptions, report: Report) -> Iterator[Verdict]:
    """Read the share again, on a worker."""
    return _accounted(_marked(sifted, options, report), options.filters, report)


class Job(NamedTuple):
    options: ReadOptions
    sources: tuple[str, ...]
    journal: Journal
    outputs: list[str]
    """Their names."""

    def parts_in(self, folder: Path) -> list[Path]:
        """Those of a compressed output are compressed too, in the quickest way, to need about as little room."""
        suffixes = (".zst" if Path(name).suffix.lower() in COMPRESSIONS else "" for name in self.outputs)
        return [folder / f"{place}.jsonl{suffix}" for place, suffix in enumerate(suffixes)]

    def parts_of(self, number: int) -> list[Path]:
        return self.parts_in(self.journal.folder_of(_name_of(number)))


def _name_of(number: int) -> str:
    return f"parts-{number}"


def _write_parts(job: Job, verdicts: Iterable[Verdict], report: Report, folder: Path) -> Any:
    documents, kept = write_verdicts(verdicts, job.parts_in(folder), job.sources, job.options)
    return documents, kept, report.stored()


def _append(part: Path, output: IO[bytes]) -> None:
    with opened(part, "rb") as file:
        shutil.copyfileobj(file, output, COPIED)


def _total(selection: Selection, shares: list[InputShare], results: list[Any]) -> Cleaned:
    documents, kept, stored = zip(*results, strict=True)
    reports = list(map(Report.restored, stored))
    total = total_report(selection, zip(shares, reports, strict=True))
    total.removed = {}
    for report in reports:
        add_share(total.removed, report.removed)
    return Cleaned(sum(documents), sum(kept), total)


class _Progress:
    def __init__(self, shares: list[InputShare], monitor: Monitor) -> None:
        self._monitor, self._done, self._total = monitor, 0, sum(share.size for share in shares)
        self.advance(0)

    def advance(self, size: int) -> None:
        self._done += size
        self._monitor.report(Stage.CLEANING, self._done, self._total)


class _OneMachine:
    """A share is read only once, and threads examine it, so that a file that cannot be cut uses every core too."""

    def __init__(self, job: Job, progress: _Progress, workers: Workers) -> None:
        self._job, self._progress, self._workers = job, progress, workers
        self._examiner, self._decider = examiner_for(job.options.filters), Decider(job.options.filters)

    def _verdicts(self, share: InputShare, report: Report, folder: Path) -> Iterator[Verdict]:
        documents = read_share(share, self._job.options, report, self._progress.advance)
        undecided = numbered(zip(repeat(share.source), documents), self._decider.documents + 1)
        with keeping_findings(folder) as keep:
            for verdicts, findings in examined(self._examiner, undecided, self._job.options.field, self._workers):
                keep(findings)
                mark(verdicts, self._decider.drops(findings))
                yield from verdicts

    def _clean(self, share: InputShare, folder: Path) -> Any:
        report = Report()
        verdicts = _accounted(self._verdicts(share, report, folder), self._job.options.filters, report)
        return _write_parts(self._job, verdicts, report, folder)

    def result_of(self, number: int, share: InputShare) -> Any:
        journal, name = self._job.journal, _name_of(number)
        if journal.has(name):
            for findings in kept_findings(journal.folder_of(name)):
                self._decider.drops(findings)  # Later documents may be copies of these.
            self._progress.advance(share.size)
        return journal.once(name, partial(self._clean, share))


def clean_here(
    job: Job, selection: Selection, shares: list[InputShare], places: list[Path], monitor: Monitor, workers: Workers
) -> Cleaned:
    machine = _OneMachine(job, _Progress(shares, monitor), workers)
    results = []

    def parts() -> Iterator[tuple[Path, IO[bytes]]]:
        for number, share in enumerate(shares):
            results.append(machine.result_of(number, share))
            yield from zip(job.parts_of(number), files, strict=True)

    with ExitStack() as stack:
        files = [stack.enter_context(opened(place, "wb")) for place in places]
        joiner = Workers(1, stack.enter_context(ThreadPoolExecutor(1)))  # It compresses beside the cleaning.
        for _ in in_order(lambda pair: _append(*pair), parts(), joiner):
            monitor.check()
    return _total(selection, shares, results)


def _write_sifted(job: Job, task: tuple[int, Sifted]) -> Any:
    (number, sifted), report = task, Report()
    verdicts = _verdicts_of(sifted, job.options, report)
    return job.journal.once(_name_of(number), partial(_write_parts, job, verdicts, report))


def _joined(job: Job, shares: int, place: int) -> Path:
    def join(folder: Path) -> None:
        with opened(folder / job.outputs[place], "wb") as output:
            for number in range(shares):
                _append(job.parts_of(number)[place], output)

    name = f"{_OUTPUT}{os.urandom(8).hex()}"  # The caller may remember that an earlier run's name is gone.
    job.journal.once(name, join)
    return job.journal.folder_of(name) / job.outputs[place]


def clean_on_workers(
    job: Job, selection: Selection, shares: list[InputShare], places: list[Path], monitor: Monitor, workers: Workers
) -> Cleaned:
    progress, results = _Progress(shares, monitor), []
    sifted = _sift(shares, job.options, job.journal, workers)
    for share, result in zip(shares, in_order(partial(_write_sifted, job), enumerate(sifted), workers), strict=True):
        results.append(result)
        progress.advance(share.size)
    done = _total(selection, shares, results)
    monitor.report(Stage.ARRANGING)
    for name in job.journal.finished():
        if name.startswith(_OUTPUT):  # An earlier run's would only take room.
            job.journal.forget(name)
    joined = in_order(partial(_joined, job, len(shares)), range(len(places)), workers)
    for whole, aside in zip(joined, places, strict=True):
        shutil.move(whole, aside)
    return done
