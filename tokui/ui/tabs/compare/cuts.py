"""The typed text under each tokenizer, lined up character by character."""

import re
from collections import Counter
from collections.abc import Hashable
from itertools import accumulate, pairwise
from typing import NamedTuple

from rich.cells import cell_len
from rich.segment import Segment
from rich.style import Style

from tokui.core.display import token_label, visible
from tokui.core.errors import TokuiError
from tokui.tokenizer.value import Token, Tokenizer
from tokui.ui.widgets.line_panes import TextPane
from tokui.ui.widgets.lines import Line, fit

SHOWN_CHARACTERS = 2000
_HAN = re.compile("[\u3400-\u9fff]")


class Row(NamedTuple):
    name: str
    tokens: list[Token]


def short_name(tokenizer: Tokenizer) -> str:
    return visible(tokenizer.name.rstrip("/").rpartition("/")[2] or tokenizer.name)


def _dictionary_words(text: str) -> list[Token]:
    import rjieba

    spans = pairwise(accumulate(map(len, rjieba.cut(text)), initial=0))
    return [Token(number, b"", start, end) for number, (start, end) in enumerate(spans)]


def _edges(rows: list[Row], length: int, longest: int) -> list[int]:
    """Wherever any row cuts. A stretch between them that might not fit a line is cut too."""
    edges = sorted({0, length, *(edge for row in rows for token in row.tokens for edge in (token.start, token.end))})
    return [edge for start, end in pairwise(edges) for edge in range(start, end, longest)] + [length]


class Cuts(TextPane):
    def _rows(self, text: str) -> list[Row]:
        rows = []
        for tokenizer in self.scene.tokenizers:
            try:
                rows.append(Row(short_name(tokenizer), tokenizer.tokenize(text)))
            except TokuiError:
                rows.append(Row(short_name(tokenizer), []))
        return rows + ([Row("jieba words", _dictionary_words(text))] if _HAN.search(text) else [])

    def _cells(self, row: Row, stretches: list[tuple[int, int, str]], length: int) -> list[Line]:
        """Each stretch with the cell after it: a gap at a cut, a digit where one character is several tokens."""
        palette, owners = self.palette, [-1] * (length + 1)
        shared: Counter[int] = Counter()
        for number, token in enumerate(row.tokens):
            owners[token.start : token.end] = [number] * (token.end - token.start)
            shared.update(range(token.start, token.end))
        cells, colour = [], 0
        for start, end, label in stretches:
            owner, style = owners[start], Style()
            if owner >= 0:
                kinds = {"special": palette.special, "unknown": palette.unknown}
                style = kinds.get(row.tokens[owner].kind, palette.tokens[colour % len(palette.tokens)])
            is_cut = owners[end] != owner
            gap = Segment(palette.separator or " ") if is_cut else Segment(" ", style)
            cells.append(
                [
                    Segment(label, style),
                    Segment(str(min(9, shared[start])), palette.warning) if shared[start] > 1 else gap,
                ]
            )
            colour += is_cut
        return cells

    def depends_on(self) -> Hashable:
        return self.scene.tokenizers, self.scene.text, self.top

    def content(self, width: int) -> list[Line]:
        text = self.scene.text[:SHOWN_CHARACTERS]
        if not text or not self.scene.tokenizers:
            return self.hint("Type some text (i), and add tokenizers (a) to see where each one cuts it.", width)
        rows = self._rows(text)
        whole = "" if text == self.scene.text else f" in the first {SHOWN_CHARACTERS:,} characters"
        self.set_titles(f"Cuts{whole}", "a digit counts the tokens in one character")
        name_width = min(width // 4, max(cell_len(row.name) for row in rows))
        room = max(12, width - name_width - 6)
        edges = _edges(rows, len(text), room // 2 - 1)
        stretches = [(start, end, token_label(text[start:end].encode())) for start, end in pairwise(edges)]
        cells = [self._cells(row, stretches, len(text)) for row in rows]
        breaks, used = [0], 0
        for index, (start, _, label) in enumerate(stretches):
            if used and (used + cell_len(label) + 1 > room or text[start - 1] == "\n"):
                breaks, used = [*breaks, index], 0
            used += cell_len(label) + 1
        lines: list[Line] = []
        for first, last in pairwise([*breaks, len(stretches)]):
            for row, row_cells in zip(rows, cells, strict=True):
                head = [Segment(fit(row.name, name_width), self.palette.faint if first else None)]
                head.append(Segment(f"{'' if first else len(row.tokens):>5} ", self.palette.strong))
                lines.append(head + [segment for cell in row_cells[first:last] for segment in cell])
            lines.append([])
        return lines[:-1]
