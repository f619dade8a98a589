"""Load a selection into a `Corpus`, whose spool can be read again at any place. Training starts from one."""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, replace
from itertools import accumulate, pairwise

from tokui.core.errors import TokuiError
from tokui.core.i18n import tr
from tokui.core.parallel import THREADS, Workers
from tokui.core.progress import Monitor
from tokui.core.system import NotEnoughMemory
from tokui.core.text import size_text
from tokui.corpus.documents import Document, Sourced, utf8
from tokui.corpus.report import Contribution, Report
from tokui.corpus.selection import Selection, percentage_text
from tokui.corpus.sources.files import local_files
from tokui.corpus.spool import END, Spool
from tokui.corpus.stream import counted, read_corpus, with_mix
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
    set_aside: tuple["Corpus", ...] = ()
    """These hold what `--holdout` kept back of each source."""
    is_set_aside: bool = False

    @property
    def name(self) -> str:
        selection = self.origin.selection
        if self.is_set_aside and selection.set_aside:
            return tr("{share} of {name}", share=percentage_text(selection.set_aside), name=selection.full_name)
        return selection.full_name

    @property
    def source_spans(self) -> list[range]:
        """Each source's documents lie together, in this range of the spool. A byte ends each document."""
        ends = accumulate((source.bytes + source.documents for source in self.report.contributions), initial=0)
        return [range(start, end) for start, end in pairwise(ends)]


def _refuse_if_too_large(size: int) -> None:
    if size > MAX_CORPUS:
        raise NotEnoughMemory(tr("The corpus is over the limit of {size}.", size=size_text(MAX_CORPUS)), 10**9)


def ended(document: Document) -> bytes:
    """Return the document as a spool holds it, with END after it or after each of its lines."""
    if document.by_line:
        return document.data.replace(b"\n", b"\n" + END).removesuffix(END) + END
    return document.data + END


class CorpusWriter:
    def __init__(self, selection: Selection, report: Report) -> None:
        self._selection, self.report = selection, report
        self._spool, self._characters = Spool(), 0
        self._last_file: tuple[int, str | None] | None = None

    def add(self, source: int, document: Document) -> None:
        spool = self._spool
        start, file = spool.size, self._selection.options.whole_file_of(document)
        spool.append(ended(document))
        if file is not None:
            spool.mark_as_file(start, goes_on=(source, file) == self._last_file)
        self._last_file = source, file
        self._characters += len(document.text)
        _refuse_if_too_large(spool.size)

    def finish(self) -> Corpus:
        spool, report = self._spool, self.report
        spool.finish()
        documents = sum(contribution.documents for contribution in report.contributions)
        figures = documents, self._characters, spool.size - documents, report.skipped
        return Corpus(Origin(self._selection, spool.sha256, *figures), spool, report)


def _parted(document: Document, owed: float) -> tuple[str, str]:
    """Give the text that stays, and the whole lines or the whole document that come nearest to `owed` characters."""
    text = document.text
    if not document.by_line:
        return ("", text) if owed >= len(text) / 2 else (text, "")
    wanted = max(0, min(len(text), round(len(text) - owed)))
    cuts = text.rfind("\n", 0, wanted) + 1, text.find("\n", wanted) + 1 or len(text)
    cut = min(cuts, key=lambda place: abs(place - wanted))
    return text[:cut], text[cut:]


def _setting_aside(
    documents: Iterator[Sourced], share: float, report: Report, writers: list[CorpusWriter]
) -> Iterator[Sourced]:
    """Yield what is trained on. The writers get the rest, which is spread evenly over each source."""
    owed = [0.0] * len(writers)
    for source, document in documents:
        owed[source] += len(document.text) * share
        kept, aside = _parted(document, owed[source])
        if not aside:
            yield source, document
            continue
        owed[source] -= len(aside)
        held, trained = writers[source].report.contributions[0], report.contributions[source]
        bytes_before, documents_before = held.bytes, held.documents
        writers[source].add(0, counted(document._replace(text=aside), held))
        trained.bytes -= held.bytes - bytes_before
        trained.documents -= held.documents - documents_before
        if kept:
            yield source, document._replace(text=kept, data=utf8(kept))


def _set_aside_corpus(writer: CorpusWriter, trained: Contribution) -> Corpus:
    corpus = replace(writer.finish(), is_set_aside=True)
    if not (corpus.origin.documents and trained.documents):
        message = tr(
            "{name} has too few documents for --holdout to part them. Name a file instead.", name=trained.source
        )
        raise TokuiError(message)
    return corpus


def load_corpus(selection: Selection, monitor: Monitor, workers: Workers = THREADS) -> Corpus:
    selection = with_mix(selection, monitor)
    if not selection.options.thins:
        _refuse_if_too_large(sum(file.size or 0 for file in local_files(selection)))
    report, aside = Report(), []
    documents = read_corpus(selection, report, monitor, workers, will_repeat=True)
    if selection.set_aside:  # It comes before upsampling, which would put copies on both sides.
        for given, name in zip(selection.sources, selection.names, strict=True):
            aside.append(CorpusWriter(replace(selection, sources=(given,)), Report([Contribution(name)])))
        documents = _setting_aside(documents, selection.set_aside, report, aside)
    if selection.options.upsample:
        upsampled = Upsampled(documents, selection.options, report)
        _refuse_if_too_large(upsampled.size)
        documents = upsampled.documents(monitor)
    writer = CorpusWriter(selection, report)
    for source, document in documents:
        writer.add(source, document)
    return replace(writer.finish(), set_aside=tuple(map(_set_aside_corpus, aside, report.contributions)))


def corpus_of_texts(selection: Selection, sources: Sequence[Iterable[str]]) -> Corpus:
    """Make a corpus of texts that are at hand, with a document for each. The selection only names the sources."""
    writer = CorpusWriter(selection, Report([Contribution(name) for name in selection.names]))
    for source, texts in enumerate(sources):
        for text in filter(None, texts):
            writer.add(source, counted(Document(text, record=text), writer.report.contributions[source]))
    return writer.finish()
