"""Read sources into a corpus."""

from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import PurePath

from tokui.corpus.options import ReadOptions
from tokui.corpus.readers import Report, read_source
from tokui.corpus.spool import END, Spool
from tokui.display import well_formed
from tokui.errors import TokuiError
from tokui.progress import Monitor


@dataclass(frozen=True)
class Origin:
    """What a run remembers of its corpus."""

    sources: tuple[str, ...]
    options: ReadOptions
    sha256: str
    documents: int
    characters: int
    bytes: int
    skipped: int

    @property
    def name(self) -> str:
        first = "standard input" if self.sources[0] == "-" else PurePath(self.sources[0]).name or self.sources[0]
        return first if len(self.sources) == 1 else f"{first} and {len(self.sources) - 1} more"


@dataclass(frozen=True)
class Corpus:
    origin: Origin
    spool: Spool
    report: Report


def _utf8(text: str) -> bytes:
    try:
        return text.encode()
    except UnicodeEncodeError:
        return well_formed(text).encode()


def preview(source: str, options: ReadOptions, monitor: Monitor) -> list[str]:
    """The first few documents."""
    texts: list[str] = []
    for document in read_source(source, options, Report(), monitor):
        texts += document.text[:4000].splitlines() if document.by_line else [document.text[:400]]
        if len(texts) >= 40:
            break
    return texts[:40]


def load_corpus(sources: Sequence[str], options: ReadOptions, monitor: Monitor) -> Corpus:
    spool, report = Spool(), Report()
    documents = characters = 0
    for source in sources:
        for document in read_source(source, options, report, monitor):
            data = _utf8(document.text)
            if document.by_line:
                data = data.replace(b"\n", b"\n" + END).removesuffix(END)
            spool.append(data + END)
            documents += data.count(END) + 1
            characters += len(document.text)
    if not documents:
        raise TokuiError(" ".join([f"There is no text in {', '.join(sources)}.", *report.warnings[:1]]))
    size = spool.size - documents
    return Corpus(
        Origin(tuple(sources), options, spool.sha256, documents, characters, size, report.skipped), spool, report
    )
