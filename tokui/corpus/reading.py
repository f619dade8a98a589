"""Stream the documents of a whole corpus."""

from collections.abc import Iterator, Sequence
from dataclasses import replace

from tokui.core.errors import TokuiError, explain
from tokui.core.progress import Monitor, Stage
from tokui.corpus.documents import Document, Report, Share, utf8
from tokui.corpus.options import ReadOptions
from tokui.corpus.parsers import NoCorpus
from tokui.corpus.readers import read_file
from tokui.corpus.sources import File, files_of

PREVIEW_DOCUMENTS, PREVIEW_CHARACTERS = 40, 400


def _everything(
    sources: list[list[File]], options: ReadOptions, report: Report, monitor: Monitor, stage: Stage
) -> Iterator[tuple[int, Document]]:
    sizes = [file.size for files in sources for file in files]
    total, done = None if None in sizes else sum(filter(None, sizes)), 0
    for source, files in enumerate(sources):
        name, is_empty = report.shares[source].source, True
        for file in files:
            started = False
            try:
                for document in read_file(file, options, report, lambda at: monitor.report(stage, done + at, total)):  # noqa: B023
                    started, is_empty = True, False
                    yield source, document
            except (NoCorpus, PermissionError) as error:
                if started or not file.one_of_many:
                    raise
                report.skip_file(explain(error))
            done += file.size or 0
        if is_empty and options.mix:
            raise TokuiError(f"There is no text in {name}, so it cannot have a share of --mix.")
        if is_empty and len(sources) > 1:
            report.warnings.append(f"There is no text in {name}.")


def _cleaned(
    documents: Iterator[tuple[int, Document]], options: ReadOptions, report: Report
) -> Iterator[tuple[int, Document]]:
    """Plain text is judged by paragraph, and what stays is lines again."""
    from tokui.corpus.cleaning.cleaner import Cleaner

    for verdict in Cleaner(options.filters, report).judge(documents):
        if verdict.dropped_by is None:
            text, record, *_ = verdict.document
            yield verdict.source, Document(text, record, by_line=record is None and options.document is None)


def read_corpus(
    sources: Sequence[str], options: ReadOptions, report: Report, monitor: Monitor, stage: Stage = Stage.READING
) -> Iterator[tuple[int, Document]]:
    """Each document, with the index of its source. A missing source is refused before any is read."""
    if not sources:
        raise TokuiError("Name a corpus.")
    if options.mix and len(options.mix) != len(sources):
        raise TokuiError(f"--mix has {len(options.mix)} shares for {len(sources)} corpora. Give one for each.")
    report.shares = [Share(source) for source in sources]
    parsing = replace(options, document=options.document or "paragraph") if options.filters else options
    documents = _everything([files_of(source, monitor) for source in sources], parsing, report, monitor, stage)
    if options.sample or options.mix:
        from tokui.corpus.sampling import thinned

        documents = thinned(documents, options, report, monitor)
    if options.filters:
        documents = _cleaned(documents, options, report)
    for source, (text, record, by_line, _) in documents:
        data, share = utf8(text), report.shares[source]
        share.bytes += len(data)
        share.documents += data.count(b"\n", 0, -1) + 1 if by_line else 1
        yield source, Document(text, record, by_line, data)
    if not any(share.documents for share in report.shares):
        if taken := [name for name, removal in report.removed.items() if removal.documents]:
            raise TokuiError(f"The filters ({', '.join(taken)}) leave nothing. `tokui clean` shows what they drop.")
        raise TokuiError(" ".join([f"There is no text in {', '.join(sources)}.", *report.warnings[:1]]))


def documents_of(sources: Sequence[str], options: ReadOptions, report: Report, monitor: Monitor) -> Iterator[Document]:
    """Nothing is opened until the first one is asked for."""
    for _, document in read_corpus(sources, options, report, monitor):
        yield document


def preview(source: str, options: ReadOptions, monitor: Monitor) -> tuple[list[str], Report]:
    """The starts of the first few documents, however large the corpus is."""
    texts: list[str] = []
    report = Report(shares=[Share(source)])
    for _, (text, record, by_line, _) in _everything(
        [files_of(source, monitor)], options, report, monitor, Stage.READING
    ):
        texts += [line.text[:PREVIEW_CHARACTERS] for line in Document(text[:8000], record, by_line).singly()]
        if len(texts) >= PREVIEW_DOCUMENTS:
            break
    return texts[:PREVIEW_DOCUMENTS], report
