"""For `prepare` and `count`: whether workers can shard a corpus, and whether a rerun finds it unchanged."""

from collections.abc import Sequence
from contextlib import AbstractContextManager
from pathlib import Path

from tokui.core.errors import TokuiError
from tokui.core.i18n import tr
from tokui.core.parallel import Workers
from tokui.core.paths import locate
from tokui.core.progress import Monitor
from tokui.corpus.selection import Selection
from tokui.corpus.shards import InputShard
from tokui.corpus.sources.files import files_of
from tokui.executor.checkpoint import identity_of
from tokui.executor.dask import workers_at

WORTH_RESUMING = 64 * 10**6  # Bytes.


def needs_one_stream(selection: Selection) -> bool:
    """Then what becomes of a document depends on the others, or only this process can read it."""
    return selection.is_piped or selection.options.thins or bool(selection.options.filters)


def _check_spreadable(selection: Selection) -> None:
    if selection.is_piped:
        raise TokuiError(tr("Workers cannot read standard input. Save it as a file, or leave out --cluster."))
    if selection.options.filters:
        raise TokuiError(tr("Filters do not work here with --cluster. Run `tokui clean --cluster` first."))
    if selection.options.thins:
        raise TokuiError(tr("--sample, and --mix without --upsample, work on one machine only. Leave out --cluster."))


def workers_for(
    address: str | None, selection: Selection, monitor: Monitor, writes: Sequence[Path] = ()
) -> AbstractContextManager[Workers]:
    if address is None:
        return workers_at(None)
    _check_spreadable(selection)
    sources = selection.from_here().sources
    files = (file for source in sources for file in files_of(source, selection.options, monitor))
    return workers_at(address, reads=[file.path for file in files if file.path], writes=writes)


def job_key(selection: Selection, shards: list[InputShard]) -> object:
    """All that decides what the shards give, for a checkpoint."""
    blocklist = selection.from_here().options.filters.blocklist
    lists = [path for name in filter(None, [blocklist]) if (path := locate(name)).exists()]
    return [shard.identity for shard in shards], selection.options, identity_of(lists)


def is_worth_resuming(shards: list[InputShard]) -> bool:
    """A small job is soon done again, and one with a pipe or a remote file never finds its input unchanged."""
    can_tell = all(file.path and file.size is not None for shard in shards for file in shard.files)
    return can_tell and sum(shard.size for shard in shards) > WORTH_RESUMING
