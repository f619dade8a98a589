"""Clean a corpus in shards. Each shard leaves its part of every output in the checkpoint, and the parts are joined.

On one machine a shard is read once, and threads examine it. On a cluster it is read twice: a worker examines it, the
caller decides in order which duplicates go, and a worker reads it again to write what stays. Only findings and
decisions pass through the caller.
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
from tokui.core.progress import Stage
from tokui.corpus.documents import Document
from tokui.corpus.filter.findings import Drops, Examiner, examiner_for, keeping_findings, kept_findings
from tokui.corpus.filter.pipeline import Deduplicator, batches, examined, mark, no_removals, numbered
from tokui.corpus.filter.verdict import Verdict, add_shard, enter_for_shard
from tokui.corpus.options import ReadOptions
from tokui.corpus.report import Report
from tokui.corpus.selection import Selection
from tokui.corpus.shards import InputShard, read_shard, total_report, total_size
from tokui.corpus.sources.compression import COMPRESSIONS
from tokui.executor.run import Finished, Job, Shard, Workspace
from tokui.tasks.clean.jsonl import opened, write_verdicts
from tokui.tasks.clean.outputs import Cleaned

_COPIED = 1 << 20  # Bytes at a time.
_OUTPUT = "output-"


class _Parts(NamedTuple):
    """Writes a shard's part of each output."""

    options: ReadOptions
    sources: tuple[str, ...]
    outputs: list[str]

    def paths_in(self, folder: Path) -> list[Path]:
        """The parts of a compressed output are compressed too, in the quickest way, to need about as little room."""
        suffixes = (".zst" if Path(name).suffix.lower() in COMPRESSIONS else "" for name in self.outputs)
        return [folder / f"{place}.jsonl{suffix}" for place, suffix in enumerate(suffixes)]

    def write(self, verdicts: Iterable[Verdict], report: Report, folder: Path) -> Any:
        """Return what `_total` adds up. `report` is the one that the shard's documents are being read with."""
        removed = report.removed = no_removals(self.options.filters)

        def entered() -> Iterator[Verdict]:
            for verdict in verdicts:
                enter_for_shard(removed, verdict)
                yield verdict

        documents, kept = write_verdicts(entered(), self.paths_in(folder), self.sources, self.options)
        return documents, kept, report.stored()


def _numbered_in(shard: InputShard, documents: Iterable[Document], first: int = 1) -> Iterator[Verdict]:
    return numbered(zip(repeat(shard.source), documents), first)


def _append(part: Path, output: IO[bytes]) -> None:
    with opened(part, "rb") as file:
        shutil.copyfileobj(file, output, _COPIED)


def _total(selection: Selection, shards: list[InputShard], results: list[Any]) -> Cleaned:
    documents, kept, stored = zip(*results, strict=True)
    reports = list(map(Report.restored, stored))
    total = total_report(selection, zip(shards, reports, strict=True))
    total.removed = {}
    for report in reports:
        add_shard(total.removed, report.removed)
    return Cleaned(sum(documents), sum(kept), total)


def _clean_here(job: Job, parts: _Parts, inputs: list[InputShard], places: list[Path]) -> list[Any]:
    options, results = parts.options, []
    examiner, deduplicator = examiner_for(options.filters), Deduplicator(options.filters)

    def verdicts_of(shard: InputShard, report: Report, workspace: Workspace) -> Iterator[Verdict]:
        documents = read_shard(shard, options, report, workspace.advance)
        undecided = _numbered_in(shard, documents, deduplicator.documents + 1)
        with keeping_findings(workspace.folder) as keep:
            for verdicts, findings in examined(examiner, undecided, options.field, job.workers):
                keep(findings)
                mark(verdicts, deduplicator.drops(findings))
                yield from verdicts

    def clean_shard(shard: InputShard, workspace: Workspace) -> Any:
        report = Report()
        return parts.write(verdicts_of(shard, report, workspace), report, workspace.folder)

    def finished_parts() -> Iterator[tuple[Path, IO[bytes]]]:
        shards = (Shard(f"parts-{number}", shard, shard.size) for number, shard in enumerate(inputs))
        for finished in job.run(clean_shard, shards, Stage.CLEANING, total_size(inputs)):
            if finished.was_skipped:
                for findings in kept_findings(finished.folder):
                    deduplicator.drops(findings)  # Later documents may be copies of these.
            results.append(finished.result)
            yield from zip(parts.paths_in(finished.folder), files, strict=True)

    with ExitStack() as stack:
        files = [stack.enter_context(opened(place, "wb")) for place in places]
        joiner = Workers(1, stack.enter_context(ThreadPoolExecutor(1)))  # It compresses beside the cleaning.
        for _ in in_order(lambda pair: _append(*pair), finished_parts(), joiner):
            job.monitor.check()
    return results


