"""Load a selection into a `Corpus`, whose spool can be read again at any place. Training starts from one."""

from collections.abc import Iterator
from dataclasses import dataclass

from tokui.core.i18n import tr
from tokui.core.parallel import THREADS, Workers
from tokui.core.progress import Monitor
from tokui.core.system import NotEnoughMemory
from tokui.core.text import size_text
from tokui.corpus.documents import Document, Sourced
from tokui.corpus.report import Report
from tokui.corpus.selection import Selection
from tokui.corpus.sources.files import local_files
from tokui.corpus.spool import END, Spool
from tokui.corpus.stream import read_corpus
from tokui.corpus.upsampler import Upsampled

MAX_CORPUS = 100 * 10**9


@dataclass(frozen=True)
class Origin:
    """This is what a run remembers of its corpus."""

    selection: Selection
    sha256: str
    documents: int
    characters: int
    bytes: int
    skipped: int

    @property
    def name(self) -> str:
        return self.selection.name


@dataclass(frozen=True)
class Corpus:
    origin: Origin
    spool: Spool
    report: Report


def _refuse_if_too_large(size: int) -> None:
    if size > MAX_CORPUS:
        raise NotEnoughMemory(tr("The corpus is over the limit of {size}.", size=size_text(MAX_CORPUS)), 10**9)


def ended(document: Document) -> bytes:
    """Return the document as a spool holds it, with END after it or after each of its lines."""
    if document.by_line:
        return document.data.replace(b"\n", b"\n" + END).removesuffix(END) + END
    return document.data + END


def _documents(selection: Selection, report: Report, monitor: Monitor, workers: Workers) -> Iterator[Sourced]:
    documents = read_corpus(selection, report, monitor, workers, will_repeat=True)
    if not selection.options.upsample:
        return documents

    upsampled = Upsampled(documents, selection.options, report)
    _refuse_if_too_large(upsampled.size)
    return upsampled.documents(monitor)


def load_corpus(selection: Selection, monitor: Monitor, workers: Workers = THREADS) -> Corpus:
    if not selection.options.thins:
        _refuse_if_too_large(sum(file.size or 0 for file in local_files(selection)))
    spool, report = Spool(), Report()
    characters, before = 0, None
    for source, document in _documents(selection, report, monitor, workers):
        start, file = spool.size, selection.options.whole_file_of(document)
        spool.append(ended(document))
        if file is not None:
            spool.mark_as_file(start, goes_on=(source, file) == before)
        before = source, file
        characters += len(document.text)
        _refuse_if_too_large(spool.size)
    spool.finish()
    documents = sum(contribution.documents for contribution in report.contributions)
    origin = Origin(selection, spool.sha256, documents, characters, spool.size - documents, report.skipped)
    return Corpus(origin, spool, report)
