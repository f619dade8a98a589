"""Each tokenizer's figures on each source of the corpus."""

from functools import partial
from typing import ClassVar, NamedTuple

from rich.segment import Segment

from tokui.analysis.metrics import COLUMNS, Metrics, in_columns, measure
from tokui.core.display import visible
from tokui.core.errors import TokuiError
from tokui.core.messages import translatable
from tokui.core.progress import Monitor
from tokui.corpus.spool import Spool
from tokui.tokenizer.value import Tokenizer
from tokui.ui.tabs.compare.cuts import short_name
from tokui.ui.widgets.keys import key
from tokui.ui.widgets.line_panes import ListPane
from tokui.ui.widgets.lines import Line, fit

EXCERPTS, EXCERPT_BYTES = 50, 4000
WIDTHS = (8, 7, 8, 6, 7, 6, 7, 9)


class Source(NamedTuple):
    name: str
    spool: Spool
    start: int
    end: int


Entry = tuple[Tokenizer, Source | None]


class MetricsTable(ListPane):
    BINDINGS: ClassVar = [
        key(
            "enter",
            "choose",
            translatable("Use"),
            translatable("Use this tokenizer in Tokenize, Vocabulary and the chat"),
            show=True,
        ),
        key(
            "x,delete",
            "remove",
            translatable("Remove"),
            translatable("Take this tokenizer out of the comparison"),
            show=True,
        ),
    ]

    def __init__(self) -> None:
        super().__init__(classes="box")
        self._entries: list[Entry] = []
        self._measured: dict[Entry, Metrics | None] = {}
        self._asked: Entry | None = None

    def _sources(self) -> list[Source | None]:
        run, start = self.scene.run, 0
        sources: list[Source | None] = []
        if run and run.corpus:
            for share in run.corpus.report.shares:
                end = start + share.bytes + share.documents
                sources += [Source(share.source.rpartition("/")[2] or share.source, run.corpus.spool, start, end)] * (
                    end > start
                )
                start = end
        for corpus, _ in run.held_out if run else ():
            sources.append(Source("held out", corpus.spool, 0, corpus.spool.size))
        return sources or [None]

    @staticmethod
    def _measure(tokenizer: Tokenizer, source: Source, monitor: Monitor) -> Metrics | None:
        try:
            return measure(tokenizer, source.spool.excerpts(EXCERPTS, EXCERPT_BYTES, source.start, source.end))
        except TokuiError:  # A vocabulary of characters that lacks one.
            return None

    def _arrive(self, entry: Entry, metrics: Metrics | None) -> None:
        self._measured[entry], self._asked = metrics, None
        self.redraw()

    def lines(self, width: int, height: int) -> list[Line]:
        scene = self.scene
        self._entries = [(tokenizer, source) for source in self._sources() for tokenizer in scene.tokenizers]
        self._measured = {entry: self._measured[entry] for entry in self._entries if entry in self._measured}
        waiting = [
            (tokenizer, source)
            for tokenizer, source in self._entries
            if source and (tokenizer, source) not in self._measured
        ]
        if waiting and not (self._asked or scene.progress or scene.playing):
            self._asked = waiting[0]
            self.session.errands.start(
                "metrics", partial(self._measure, *waiting[0]), partial(self._arrive, waiting[0])
            )
        title = "On the training text (up to 200 kB), which flatters this BPE"
        self.set_titles(title if scene.run and scene.run.corpus else "Tokenizers", "a Add  Enter Use  x Remove  c Chat")
        return super().lines(width, height)

    def length(self) -> int:
        return len(self._entries)

    def when_empty(self) -> str:
        return "a adds a tokenizer; o opens a corpus to train one on."

    def heading(self, width: int) -> list[Line]:
        names = "".join(name.rjust(size) for name, size in zip(COLUMNS, WIDTHS, strict=True))
        return [[Segment(fit("tokenizer", min(48, width - sum(WIDTHS))) + names, self.palette.faint)]]

    def row(self, index: int, width: int) -> Line:
        tokenizer, source = entry = self._entries[index]
        several = source is not None and len(self._entries) > len(self.scene.tokenizers)
        room = min(48, width - sum(WIDTHS))
        place = " " + fit(visible(source.name), room // 2 - 1) if source and several else ""
        name = fit(short_name(tokenizer), room - room // 2 * several) + place
        metrics = self._measured.get(entry)
        pending = ".." if source and entry not in self._measured else "-"
        figures = in_columns(metrics) if metrics else (f"{tokenizer.vocab_size:,}", *[pending] * (len(WIDTHS) - 1))
        style = self.palette.accent if tokenizer is self.scene.tokenizer else None
        return [Segment(name, style), Segment("".join(map(str.rjust, figures, WIDTHS)))]

    def _chosen(self) -> Tokenizer:
        if not self._entries:
            raise TokuiError(self.when_empty())
        return self._entries[min(self.cursor, len(self._entries) - 1)][0]

    async def action_choose(self) -> None:
        self.explorer.comparing.use(self._chosen())

    def action_remove(self) -> None:
        self.explorer.comparing.remove(self._chosen())
