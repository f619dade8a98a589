"""This table has each tokenizer's figures on each source of the corpus or, without one, on the typed text."""

from collections.abc import Sequence
from contextlib import suppress
from functools import partial
from typing import Any, ClassVar

from rich.segment import Segment

from tokui.analysis.metrics import COLUMNS, FIELDS, RARE_FIELDS, Metrics, in_columns, measure
from tokui.core.errors import TokuiError
from tokui.core.i18n import tr, translatable
from tokui.core.progress import Monitor
from tokui.core.text import distinct_name
from tokui.tasks.compare import MeasuredText, Trial, sources_of, trials_of
from tokui.tokenizer.tokenizer import Tokenizer
from tokui.ui.state.features.compare import ActiveTokenizerRequest, MetricsRequest, TokenizerRemovalRequest
from tokui.ui.state.requests import Lookup
from tokui.ui.tabs.compare.matrix import FRAME_ROWS, HELD_OUT_MARK
from tokui.ui.widgets.keys import key
from tokui.ui.widgets.lines import Line, fit, flush_right, widest
from tokui.ui.widgets.table import Column, Table

WIDTHS = (8, 8, 7, 8, 6, 7, 6, 7, 9)
SPARED = 5  # The column of used tokens gives way to long names.
WIDEST_NAME = 48


def _name_width(width: int, columns: list[int]) -> int:
    return min(WIDEST_NAME, width - sum(WIDTHS[column] for column in columns))


def _in_columns(texts: list[str], columns: list[int]) -> str:
    return "".join(flush_right(texts[column], WIDTHS[column]) for column in columns)


class TypedMetricsLookup(Lookup[dict[Tokenizer, Metrics]]):
    tokenizers: tuple[Tokenizer, ...]
    text: str

    def find(self, monitor: Monitor) -> dict[Tokenizer, Metrics]:
        figures = {}
        for tokenizer in self.tokenizers if self.text else ():
            monitor.check()
            with suppress(TokuiError):  # A vocabulary of characters may lack one of the text's.
                figures[tokenizer] = measure(tokenizer, [self.text], with_bigrams=False)
        return figures


