"""Run a long job in shards. `prepare`, `count` and `clean` all run this way.

A command describes its shards and a picklable function, and adds up the results. The `Job` runs the shards here or on
a cluster, skips those that its checkpoint has from an earlier run, and reports the progress.
"""

import os
from collections.abc import Callable, Generator, Iterable, Iterator, Sequence
from contextlib import AbstractContextManager, ExitStack, closing, contextmanager, suppress
from dataclasses import dataclass, replace
from enum import Enum, auto
from functools import partial
from itertools import tee
from pathlib import Path
from typing import Any, Generic, NamedTuple, TypeVar

from tokui.core.errors import TokuiError
from tokui.core.i18n import tr
from tokui.core.parallel import THREADS, Item, Result, ShiftPool, Workers, in_order
from tokui.core.paths import cache_folder, locate
from tokui.core.progress import Meter, Monitor, Stage
from tokui.corpus.selection import Selection
from tokui.corpus.shards import InputShard, total_size
from tokui.corpus.sources.files import files_of
from tokui.executor.checkpoint import Checkpoint, checkpoint_in, identity_of
from tokui.executor.dask import workers_at

WORTH_RESUMING = 64 * 10**6  # Bytes.
_NO_FOLDER = Path(os.devnull)

Input = TypeVar("Input")


class Shard(NamedTuple, Generic[Input]):
    name: str
    """The checkpoint knows the shard by this, so it is unique in the job, and the same in every run."""
    input: Input
    size: int = 0
    """The progress advances by this much when the shard is finished."""


class Finished(NamedTuple, Generic[Input]):
    input: Input
    result: Any
    """This is what the function returned. It may have been through JSON, which turns tuples into lists."""
    folder: Path
    was_skipped: bool
    """An earlier run finished the shard, so the function was not called."""


class Workspace(NamedTuple):
    """What the function gets beside a shard's input."""

    folder: Path = _NO_FOLDER
    """The shard's files go here. A job without an output can write none."""
    advance: Callable[[int], None] = lambda _: None
    """The function may report how much more of the shard's size it has done."""
    helpers: Workers | None = None

    def map(self, work: Callable[[Item], Result], items: Iterable[Item]) -> Iterator[Result]:
        """Use every core where shards run one at a time, so that a file that cannot be cut is quick too."""
        return in_order(work, items, self.helpers) if self.helpers else map(work, items)


Work = Callable[[Input, Workspace], Any]
"""It does one shard, and returns something that JSON can hold."""


class Locally(Enum):
    """How shards run where there is no cluster."""

    IN_TURN = auto()
    """They run in the caller's thread, each only when it is asked for. Threads would slow plain Python down."""
    IN_BACKGROUND = auto()
    """They run on one other thread, a few ahead of the caller."""
    ON_ALL_CORES = auto()


def _do(checkpoint: Checkpoint | None, work: Work[Input], workspace: Workspace | None, shard: Shard[Input]) -> Any:
    workspace = workspace or Workspace()
    if checkpoint is None:
        return work(shard.input, workspace)
    return checkpoint.once(shard.name, lambda folder: work(shard.input, workspace._replace(folder=folder)))


