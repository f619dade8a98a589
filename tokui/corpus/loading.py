"""Read sources into a corpus."""

from dataclasses import dataclass

from tokui.core.display import size_text
from tokui.core.memory import TooLarge
from tokui.core.progress import Monitor
from tokui.corpus.documents import Report
from tokui.corpus.reading import read_corpus
from tokui.corpus.selection import Selection
from tokui.corpus.sources import files_of, is_url
from tokui.corpus.spool import END, Spool

MAX_CORPUS = 100 * 10**9


@dataclass(frozen=True)
class Origin:
    """What a run remembers of its corpus."""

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
        raise TooLarge(f"The corpus is over the limit of {size_text(MAX_CORPUS)}.", 10**9)


def load_corpus(selection: Selection, monitor: Monitor) -> Corpus:
    here = selection.from_here()
    sources, options = here.sources, here.options
    if not (options.sample or options.mix):
        local = (file for source in sources if not is_url(source) for file in files_of(source, monitor))
        _refuse_if_too_large(sum(file.size or 0 for file in local))
    spool, report = Spool(), Report()
    characters = 0
    for _, (text, _, by_line, data) in read_corpus(sources, options, report, monitor):
        spool.append((data.replace(b"\n", b"\n" + END).removesuffix(END) if by_line else data) + END)
        characters += len(text)
        _refuse_if_too_large(spool.size)
    spool.finish()
    documents = sum(share.documents for share in report.shares)
    figures = documents, characters, spool.size - documents, report.skipped
    return Corpus(Origin(selection, spool.sha256, *figures), spool, report)
