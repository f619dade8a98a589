"""Choose how a corpus is cleaned: in one stream, or in shards that can be spread and resumed."""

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
from tokui.executor.checkpoint import checkpoint_in
from tokui.tasks import spreading
from tokui.tasks.clean.outputs import Cleaned, check_outputs, claimed, places_aside, write_verdicts
from tokui.tasks.clean.shards import Job, clean_here, clean_on_workers


def _flag_that_needs_one_stream(selection: Selection, custom: Sequence[str]) -> str | None:
    """With these, a document's fate depends on the text of the others."""
    options = selection.options
    flags = {"--repeats": options.filters.repeats, "--filter": custom, "--sample": options.sample, "--mix": options.mix}
    return next((flag for flag, is_given in flags.items() if is_given), None)


def _has_pipe(selection: Selection) -> bool:
    return selection.is_piped or any(file.size is None for file in local_files(selection))


def check_spreadable(selection: Selection, custom: Sequence[str]) -> None:
    if flag := _flag_that_needs_one_stream(selection, custom):
        raise TokuiError(tr("{flag} works on one machine only. Leave it out, or leave out --cluster.", flag=flag))
    if _has_pipe(selection):
        raise TokuiError(tr("Workers cannot read standard input or a pipe. Save it as a file, or leave out --cluster."))


def _shards(selection: Selection, custom: Sequence[str], monitor: Monitor, workers: Workers) -> list[InputShard]:
    """None at all, where the corpus is better read in one stream."""
    if _flag_that_needs_one_stream(selection, custom) or _has_pipe(selection):
        return []
    if workers.executor:
        return shards_of(selection, monitor)
    size = sum(file.size or 0 for file in local_files(selection))
    shards = shards_of(selection, monitor) if size > spreading.WORTH_RESUMING else []
    return shards if len(shards) > 1 and spreading.is_worth_resuming(shards) else []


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
        names, is_spread = [path.name for path in outputs], workers.executor is not None
        key = spreading.job_key(divided, shards), names, is_spread, selection.sources
        checkpoint = stack.enter_context(checkpoint_in(output.parent, output.name, key, selection.private_paths))
        places = stack.enter_context(places_aside(outputs, selection, force))
        run = clean_on_workers if is_spread else clean_here
        return run(
            Job(divided.options, selection.sources, checkpoint, names), divided, shards, places, monitor, workers
        )
