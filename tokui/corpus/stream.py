"""Stream the documents of a whole selection. `read_corpus` parses them, then samples them, then filters them."""

from collections.abc import Iterator
from copy import copy, deepcopy
from dataclasses import replace

from tokui.core.errors import TokuiError
from tokui.core.i18n import sentences, tr, tr_n
from tokui.core.parallel import THREADS, Workers
from tokui.core.progress import Meter, Monitor, Stage
from tokui.corpus.documents import Document, Sourced, utf8
from tokui.corpus.options import ReadOptions
from tokui.corpus.readers.file import stream_files
from tokui.corpus.readers.text import BY_PASSAGE
from tokui.corpus.report import Contribution, Report
from tokui.corpus.selection import Selection
from tokui.corpus.sources.files import File, files_of


def check_selection(selection: Selection) -> None:
    mix, corpora = selection.options.mix, len(selection.sources)
    if not corpora:
        raise TokuiError(tr("Name a corpus."))
    if selection.options.upsample and not mix:
        raise TokuiError(tr("--upsample needs --mix, which gives each corpus its share."))
    if mix and len(mix) != corpora:
        message = tr_n(
            "--mix has {shares} shares for {count} corpus. Give one for each.",
            "--mix has {shares} shares for {count} corpora. Give one for each.",
            corpora,
            shares=len(mix),
        )
        raise TokuiError(message)


def note_empty_source(name: str, selection: Selection, report: Report) -> None:
    if selection.options.mix:
        raise TokuiError(tr("There is no text in {name}, so it cannot have a share of --mix.", name=name))
    if len(selection.sources) > 1:
        report.warn(tr("There is no text in {name}.", name=name))


def meter_for(files: list[File], monitor: Monitor, stage: Stage) -> Meter:
    sizes = [file.size for file in files]
    return Meter(monitor, stage, None if None in sizes else sum(filter(None, sizes)))


def _parsed(selection: Selection, report: Report, monitor: Monitor, stage: Stage) -> Iterator[Sourced]:
    files = [files_of(source, selection.options, monitor) for source in selection.sources]
    advance = meter_for([file for group in files for file in group], monitor, stage).advance
    for source, name in enumerate(selection.names):
        is_empty, before = True, deepcopy(report.coverage)
        for document in stream_files(files[source], selection.options, report, advance):
            is_empty = False
            yield source, document
        report.contributions[source].coverage = report.coverage.since(before)
        if is_empty:
            note_empty_source(name, selection, report)


def for_filters(selection: Selection) -> Selection:
    """Filters cut plain text into passages, unless `--document` says otherwise.

    No user can choose that value, so `replace` would refuse the options that this returns.
    """
    options = copy(selection.options)
    object.__setattr__(options, "document", options.document or BY_PASSAGE)
    return selection.with_options(options)


def cleaned(documents: Iterator[Sourced], options: ReadOptions, report: Report, workers: Workers) -> Iterator[Sourced]:
    """Yield the documents that pass the filters. Plain text that stays becomes lines again."""
    from tokui.corpus.filter.pipeline import Cleaner

    for verdict in Cleaner(options, report).judge(documents, workers):
        if verdict.dropped_by is None:
            document = verdict.document
            is_lines = document.record is None and options.document is None
            yield verdict.source, document._replace(by_line=True, parts=()) if is_lines else document


def why_empty(selection: Selection, report: Report) -> str:
    if filters := [name for name, removal in report.removed.items() if removal.documents]:
        return tr("The filters ({names}) leave nothing. `tokui clean` shows what they drop.", names=", ".join(filters))
    return sentences(tr("There is no text in {name}.", name=selection.full_name), *report.warnings[:1])


def counted(document: Document, contribution: Contribution) -> Document:
    """Add the document to its source's totals, and return it with its `data`."""
    text, record, by_line, _, file, split, parts = document
    if not text:  # It stands for a record that was skipped.
        return document
    data = utf8(text)
    contribution.bytes += len(data)
    contribution.documents += data.count(b"\n", 0, -1) + 1 if by_line else 1
    return Document(text, record, by_line, data, file, split, parts)


def read_corpus(
    selection: Selection,
    report: Report,
    monitor: Monitor,
    workers: Workers = THREADS,
    stage: Stage = Stage.READING,
    *,
    will_repeat: bool = False,
) -> Iterator[Sourced]:
    """Nothing is opened until a document is asked for. Then a missing source is refused before any is read.

    No document comes twice. A caller that `will_repeat` them for `upsample` does so itself.
    """
    check_selection(selection)
    selection = selection.from_here()
    options = selection.options
    report.contributions = [Contribution(name) for name in selection.names]
    if options.upsample and not will_repeat:
        report.warn(tr("--upsample repeats text only to train and to prepare. Here each document is read once."))
    documents = _parsed(for_filters(selection) if options.filters else selection, report, monitor, stage)
    if options.thins:
        from tokui.corpus.sampler import thinned

        documents = thinned(documents, options, report, monitor)
    if options.filters:
        documents = cleaned(documents, options, report, workers)
    for source, document in documents:
        yield source, counted(document, report.contributions[source])
    if not any(contribution.documents for contribution in report.contributions):
        raise TokuiError(why_empty(selection, report))


def with_mix(selection: Selection, monitor: Monitor) -> Selection:
    """Turn a temperature T into a mix, in which a source's share goes by its bytes of text to the power 1/T.

    That takes a pass over the corpus, since a file's size says little of its text.
    """
    if (temperature := selection.options.temperature) is None:
        return selection
    if selection.is_piped:
        raise TokuiError(tr("--temperature reads the corpus twice, and standard input only comes once. Use --mix."))
    sizes = [0] * len(selection.sources)
    report = Report([Contribution(name) for name in selection.names])
    for source, document in _parsed(selection.from_here(), report, monitor, Stage.MEASURING):
        sizes[source] += len(utf8(document.text))
    for name, size in zip(selection.names, sizes, strict=True):
        if not size:
            raise TokuiError(tr("There is no text in {name}, so it cannot have a share of --mix.", name=name))
    weights = [size ** (1 / temperature) for size in sizes]
    mix = tuple(float(f"{100 * weight / sum(weights):.6g}") for weight in weights)
    return selection.with_options(replace(selection.options, mix=mix, temperature=None))