class MetricsTable(Table):
    BINDINGS: ClassVar = [
        key(
            "enter",
            "choose",
            translatable("Use"),
            translatable("Use this tokenizer in Tokenize, Vocabulary and the chat"),
        ),
        key("x,delete", "remove", translatable("Remove"), translatable("Take this tokenizer out of the comparison")),
    ]
    FOOTER = ("i", "a", "right", "r", "enter", "x", "greater_than_sign", "m", "c", "w", "y", "o")
    has_all_measures = False

    def can_act(self, action: str) -> bool:
        if action == "remove":
            return bool(self.scene.others)
        if action == "choose":
            return len(self.scene.tokenizers) > 1
        return self.length() > 1 or not action.startswith(("sort_by", "reverse"))

    def scene_changed(self) -> None:
        self.send(MetricsRequest() if self.scene.run else TypedMetricsLookup(self.scene.tokenizers, self.scene.text))
        self.on_resize()

    def on_resize(self) -> None:
        """The rest of the tab is for the text."""
        self.styles.height = min(max(1, self.length()) + FRAME_ROWS, max(FRAME_ROWS + 2, self.app.size.height // 3))

    def _rows(self) -> list[tuple[Tokenizer, MeasuredText | None]]:
        """With no corpus to measure on, each tokenizer still has a row."""
        tokenizers = self.scene.tokenizers
        return [*trials_of(tokenizers, self.scene.run)] or [(tokenizer, None) for tokenizer in tokenizers]

    def lines(self, width: int, height: int) -> list[Line]:
        run = self.scene.run
        title = tr("Tokenizers") if run or not self.scene.text else tr("On the typed text")
        if run and run.held_out:
            title = tr("On up to 200 kB. Training text flatters this BPE; * is held out")
        elif run and run.corpus:
            title = tr("On the training text (up to 200 kB), which flatters this BPE")
        keys = tr("a Add  W Train WordPiece  U Train Unigram  c Chat") if run and run.corpus else ""
        self.set_titles(title, keys)
        return super().lines(width, height)

    def length(self) -> int:
        return len(self._rows())

    def when_empty(self) -> str:
        return tr("a adds a tokenizer; o opens a corpus to train one on.")

    def _shown_columns(self, width: int) -> list[int]:
        has_all = self.has_all_measures and self.scene.run  # The rare ones say nothing about a few typed lines.
        columns = [column for column, field in enumerate(FIELDS) if has_all or field not in RARE_FIELDS]
        needed = widest(self._label(tokenizer, source, WIDEST_NAME).rstrip() for tokenizer, source in self._rows())
        if needed > _name_width(width, columns):
            columns.remove(SPARED)
        return columns

    def rows_source(self) -> object:
        return self.scene

    def _value(self, column: int, index: int) -> Any:
        tokenizer, source = self._rows()[index]
        metrics = self._metrics(tokenizer, source)
        return getattr(metrics, FIELDS[column], None) if column else tokenizer.vocab_size

    def columns(self) -> Sequence[Column]:
        name = Column(tr("tokenizer"), lambda index: self.scene.name_of(self._rows()[index][0]).casefold())
        shown = self._shown_columns(self.size.width - 1)
        return [name, *(Column(tr(COLUMNS[column]), partial(self._value, column)) for column in shown)]

    def heading(self, width: int) -> list[Line]:
        columns = self._shown_columns(width)
        names = fit(tr("tokenizer"), _name_width(width, columns)) + _in_columns(list(map(tr, COLUMNS)), columns)
        return [[Segment(names, self.palette.faint)]]

    def _metrics(self, tokenizer: Tokenizer, source: MeasuredText | None) -> Metrics | None:
        if source:
            return self.scene.figures.get(Trial(tokenizer, source))
        return None if self.scene.run else (self.scene.latest(TypedMetricsLookup) or {}).get(tokenizer)

    def _figures(self, tokenizer: Tokenizer, source: MeasuredText | None) -> list[str]:
        if metrics := self._metrics(tokenizer, source):
            return list(in_columns(metrics))
        is_to_come = source and Trial(tokenizer, source) not in self.scene.figures
        return [f"{tokenizer.vocab_size:,}"] + [".." if is_to_come else "-"] * (len(WIDTHS) - 1)

    def _label(self, tokenizer: Tokenizer, source: MeasuredText | None, room: int) -> str:
        """Where there are several sources, each row names its own."""
        name = self.scene.name_of(tokenizer)
        sources = sources_of(self.scene.run)
        if source is None or len(sources) == 1:
            return fit(name, room)
        source_name = distinct_name(source.name, [other.name for other in sources])
        if source.is_held_out:
            source_name = HELD_OUT_MARK + source_name
        column = min(room // 2, widest(map(self.scene.name_of, self.scene.tokenizers)))
        return fit(f"{fit(name, column)} {source_name}", room)

    def row(self, index: int, width: int) -> Line:
        tokenizer, source = self._rows()[index]
        style = self.palette.accent if tokenizer is self.scene.tokenizer else None
        columns = self._shown_columns(width)
        name = self._label(tokenizer, source, _name_width(width, columns))
        return [Segment(name, style), Segment(_in_columns(self._figures(tokenizer, source), columns))]

    def _chosen(self) -> Tokenizer:
        if not self.length():
            raise TokuiError(self.when_empty())
        tokenizer, _ = self._rows()[self.chosen_index]
        return tokenizer

    async def action_choose(self) -> None:
        self.send(ActiveTokenizerRequest(self._chosen()))

    def action_remove(self) -> None:
        self.send(TokenizerRemovalRequest(self._chosen()))
