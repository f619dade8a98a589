"""This pane lines up the tokens that each tokenizer makes of the typed text. A gap is a cut, and nothing else is."""

import re
from collections import defaultdict
from collections.abc import Hashable, Iterator, Sequence
from dataclasses import dataclass
from itertools import accumulate, groupby, pairwise
from typing import NamedTuple

from rich.cells import cell_len
from rich.segment import Segment

from tokui.core.errors import TokuiError
from tokui.core.i18n import tr
from tokui.core.progress import Monitor
from tokui.core.text import INSIDE, colour_indices
from tokui.tokenizer.labels import label_tokens
from tokui.tokenizer.tokenizer import Tokenizer
from tokui.tokenizer.vocab import Token, Vocabulary
from tokui.ui.state.requests import Lookup
from tokui.ui.widgets.colours import Palette
from tokui.ui.widgets.line_panes import TextPane
from tokui.ui.widgets.lines import Line, fit, flush_right, widest, width_of

COUNT_WIDTH = 5
NARROWEST = 12
_HAN = re.compile("[\u3400-\u9fff]")

Anchor = tuple[int, int]
"""This is a place in the text, and a count of the full lines that the tokens starting there have taken."""


class CutRow(NamedTuple):
    name: str
    tokens: Sequence[Token] | None
    """This is None where the tokenizer cannot encode the text, as a vocabulary that lacks a character cannot."""
    vocabulary: Vocabulary | None = None

    @property
    def total(self) -> str:
        return "-" if self.tokens is None else f"{len(self.tokens):,}"


@dataclass(frozen=True, eq=False)
class LinedUp:
    lines: list[Line]
    has_cut_character: bool


def _dictionary_words(text: str) -> list[Token]:
    import rjieba

    spans = pairwise(accumulate(map(len, rjieba.cut(text)), initial=0))
    return [Token(number, text[start:end].encode(), start, end) for number, (start, end) in enumerate(spans)]


def _anchored(row: CutRow, room: int, palette: Palette, monitor: Monitor) -> dict[Anchor, Line]:
    """Draw each token whole, with a gap after it. Those that start in one character, as its bytes do, go together."""
    tokens = row.tokens or ()
    labels = label_tokens(tokens, row.vocabulary)
    colours = colour_indices([token.id for token in tokens], len(palette.tokens))
    kinds, gap = {"special": palette.special, "unknown": palette.unknown}, Segment(palette.separator or " ")
    starts = list(accumulate((token.start for token in tokens), max))
    drawn: dict[Anchor, Line] = defaultdict(list)
    for start, places in groupby(range(len(tokens)), starts.__getitem__):
        monitor.check()
        full_lines = used = 0
        for place in places:
            style = kinds.get(tokens[place].kind, palette.tokens[colours[place]])
            for parts in labels[place].wrapped(room - 1, cell_len):
                segments = [*palette.segments(parts, style), gap]
                if used and used + width_of(segments) > room:
                    full_lines, used = full_lines + 1, 0
                drawn[start, full_lines] += segments
                used += width_of(segments)
    return drawn


def _blocks(text: str, rows: Sequence[dict[Anchor, Line]], room: int, monitor: Monitor) -> Iterator[list[Line]]:
    """Yield a line for each row at a time. Tokens that start at one place in the text start in one column."""
    lines: list[Line] = [[] for _ in rows]
    ends, column, before = [0] * len(rows), -1, 0
    for anchor in sorted({anchor for row in rows for anchor in row}):
        monitor.check()
        here = {number: row[anchor] for number, row in enumerate(rows) if anchor in row}
        column = max(column + 1, *(ends[number] for number in here))
        is_full = column + max(map(width_of, here.values())) > room
        if any(lines) and (is_full or text.find("\n", before, anchor[0]) >= 0):
            yield lines
            lines, ends, column = [[] for _ in rows], [0] * len(rows), 0
        for number, segments in here.items():
            lines[number] += [Segment(" " * (column - ends[number])), *segments]
            ends[number] = column + width_of(segments)
        before = anchor[0]
    yield lines


class CutsLookup(Lookup[LinedUp]):
    """All of the text is laid out here, so that scrolling costs nothing however long it is."""

    tokenizers: tuple[tuple[str, Tokenizer], ...]
    text: str
    width: int
    palette: Palette

    def _rows(self, monitor: Monitor) -> Iterator[CutRow]:
        for name, tokenizer in self.tokenizers:
            monitor.check()
            try:
                yield CutRow(name, tokenizer.tokenize(self.text), tokenizer.vocabulary)
            except TokuiError:
                yield CutRow(name, None)
        if _HAN.search(self.text):
            yield CutRow(tr("jieba words"), _dictionary_words(self.text))

    def find(self, monitor: Monitor) -> LinedUp:
        if not (self.text and self.tokenizers):
            return LinedUp([], False)
        rows, palette = list(self._rows(monitor)), self.palette
        name_width = min(self.width // 4, widest(row.name for row in rows))
        count_width = max(COUNT_WIDTH, widest(row.total for row in rows) + 1)
        room = max(NARROWEST, self.width - name_width - count_width - 1)
        drawn = [_anchored(row, room, palette, monitor) for row in rows]
        lines: list[Line] = []
        for number, block in enumerate(_blocks(self.text, drawn, room, monitor)):
            lines += [[]] if number else []
            for row, line in zip(rows, block, strict=True):
                name = Segment(fit(row.name, name_width), palette.faint if number else None)
                total = Segment(flush_right("" if number else row.total, count_width) + " ", palette.strong)
                lines.append([name, total, *line])
        return LinedUp(lines, any(segment.text.startswith(INSIDE) for line in lines for segment in line))


class Cuts(TextPane):
    def scene_changed(self) -> None:
        scene = self.scene
        if self.size.width:
            named = tuple((scene.name_of(tokenizer), tokenizer) for tokenizer in scene.tokenizers)
            self.send(CutsLookup(named, scene.text, self.size.width, self.palette))

    def on_mount(self) -> None:
        self.app.theme_changed_signal.subscribe(self, lambda _: self.on_resize())

    def on_resize(self) -> None:
        if self.in_view:
            self.scene_changed()

    def depends_on(self) -> Hashable:
        return self.scene.latest(CutsLookup), self.top

    def content(self, width: int) -> list[Line]:
        found = self.scene.latest(CutsLookup)
        legend = tr("{dot} begins inside a character", dot=INSIDE) if found and found.has_cut_character else ""
        self.set_titles(tr("Cuts"), legend)
        if found and not found.lines:
            return self.hint(tr("Type some text (i), and add tokenizers (a) to see where each one cuts it."), width)
        return found.lines if found else []
