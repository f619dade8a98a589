"""Clean a corpus in one stream, or in shards where it is large or a cluster is to do it."""

from collections.abc import Sequence
from contextlib import ExitStack
from pathlib import Path

from tokui.core.errors import TokuiError
from tokui.core.i18n import tr
from tokui.core.parallel import THREADS, Workers
from tokui.core.progress import Monitor, Stage
from tokui.corpus.filter.pipeline import Cleaner
from tokui.corpus.options import WholeRecords
from tokui.corpus.report import Report
from tokui.corpus.selection import Selection
from tokui.corpus.shards import InputShard, shards_of
from tokui.corpus.sources.files import local_files
from tokui.corpus.stream import for_filters, read_corpus
from tokui.executor.run import can_resume, input_key, is_worth_resuming, open_job
from tokui.tasks.clean.jsonl import write_verdicts
from tokui.tasks.clean.outputs import Cleaned, check_outputs, claimed, places_aside
from tokui.tasks.clean.shards import clean_in_shards


def _flag_that_needs_one_stream(selection: Selection, custom: Sequence[str]) -> str | None:
    """With any of these flags, a document's fate depends on the text of the others."""
    options = selection.options
    flags = {"--repeats": options.filters.repeats, "--filter": custom, "--sample": options.sample, "--mix": options.mix}
    return next((flag for flag, is_given in flags.items() if is_given), None)


def _has_pipe(selection: Selection) -> bool:
    return selection.is_piped or any(file.size is None for file in local_files(selection))


def check_for_cluster(selection: Selection, custom: Sequence[str]) -> None:
    if flag := _flag_that_needs_one_stream(selection, custom):
        raise TokuiError(tr("{flag} works on one machine only. Leave it out, or leave out --cluster.", flag=flag))
    if _has_pipe(selection):
        raise TokuiError(tr("Workers cannot read standard input or a pipe. Save it as a file, or leave out --cluster."))


def _shards(selection: Selection, custom: Sequence[str], monitor: Monitor, workers: Workers) -> list[InputShard]:
    """Return no shards at all where the corpus is better read in one stream."""
    if _flag_that_needs_one_stream(selection, custom) or _has_pipe(selection):
        return []
    if workers.executor:
        return shards_of(selection, monitor)
    size = sum(file.size or 0 for file in local_files(selection))
    shards = shards_of(selection, monitor) if is_worth_resuming(size) else []
    return shards if len(shards) > 1 and can_resume(shards) else []


def _clean_stream(
    selection: Selection, places: list[Path], custom: Sequence[str], monitor: Monitor, workers: Workers
) -> Cleaned:
    report, unfiltered = Report(), for_filters(selection.without_filters())
    cleaner = Cleaner(selection.options, report, custom)
    verdicts = cleaner.judge(read_corpus(unfiltered, report, monitor, workers, Stage.CLEANING), workers)
    return Cleaned(*write_verdicts(verdicts, places, selection.sources, unfiltered.options), report)


def clean(
    selection: Selection,
    output: Path,
    monitor: Monitor,
    *,
    rejected: Path | None = None,
    custom: Sequence[str] = (),
    force: bool = False,
    workers: Workers = THREADS,
) -> Cleaned:
    """`rejected` gets what was dropped or cut, and `custom` names the user's own filters."""
    selection = selection.from_here()
    outputs = [output] if rejected is None else [output, rejected]
    check_outputs(outputs, selection, force)
    selection = selection.with_options(WholeRecords(**vars(selection.options)))
    divided = for_filters(selection)
    shards = _shards(divided, custom, monitor, workers)
    with ExitStack() as stack:
        for path in outputs:
            stack.enter_context(claimed(path))
        if not shards:
            places = stack.enter_context(places_aside(outputs, selection, force))
            return _clean_stream(selection, places, custom, monitor, workers)
        names = [path.name for path in outputs]
        key = input_key(divided, shards), names, workers.executor is not None, selection.sources
        job = stack.enter_context(open_job(key, selection, shards, monitor, workers, (output.parent, output.name)))
        places = stack.enter_context(places_aside(outputs, selection, force))
        return clean_in_shards(job, divided, shards, places)
