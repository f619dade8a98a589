"""The typed text under each tokenizer, lined up character by character."""

import re
from collections import Counter
from collections.abc import Hashable
from itertools import accumulate, pairwise
from typing import NamedTuple

from rich.cells import cell_len
from rich.segment import Segment
from rich.style import Style

from tokui.core.display import token_label
from tokui.core.errors import TokuiError
from tokui.core.messages import tr
from tokui.core.progress import Monitor
from tokui.tokenizer.tokens import Token
from tokui.tokenizer.value import Tokenizer
from tokui.ui.state.requests.general import Lookup
from tokui.ui.widgets.columns import flush_right, widest
from tokui.ui.widgets.line_panes import TextPane
from tokui.ui.widgets.lines import Line, fit
from tokui.ui.widgets.names import short_name

SHOWN_CHARACTERS = 2000
COUNT_WIDTH = 5
_HAN = re.compile("[\u3400-\u9fff]")


class Row(NamedTuple):
    name: str
    tokens: tuple[Token, ...]


class CutText(NamedTuple):
    text: str
    rows: tuple[Row, ...]


class Stretch(NamedTuple):
    """Text in which no row has a cut."""

    start: int
    end: int
    label: str


def _dictionary_words(text: str) -> tuple[Token, ...]:
    import rjieba

    spans = pairwise(accumulate(map(len, rjieba.cut(text)), initial=0))
    return tuple(Token(number, b"", start, end) for number, (start, end) in enumerate(spans))


class Cut(Lookup[CutText]):
    tokenizers: tuple[Tokenizer, ...]
    text: str

    def find(self, monitor: Monitor) -> CutText:
        rows = []
        for tokenizer in self.tokenizers:
            monitor.check()
            try:
                tokens = tuple(tokenizer.tokenize(self.text))
            except TokuiError:  # A vocabulary of characters that lacks one.
                tokens = ()
            rows.append(Row(short_name(tokenizer.name), tokens))
        if rows and _HAN.search(self.text):
            rows.append(Row(tr("jieba words"), _dictionary_words(self.text)))
        return CutText(self.text, tuple(rows))


def _stretches(cut: CutText, longest: int) -> list[Stretch]:
    """One that might not fit a line is cut after `longest` characters."""
    text = cut.text
    cuts = {0, len(text)}
    for row in cut.rows:
        for token in row.tokens:
            cuts.update((token.start, token.end))
    starts = [edge for start, end in pairwise(sorted(cuts)) for edge in range(start, end, longest)]
    return [Stretch(start, end, token_label(text[start:end].encode())) for start, end in pairwise([*starts, len(text)])]


def _line_starts(text: str, stretches: list[Stretch], room: int) -> list[int]:
    starts, used = [0], 0
    for index, stretch in enumerate(stretches):
        needed = cell_len(stretch.label) + 1
        if used and (used + needed > room or text[stretch.start - 1] == "\n"):
            starts.append(index)
            used = 0
        used += needed
    return starts


class Cuts(TextPane):
    def scene_changed(self) -> None:
        self.send(Cut(self.scene.tokenizers, self.scene.text[:SHOWN_CHARACTERS]))

    @property
    def _is_shortened(self) -> bool:
        return len(self.scene.text) > SHOWN_CHARACTERS

    def depends_on(self) -> Hashable:
        return self.scene.latest(Cut), self._is_shortened, self.top

    def _style(self, token: Token | None, colour: int) -> Style:
        palette = self.palette
        if token is None:
            return Style()
        kinds = {"special": palette.special, "unknown": palette.unknown}
        return kinds.get(token.kind, palette.tokens[colour % len(palette.tokens)])

    def _cells(self, row: Row, stretches: list[Stretch]) -> list[Line]:
        """Each stretch with the cell after it: a gap at a cut, a digit where one character is several tokens."""
        palette = self.palette
        token_at: dict[int, Token] = {}
        tokens_in: Counter[int] = Counter()
        for token in row.tokens:
            for place in range(token.start, token.end):
                token_at[place] = token
                tokens_in[place] += 1
        cells, colour = [], 0
        for start, end, label in stretches:
            style = self._style(token_at.get(start), colour)
            is_cut = token_at.get(end) is not token_at.get(start)
            if tokens_in[start] > 1:
                after = Segment(str(min(9, tokens_in[start])), palette.warning)
            elif is_cut:
                after = Segment(palette.separator or " ")
            else:
                after = Segment(" ", style)
            cells.append([Segment(label, style), after])
            if is_cut:
                colour += 1
        return cells

    def _head(self, row: Row, name_width: int, is_first: bool) -> Line:
        name = Segment(fit(row.name, name_width), None if is_first else self.palette.faint)
        count = str(len(row.tokens)) if is_first else ""
        return [name, Segment(flush_right(count, COUNT_WIDTH) + " ", self.palette.strong)]

    def content(self, width: int) -> list[Line]:
        cut = self.scene.latest(Cut)
        if cut is None or not cut.text or not cut.rows:
            self.set_titles(tr("Cuts"))
            advice = tr("Type some text (i), and add tokenizers (a) to see where each one cuts it.")
            return self.hint(advice, width) if cut else []
        title = tr("Cuts")
        if self._is_shortened:
            title = tr("Cuts in the first {limit:,} characters", limit=SHOWN_CHARACTERS)
        self.set_titles(title, tr("a digit counts the tokens in one character"))
        name_width = min(width // 4, widest(row.name for row in cut.rows))
        room = max(12, width - name_width - COUNT_WIDTH - 1)
        stretches = _stretches(cut, longest=room // 2 - 1)
        cells = [self._cells(row, stretches) for row in cut.rows]
        lines: list[Line] = []
        for first, last in pairwise([*_line_starts(cut.text, stretches, room), len(stretches)]):
            if lines:
                lines.append([])
            for row, row_cells in zip(cut.rows, cells, strict=True):
                head = self._head(row, name_width, is_first=first == 0)
                lines.append(head + [segment for cell in row_cells[first:last] for segment in cell])
        return lines
