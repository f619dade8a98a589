"""Quick figures for several tokenizers, on excerpts of each source of a run's corpus."""

from collections.abc import Sequence
from typing import NamedTuple

from tokui.analysis.metrics import Metrics, measure
from tokui.core.errors import TokuiError
from tokui.corpus.spool import Spool
from tokui.tokenizer.value import Tokenizer
from tokui.training.snapshot import Snapshot

EXCERPTS = 50
EXCERPT_BYTES = 4000


class Source(NamedTuple):
    """The stretch of a spool that one CORPUS or --holdout argument gave."""

    name: str
    spool: Spool
    start: int
    end: int
    is_held_out: bool = False


class Trial(NamedTuple):
    """One tokenizer on one source."""

    tokenizer: Tokenizer
    source: Source

    def measure(self) -> Metrics | None:
        """None where the tokenizer cannot encode the text, as a vocabulary of characters that lacks one."""
        source = self.source
        texts = source.spool.excerpts(EXCERPTS, EXCERPT_BYTES, source.start, source.end, joins_lines=True)
        try:
            return measure(self.tokenizer, texts)
        except TokuiError:
            return None


def sources_of(run: Snapshot | None) -> list[Source]:
    if run is None:
        return []
    sources = []
    if run.corpus:
        start = 0
        for share in run.corpus.report.shares:
            end = start + share.bytes + share.documents  # A byte ends each document.
            if end > start:
                sources.append(Source(share.source, run.corpus.spool, start, end))
            start = end
    for corpus, _ in run.held_out:
        sources.append(Source(corpus.origin.selection.full_name, corpus.spool, 0, corpus.spool.size, is_held_out=True))
    return sources


def trials_of(tokenizers: Sequence[Tokenizer], run: Snapshot | None) -> list[Trial]:
    return [Trial(tokenizer, source) for source in sources_of(run) for tokenizer in tokenizers]