@dataclass(frozen=True)
class Job:
    monitor: Monitor
    workers: Workers
    _checkpoint: Checkpoint | None
    _has_files: bool
    """Workers then write in the checkpoint. Otherwise they may not see it, and the caller stores their results."""

    @property
    def is_on_cluster(self) -> bool:
        return self.workers.executor is not None

    def without_cluster(self) -> "Job":
        return replace(self, workers=Workers(self.workers.number))

    def _results(
        self, work: Work[Input], shards: Iterable[Shard[Input]], meter: Meter, locally: Locally
    ) -> Generator[Any, None, None]:
        do = partial(_do, self._checkpoint if self._has_files else None, work)
        if self.is_on_cluster or locally is Locally.ON_ALL_CORES:
            yield from in_order(partial(do, None), shards, self.workers, in_shifts=True)
        elif locally is Locally.IN_BACKGROUND:
            yield from in_order(partial(do, None), shards, Workers(1))
        else:
            threads = ShiftPool(self.workers.at_once)
            workspace = Workspace(advance=meter.advance, helpers=Workers(self.workers.at_once, threads))
            try:
                yield from (do(workspace, shard) for shard in shards)
            finally:
                threads.shutdown(wait=False, cancel_futures=True)

    def run(
        self,
        work: Work[Input],
        shards: Iterable[Shard[Input]],
        stage: Stage | None = None,
        total: int | None = None,
        locally: Locally = Locally.IN_TURN,
    ) -> Iterator[Finished[Input]]:
        """Yield each shard once it is finished, in order. Only a few are taken ahead, so runs can be chained.

        Progress is reported if there is a `stage`, and `total` is then the sum of the shards' sizes, where known.
        """
        checkpoint = self._checkpoint
        skipped = set(checkpoint.finished() if checkpoint else ())
        meter, done = Meter(self.monitor, stage, total), 0
        meter.reach(done)
        shards, ahead = tee(shards)
        with closing(self._results(work, (one for one in ahead if one.name not in skipped), meter, locally)) as results:
            for name, own_input, size in shards:
                if checkpoint and name in skipped:
                    result = checkpoint.result_of(name)
                elif checkpoint and not self._has_files:
                    result = checkpoint.once(name, lambda _: next(results))
                else:
                    result = next(results)
                done += size
                meter.reach(done)
                yield Finished(
                    own_input, result, checkpoint.folder_of(name) if checkpoint else _NO_FOLDER, name in skipped
                )

    def forget(self, folder: Path) -> None:
        """Free the room that a finished shard takes. A later run would do it again."""
        if self._checkpoint:
            self._checkpoint.forget(folder.name)

    def forget_all(self, prefix: str) -> None:
        for name in self._checkpoint.finished() if self._checkpoint else ():
            if name.startswith(prefix):
                self.forget(Path(name))


def input_key(selection: Selection, shards: list[InputShard]) -> object:
    """Return all that decides which documents the shards hold. It is a part of every job's key."""
    blocklist = selection.from_here().options.filters.blocklist
    lists = [path for name in filter(None, [blocklist]) if (path := locate(name)).exists()]
    return [shard.identity for shard in shards], selection.options, identity_of(lists)


def is_worth_resuming(size: int | None) -> bool:
    """A small job is soon done again, and one of unknown size reads a pipe, which is never the same twice."""
    return size is not None and size > WORTH_RESUMING


def can_resume(shards: list[InputShard]) -> bool:
    """Nothing tells whether a remote file is unchanged, so a job that reads one always starts anew."""
    return all(file.path for shard in shards for file in shard.files) and is_worth_resuming(total_size(shards))


@contextmanager
def open_job(
    key: object,
    selection: Selection,
    shards: list[InputShard],
    monitor: Monitor,
    workers: Workers = THREADS,
    output: tuple[Path, str] | None = None,
) -> Iterator[Job]:
    """Open the job that reads these shards. If it is stopped, a later one with the same `key` goes on from there.

    `output` is the folder and the name that the job writes, and the checkpoint lies beside that. A job without an
    output keeps its checkpoint in the cache folder, and does without one if that cannot be had.
    """
    with ExitStack() as stack:
        checkpoint = None
        if output:
            checkpoint = stack.enter_context(
                checkpoint_in(*output, key, selection.private_paths, is_durable=can_resume(shards))
            )
        elif can_resume(shards):
            with suppress(OSError, TokuiError):
                name = repr([selection.directory, selection.sources])
                checkpoint = stack.enter_context(checkpoint_in(cache_folder(), name, key))
        yield Job(monitor, workers, checkpoint, _has_files=output is not None)


def workers_for(
    address: str | None, selection: Selection, monitor: Monitor, writes: Sequence[Path] = ()
) -> AbstractContextManager[Workers]:
    """Connect to the cluster at `address`, once the selection is known to suit one. Without an address, use threads."""
    if address is None:
        return workers_at(None)
    if selection.is_piped:
        raise TokuiError(tr("Workers cannot read standard input. Save it as a file, or leave out --cluster."))
    if selection.options.filters:
        raise TokuiError(tr("Filters do not work here with --cluster. Run `tokui clean --cluster` first."))
    if selection.options.thins:
        raise TokuiError(tr("--sample, and --mix without --upsample, work on one machine only. Leave out --cluster."))
    sources = selection.from_here().sources
    files = (file for source in sources for file in files_of(source, selection.options, monitor))
    return workers_at(address, reads=[file.path for file in files if file.path], writes=writes)