class _Decided(NamedTuple):
    """This is an input shard, with the documents of it that go."""

    shard: InputShard
    first: int
    """This is the number that its first document has in the corpus."""
    drops: Drops


def _examine_shard(examiner: Examiner, options: ReadOptions, shard: InputShard, workspace: Workspace) -> None:
    with keeping_findings(workspace.folder) as keep:
        for _, groups in batches(_numbered_in(shard, read_shard(shard, options, Report())), options.field):
            keep(examiner(groups))


def _decided(job: Job, options: ReadOptions, inputs: list[InputShard]) -> Iterator[_Decided]:
    """Yield each shard as soon as it is decided, so that its parts are written while later ones are examined."""
    deduplicator = Deduplicator(options.filters)
    shards = (Shard(f"findings-{number}", shard) for number, shard in enumerate(inputs))
    for finished in job.run(partial(_examine_shard, examiner_for(options.filters), options), shards):
        before = deduplicator.documents
        drops: Drops = {}
        for findings in kept_findings(finished.folder):
            start = deduplicator.documents - before
            drops |= {start + place: drop for place, drop in deduplicator.drops(findings).items()}
        yield _Decided(finished.input, before + 1, drops)


def _write_decided(parts: _Parts, decided: _Decided, workspace: Workspace) -> Any:
    (shard, first, drops), report = decided, Report()

    def verdicts() -> Iterator[Verdict]:
        for verdict in _numbered_in(shard, read_shard(shard, parts.options, report), first):
            verdict.dropped_by, verdict.reason = drops.get(verdict.number - first, (None, None))
            yield verdict

    return parts.write(verdicts(), report, workspace.folder)


def _clean_on_cluster(job: Job, parts: _Parts, inputs: list[InputShard]) -> Iterator[Finished[_Decided]]:
    decided = enumerate(_decided(job, parts.options, inputs))
    shards = (Shard(f"parts-{number}", one, one.shard.size) for number, one in decided)
    return job.run(partial(_write_decided, parts), shards, Stage.CLEANING, total_size(inputs))


def _join(parts: _Parts, folders: list[Path], place: int, workspace: Workspace) -> None:
    with opened(workspace.folder / parts.outputs[place], "wb") as output:
        for folder in folders:
            _append(parts.paths_in(folder)[place], output)


def _join_on_cluster(job: Job, parts: _Parts, folders: list[Path], places: list[Path]) -> None:
    job.forget_all(_OUTPUT)  # What an earlier run joined would only take room.
    # The names are new in each run, since NFS may remember that an earlier one is gone.
    shards = [Shard(f"{_OUTPUT}{os.urandom(8).hex()}", place) for place in range(len(places))]
    for finished in job.run(partial(_join, parts, folders), shards, Stage.ARRANGING):
        shutil.move(finished.folder / parts.outputs[finished.input], places[finished.input])


def clean_in_shards(job: Job, selection: Selection, inputs: list[InputShard], places: list[Path]) -> Cleaned:
    """Write the outputs at `places`. The input shards must have been cut with the selection's options."""
    parts = _Parts(selection.options, selection.sources, [place.name for place in places])
    if not job.is_on_cluster:
        return _total(selection, inputs, _clean_here(job, parts, inputs, places))
    folders, results = [], []
    for finished in _clean_on_cluster(job, parts, inputs):
        folders.append(finished.folder)
        results.append(finished.result)
    cleaned = _total(selection, inputs, results)
    _join_on_cluster(job, parts, folders, places)
    return cleaned
