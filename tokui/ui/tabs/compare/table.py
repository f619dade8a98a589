"""This table has each tokenizer's figures on each source of the corpus."""

from typing import ClassVar

from rich.segment import Segment

from tokui.analysis.metrics import COLUMNS, in_columns
from tokui.core.errors import TokuiError
from tokui.core.i18n import retranslated, tr, translatable
from tokui.tasks.compare import MeasuredText, Trial, sources_of, trials_of
from tokui.tokenizer.tokenizer import Tokenizer
from tokui.ui.state.features.compare import ActiveTokenizerRequest, MetricsRequest, TokenizerRemovalRequest
from tokui.ui.widgets.keys import key
from tokui.ui.widgets.line_panes import ListPane
from tokui.ui.widgets.lines import Line, distinct_name, fit, flush_right, short_name, widest

WIDTHS = (8, 8, 7, 8, 6, 7, 6, 7, 9)
SPARED = 5  # The column of used tokens gives way to long names.
WIDEST_NAME = 48
HELD_OUT_MARK = "*"


def _name_width(width: int, columns: list[int]) -> int:
    return min(WIDEST_NAME, width - sum(WIDTHS[column] for column in columns))


def _in_columns(texts: list[str], columns: list[int]) -> str:
    return "".join(flush_right(texts[column], WIDTHS[column]) for column in columns)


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

    def scene_changed(self) -> None:
        self.send(MetricsRequest())

    def _rows(self) -> list[tuple[Tokenizer, MeasuredText | None]]:
        """With no text to measure on, each tokenizer still has a row."""
        tokenizers = self.scene.tokenizers
        return [*trials_of(tokenizers, self.scene.run)] or [(tokenizer, None) for tokenizer in tokenizers]

    def lines(self, width: int, height: int) -> list[Line]:
        run = self.scene.run
        title = tr("Tokenizers")
        if run and run.held_out:
            title = tr("On up to 200 kB. Training text flatters this BPE; * is held out")
        elif run and run.corpus:
            title = tr("On the training text (up to 200 kB), which flatters this BPE")
        self.set_titles(title, tr("a Add  Enter Use  x Remove  c Chat"))
        return super().lines(width, height)

    def length(self) -> int:
        return len(self._rows())

    def when_empty(self) -> str:
        return tr("a adds a tokenizer; o opens a corpus to train one on.")

    def _columns(self, width: int) -> list[int]:
        columns = list(range(len(WIDTHS)))
        needed = widest(self._label(tokenizer, source, WIDEST_NAME).rstrip() for tokenizer, source in self._rows())
        if needed > _name_width(width, columns):
            columns.remove(SPARED)
        return columns

    def heading(self, width: int) -> list[Line]:
        columns = self._columns(width)
        names = fit(tr("tokenizer"), _name_width(width, columns)) + _in_columns(list(map(tr, COLUMNS)), columns)
        return [[Segment(names, self.palette.faint)]]

    def _figures(self, tokenizer: Tokenizer, source: MeasuredText | None) -> list[str]:
        filler = "-"
        if source:
            trial = Trial(tokenizer, source)
            if trial not in self.scene.figures:
                filler = ".."
            elif metrics := self.scene.figures[trial]:
                return list(in_columns(metrics))
        return [f"{tokenizer.vocab_size:,}"] + [filler] * (len(WIDTHS) - 1)

    def _label(self, tokenizer: Tokenizer, source: MeasuredText | None, room: int) -> str:
        """Where there are several sources, each row names its own."""
        name = short_name(retranslated(tokenizer.name))
        sources = sources_of(self.scene.run)
        if source is None or len(sources) == 1:
            return fit(name, room)
        source_name = distinct_name(source.name, [other.name for other in sources])
        if source.is_held_out:
            source_name = HELD_OUT_MARK + source_name
        column = min(room // 2, widest(short_name(retranslated(other.name)) for other in self.scene.tokenizers))
        return fit(f"{fit(name, column)} {source_name}", room)

    def row(self, index: int, width: int) -> Line:
        tokenizer, source = self._rows()[index]
        style = self.palette.accent if tokenizer is self.scene.tokenizer else None
        columns = self._columns(width)
        name = self._label(tokenizer, source, _name_width(width, columns))
        return [Segment(name, style), Segment(_in_columns(self._figures(tokenizer, source), columns))]

    def _chosen(self) -> Tokenizer:
        rows = self._rows()
        if not rows:
            raise TokuiError(self.when_empty())
        tokenizer, _ = rows[min(self.cursor, len(rows) - 1)]
        return tokenizer

    async def action_choose(self) -> None:
        self.send(ActiveTokenizerRequest(self._chosen()))

    def action_remove(self) -> None:
        self.send(TokenizerRemovalRequest(self._chosen()))
