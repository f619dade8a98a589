"""This pane shows the corpus as tokens, with colour on those that the run has learned."""

from collections.abc import Hashable, Iterator
from itertools import chain, islice, pairwise

from rich.cells import cell_len
from rich.segment import Segment
from rich.style import Style

from tokui.analysis.corpus_tokens import PlacedToken, tokens_from
from tokui.analysis.vocab import is_learned
from tokui.core.i18n import tr
from tokui.core.text import CLOSING, INSIDE, colour_index, token_label
from tokui.tokenizer.labels import Label, label_tokens
from tokui.tokenizer.vocab import Token
from tokui.training.trainer import Snapshot
from tokui.ui.state.features.contexts import ScrollRequest
from tokui.ui.widgets.line_panes import ScrollingPane
from tokui.ui.widgets.lines import Line, width_of

BYTES_PER_CELL = 3
BATCH = 60  # A long line is labelled about this many tokens at a time, so little is read beyond the last row.
_UNSTYLED, _UNDERLINED = Style(), Style(underline=True)
_CLOSING = (*CLOSING, INSIDE)
_PlacedLine = tuple[int, Line]
"""This pairs the place in the spool where a row starts with the row."""


def _is_lone_symbol(run: Snapshot, token: Token) -> bool:
    """A character that no step has touched needs no mark at its edges, as a byte or </w> does."""
    if run.tokenizer.base or is_learned(run.tokenizer, token.id):
        return False
    return len(token_label(token.data, running_text=True)) == 1


def _starts_afresh(placed: PlacedToken, before: PlacedToken, batched: int) -> bool:
    """A suspect is judged by its line, so a batch ends with one. A long line is cut before a word."""
    if "\n" in placed.gap or before.token.data.endswith(b"\n"):
        return True
    if batched < BATCH or placed.pairs_with_previous:
        return False
    return placed.token.start >= before.token.end and placed.last_character.isalpha()


def _labelled(styled: Iterator[tuple[PlacedToken, Style]]) -> Iterator[tuple[PlacedToken, Style, Label]]:
    batch: list[tuple[PlacedToken, Style]] = []
    for entry in chain(styled, [None]):
        if entry is None or (batch and _starts_afresh(entry[0], batch[-1][0], len(batch))):
            labels = label_tokens([placed.token for placed, _ in batch], running_text=True)
            yield from ((placed, style, label) for (placed, style), label in zip(batch, labels, strict=True))
            batch = []
        if entry:
            batch.append(entry)


class CorpusText(ScrollingPane):
    _keys = ""
    _found: int | None = None

    def offer(self, keys: str) -> None:
        """Name these keys on the lower border."""
        self._keys = keys
        self._show_titles()

    def _show_titles(self) -> None:
        run, place = self.scene.run, self.scene.place
        if run and run.corpus and place:
            self.set_titles(tr("Text {share:.0%}", share=place / run.corpus.spool.size), self._keys)
        else:
            self.set_titles(tr("Text"), self._keys)

    def _styled(self, run: Snapshot, tokens: Iterator[PlacedToken]) -> Iterator[tuple[PlacedToken, Style]]:
        palette, subject = self.palette, self.scene.marked
        newest = run.vocabulary.size - 1 if run.step and self.scene.merging else None
        colour, shade, completes_pair, after_mark = -1, -1, False, False
        for placed, following in pairwise(chain(tokens, [None])):
            assert placed is not None
            token = placed.token
            colour = colour_index(token.id, colour, len(palette.tokens))
            shade = colour_index(token.id, shade, len(palette.old))
            pair = (token.id, following.token.id) if following and following.pairs_with_previous else None
            if completes_pair or subject in (pair, (token.id,)):
                style = palette.marked[after_mark] + (_UNDERLINED if placed.place == self.scene.found else None)
                completes_pair, after_mark = not completes_pair and pair == subject, not after_mark
            else:
                if token.id == newest:
                    plain = palette.newest
                elif _is_lone_symbol(run, token):
                    plain = _UNSTYLED
                else:
                    plain = palette.token_style(run.tokenizer, token.id, colour, shade)
                style = {"special": palette.special, "unknown": palette.unknown}.get(token.kind, plain)
                after_mark = False
            yield placed, style

    def _rows(self, start: int, length: int, width: int) -> Iterator[_PlacedLine]:
        """Closing punctuation or the rest of a character that does not fit takes the token before to the next row."""
        run, palette = self.scene.require_run(), self.palette
        assert run.corpus is not None
        row: _PlacedLine = (start, [])
        used, ended = 0, False
        fresh = start, 0  # This is the place and the first segment of the row's last token that may start a row.
        tokens = tokens_from(run.corpus.spool, run.tokenizer, start, length)
        for placed, style, label in _labelled(self._styled(run, tokens)):
            data = placed.token.data
            parts = [Segment(" ", palette.faint)] if placed.gap and "\n" not in placed.gap else []
            for wrapped in label.wrapped(width - 1, cell_len):
                parts += palette.segments(wrapped, style)
            parts += [Segment(palette.separator, palette.faint)] if palette.separator else []
            ended |= "\n" in placed.gap
            closes = not ended and label.text.startswith(_CLOSING)
            if not closes:
                fresh = placed.place, len(row[1])
            for part in parts:
                size = cell_len(part.text)
                if row[1] and (ended or used + size > width):
                    carried = row[1][fresh[1] :] if closes and fresh[1] else []
                    if not carried or width_of(carried) + size > width:
                        carried, fresh = [], (placed.place, len(row[1]))
                    yield row[0], row[1][: fresh[1]]
                    row, used, fresh = (fresh[0], carried), width_of(carried), (fresh[0], 0)
                row[1].append(part)
                used, ended = used + size, False
            ended = b"\n" in data
        yield row

    def _start_of_rows_before(self, place: int, count: int) -> int:
        width = self.size.width
        start = max(0, place - BYTES_PER_CELL * width * (count + 1))
        starts = [row[0] for row in self._rows(start, place - start, width) if row[0] < place]
        return starts[max(0, len(starts) - count)] if starts else start

    def depends_on(self) -> Hashable:
        scene = self.scene
        return scene.run and (id(scene.run.corpus), scene.run.vocabulary), scene.marked, scene.place, scene.found

    def scene_changed(self) -> None:
        """Scroll to where a jump has landed. That takes the pane's width, so the controller cannot do it."""
        self._show_titles()
        found = self.scene.found
        if found != self._found and self.size.width:
            self._found = found
            if found is not None:
                self.send(ScrollRequest(self._start_of_rows_before(found, 1), found))

    def on_resize(self) -> None:
        self.scene_changed()

    def lines(self, width: int, height: int) -> list[Line]:
        run = self.scene.run
        if run is None or run.corpus is None:
            return self.hint(tr("The corpus is not loaded.") if run else "", width)
        rows = self._rows(self.scene.place, BYTES_PER_CELL * width * height * 2 // 3, width)
        return [line for _, line in islice(rows, height)]

    def action_move(self, by: int) -> None:
        run, place, (width, height) = self.scene.run, self.scene.place, self.size
        if run is None or run.corpus is None or not width:
            return
        if abs(by) > height:
            place = 0 if by < 0 else self._start_of_rows_before(run.corpus.spool.size, height)
        elif by < 0:
            place = self._start_of_rows_before(place, -by)
        else:
            later = (start for start, _ in self._rows(place, BYTES_PER_CELL * width * (by + 1), width) if start > place)
            place = [place, *islice(later, by)][-1]
        self.send(ScrollRequest(place))
