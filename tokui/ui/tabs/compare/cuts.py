"""This pane shows the typed text under each tokenizer, lined up character by character."""

import re
from collections import Counter
from collections.abc import Hashable, Iterator, Mapping
from itertools import accumulate, pairwise
from typing import NamedTuple

from rich.cells import cell_len
from rich.segment import Segment
from rich.style import Style

from tokui.core.errors import TokuiError
from tokui.core.i18n import retranslated, tr
from tokui.core.progress import Monitor
from tokui.core.text import token_label
from tokui.tokenizer.pipeline import WORD_END
from tokui.tokenizer.tokenizer import Tokenizer
from tokui.tokenizer.vocab import Token
from tokui.ui.state.requests import Lookup
from tokui.ui.widgets.line_panes import TextPane
from tokui.ui.widgets.lines import Line, fit, flush_right, short_name, widest

SHOWN_CHARACTERS = 2000
COUNT_WIDTH = 5
_HAN = re.compile("[\u3400-\u9fff]")


class WordMark(NamedTuple):
    """A tokenizer puts this between the text's characters: </w> after a word, or a space before it."""

    place: int
    is_before_word: bool
    data: bytes


class CutRow(NamedTuple):
    name: str
    tokens: tuple[Token, ...]
    marks: Mapping[WordMark, Token] = {}


class CutText(NamedTuple):
    text: str
    rows: tuple[CutRow, ...]


class UncutSpan(NamedTuple):
    """No row has a cut within this span of the text."""

    start: int
    end: int
    label: str
    mark: WordMark | None = None
    """A span that holds a mark has no text."""


def _over_its_space(text: str, token: Token) -> Token:
    """Some tokenizers drop a space, and then put one of their own before the next word."""
    is_moved = token.data == b" " and text.endswith(" ", 0, token.start) and text[token.start : token.end].strip()
    return token._replace(start=token.start - 1, end=token.start) if is_moved else token


def _marks(tokenizer: Tokenizer, text: str, tokens: tuple[Token, ...]) -> Iterator[tuple[WordMark, Token]]:
    word_end = WORD_END.encode()
    for token in tokens:
        if tokenizer.pipeline.ends_words and token.kind == "text" and token.data.endswith(word_end):
            yield WordMark(token.end, False, word_end), token
        elif token.data == b" " and not text[token.start : token.end].isspace():
            yield WordMark(token.start, True, token.data), token


def _dictionary_words(text: str) -> tuple[Token, ...]:
    import rjieba

    spans = pairwise(accumulate(map(len, rjieba.cut(text)), initial=0))
    return tuple(Token(number, b"", start, end) for number, (start, end) in enumerate(spans))


class CutsLookup(Lookup[CutText]):
    tokenizers: tuple[Tokenizer, ...]
    text: str

    def find(self, monitor: Monitor) -> CutText:
        rows = []
        for tokenizer in self.tokenizers:
            monitor.check()
            try:
                tokens = tuple(_over_its_space(self.text, token) for token in tokenizer.tokenize(self.text))
            except TokuiError:  # A vocabulary of characters may lack one of the text's.
                tokens = ()
            name = short_name(retranslated(tokenizer.name))
            rows.append(CutRow(name, tokens, dict(_marks(tokenizer, self.text, tokens))))
        if rows and _HAN.search(self.text):
            rows.append(CutRow(tr("jieba words"), _dictionary_words(self.text)))
        return CutText(self.text, tuple(rows))


def _stretches(cut: CutText, longest: int) -> list[UncutSpan]:
    """Cut the text wherever any row does, and after `longest` characters, so that each span fits a line."""
    text = cut.text
    cuts = {0, len(text)}
    for row in cut.rows:
        for token in row.tokens:
            cuts.update((token.start, token.end))
    starts = [edge for start, end in pairwise(sorted(cuts)) for edge in range(start, end, longest)]
    spans = pairwise([*starts, len(text)])
    stretches = [UncutSpan(start, end, token_label(text[start:end].encode())) for start, end in spans]
    for mark in sorted({mark for row in cut.rows for mark in row.marks}):
        stretches.append(UncutSpan(mark.place, mark.place, token_label(mark.data), mark))
    return sorted(stretches, key=lambda stretch: (stretch.start, stretch.end))


def _line_starts(text: str, stretches: list[UncutSpan], room: int) -> list[int]:
    starts, used = [0], 0
    for index, stretch in enumerate(stretches):
        needed = cell_len(stretch.label) + 1
        if used and (used + needed > room or text.endswith("\n", *stretches[index - 1][:2])):
            starts.append(index)
            used = 0
        used += needed
    return starts


class Cuts(TextPane):
    def scene_changed(self) -> None:
        self.send(CutsLookup(self.scene.tokenizers, self.scene.text[:SHOWN_CHARACTERS]))

    @property
    def _is_shortened(self) -> bool:
        return len(self.scene.text) > SHOWN_CHARACTERS

    def depends_on(self) -> Hashable:
        return self.scene.latest(CutsLookup), self._is_shortened, self.top

    def _style(self, token: Token | None, colour: int) -> Style:
        palette = self.palette
        if token is None:
            return Style()
        kinds = {"special": palette.special, "unknown": palette.unknown}
        return kinds.get(token.kind, palette.tokens[colour % len(palette.tokens)])

    def _cells(self, row: CutRow, stretches: list[UncutSpan]) -> list[Line]:
        """Draw each span with the cell after it: a gap at a cut, or a digit where a character is several tokens."""
        palette = self.palette
        token_at: dict[int, Token] = {}
        tokens_in: Counter[int] = Counter()
        only_marks = {token for mark, token in row.marks.items() if token.data == mark.data}
        for token in row.tokens:
            for place in () if token in only_marks else range(token.start, token.end):
                token_at[place] = token
                tokens_in[place] += 1

        def token_in(stretch: UncutSpan) -> Token | None:
            token = token_at.get(stretch.start)
            if stretch.mark is None:
                return token
            return row.marks.get(stretch.mark) or (token if token is token_at.get(stretch.start - 1) else None)

        cells, colour = [], 0
        tokens = pairwise([*map(token_in, stretches), None])
        for (start, _, label, mark), (own, following) in zip(stretches, tokens, strict=True):
            style, is_cut = self._style(own, colour), following is not own
            if mark and mark not in row.marks:
                label = " " * cell_len(label)
            if mark is None and tokens_in[start] > 1:
                after = Segment(str(min(9, tokens_in[start])), palette.warning)
            elif is_cut:
                after = Segment(palette.separator or " ")
            else:
                after = Segment(" ", style)
            cells.append([Segment(label, style), after])
            if is_cut and own:
                colour += 1
        return cells

    def _head(self, row: CutRow, name_width: int, is_first: bool) -> Line:
        name = Segment(fit(row.name, name_width), None if is_first else self.palette.faint)
        count = str(len(row.tokens)) if is_first else ""
        return [name, Segment(flush_right(count, COUNT_WIDTH) + " ", self.palette.strong)]

    def content(self, width: int) -> list[Line]:
        cut = self.scene.latest(CutsLookup)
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
