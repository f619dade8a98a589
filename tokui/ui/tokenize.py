"""The pane that is always in view: typed text, its tokens over their ids, and why each one is what it is."""

import textwrap
from bisect import bisect_left
from collections.abc import Sequence
from typing import ClassVar

from rich.cells import cell_len
from rich.segment import Segment
from textual import events
from textual.app import ComposeResult

from tokui.analysis.explanation import merges_behind, pair_label
from tokui.core.display import colour_indices, counted, is_partial
from tokui.core.errors import TokuiError
from tokui.tokenizer.chips import Chip, chip_rows, wrap_cells
from tokui.tokenizer.ids import parse_ids
from tokui.tokenizer.value import Token, Tokenizer
from tokui.ui.widgets.dialogs import Prompt
from tokui.ui.widgets.fields import TextField, typed_so_far
from tokui.ui.widgets.lines import Line, fit, paragraph
from tokui.ui.widgets.panel import Panel, Part, key

QUICK_TEXT = 2000  # Characters. Longer text is tokenized off the event loop.
WINDOW = 1000  # Tokens that are laid out at a time.


class Chips(Panel, can_focus=True):
    BINDINGS: ClassVar = [
        key("left", "move(-1)", "Previous", "To the previous token", show=True),
        key("right", "move(1)", "Next", "To the next token", show=True),
        key("up", "row(-1)", "Up", "A row up"),
        key("down", "row(1)", "Down", "A row down"),
        key("home", "end(-1)", "First", "To the first token"),
        key("end", "end(1)", "Last", "To the last token"),
    ]
    takes_arrows = True
    tokens: Sequence[Token] = ()
    tokenizer: Tokenizer | None = None
    character = 0
    """The place in the text that is kept in view, so that the cursor stays put when a step changes the tokens."""
    _cursor = 0
    _shown: Sequence[list[Chip]] = ()
    _first = 0

    def show_tokens(self, tokenizer: Tokenizer | None, tokens: Sequence[Token]) -> None:
        self.tokenizer, self.tokens = tokenizer, tokens
        self.follow(self.character)

    def follow(self, character: int) -> None:
        self.character = character
        self._cursor = max(0, min(len(self.tokens) - 1, bisect_left(self.tokens, character + 1, key=lambda t: t.end)))
        self._announce()

    def _announce(self) -> None:
        if self.has_focus and self.tokens and (run := self.scene.run) and run.tokenizer is self.tokenizer:
            self.session.change(subject=(self.tokens[self._cursor].id,))
        self.redraw()

    def _rows(self, width: int) -> tuple[list[list[Chip]], int]:
        self._first = self._cursor // WINDOW * WINDOW
        rows = chip_rows(self.tokens[self._first : self._first + WINDOW], width, cell_len)
        return rows, next(y for y, row in enumerate(rows) if row[-1].place >= self._cursor - self._first)

    def _why(self, token: Token, width: int) -> list[Line]:
        text = "" if is_partial(token.data) else token.data.decode()
        points = " ".join(f"U+{ord(character):04X}" for character in text[:40]) or "part of a character"
        facts = f"id {token.id}   bytes {token.data[:80].hex(' ').upper()}   {points}"
        story = {"special": "A special token: it is never split.", "unknown": "Unknown: not in the vocabulary."}
        built = story.get(token.kind, "")
        if not built and (run := self.scene.run) and run.tokenizer is self.tokenizer:
            vocabulary = run.vocabulary
            merges = merges_behind(run, token.id)[:60]
            steps = [f"step {step}: {pair_label(vocabulary, pair, 12)}" for step, pair in merges]
            fallback = "A byte of a character that is not in the alphabet." * run.tokenizer.is_byte_token(token.id)
            built = ",  ".join(steps) or fallback or "A base symbol: no merge so far takes it in here."
        return [*paragraph(facts, width, self.palette.accent)[:2], *paragraph(built, width)]

    def lines(self, width: int, height: int) -> list[Line]:
        if not self.tokens:
            return self.hint("" if self.tokenizer else "Tokens appear here once a corpus is open.", width)
        palette, focused = self.palette, self.has_focus
        why = self._why(self.tokens[self._cursor], width)[: max(0, height - 2)] if focused else []
        rows, current = self._rows(width)
        room = max(1, (height - len(why)) // 2)
        self._shown = rows[current // room * room :][:room]
        tokens = self.tokens[self._first : self._first + WINDOW]
        colours = colour_indices([token.id for token in tokens], len(palette.tokens))
        lines: list[Line] = []
        for row in self._shown:
            labels, numbers = [], []
            for chip in row:
                kinds = {"special": palette.special, "unknown": palette.unknown}
                style = kinds.get(tokens[chip.place].kind, palette.tokens[colours[chip.place]])
                chosen = focused and chip.place == self._cursor - self._first
                labels += [Segment(fit(chip.label, chip.width), palette.marked[0] if chosen else style)]
                labels += [Segment(palette.separator or " ", palette.faint)]
                numbers.append(Segment(chip.number.ljust(chip.width + 1), palette.strong if chosen else palette.faint))
            lines += [labels, numbers]
        return lines + why

    def action_move(self, by: int) -> None:
        if self.tokens:
            self._cursor = max(0, min(self._cursor + by, len(self.tokens) - 1))
            self.character = self.tokens[self._cursor].start
            self._announce()

    def action_end(self, direction: int) -> None:
        self.action_move(direction * len(self.tokens))

    def action_row(self, by: int) -> None:
        if self.tokens:
            rows, current = self._rows(self.size.width)
            self.action_move(len(rows[current]) if by > 0 else -len(rows[max(0, current - 1)]))

    def on_focus(self) -> None:
        self.call_later(self._announce)

    def on_click(self, event: events.Click) -> None:
        x = event.x
        for chip in self._shown[event.y // 2] if event.y // 2 < len(self._shown) else ():
            if (x := x - chip.width - 1) < 0:
                self.action_move(self._first + chip.place - self._cursor)
                break


class TokenizePane(Part):
    def __init__(self) -> None:
        super().__init__(classes="box")
        self.field, self.chips = TextField("Type or paste any text"), Chips()
        self._source: object = None
        self._suggested = ""

    def compose(self) -> ComposeResult:
        self.entitle("Tokenize")
        yield from (self.field, self.chips)

    def on_mount(self) -> None:
        self.suggest()

    def fill(self, text: str, ids: Sequence[int] = ()) -> None:
        self.field.text = text
        self.session.change(text=self.field.text, ids=tuple(ids))

    def suggest(self) -> None:
        """Fill the field with the start of the corpus, unless it holds the user's own text."""
        run = self.scene.run
        if run and run.corpus and self.field.text in ("", self._suggested):
            lines = (line.strip() for text in run.corpus.spool.excerpts(1, 2000) for line in text.splitlines())
            first = next((textwrap.wrap(line, 44)[0] for line in lines if len(line) > 3), "")
            self._suggested = wrap_cells(first, 44, cell_len)[0]
            if self.field.text != self._suggested:
                self.fill(self._suggested)

    def on_text_area_changed(self) -> None:
        if self.field.text != self.scene.text:
            self.chips.character = self.field.cursor_offset
            self.session.change(text=self.field.text, ids=())

    def on_text_area_selection_changed(self) -> None:
        if self.field.has_focus:
            self.chips.follow(self.field.cursor_offset)

    def redraw(self) -> None:
        scene = self.scene
        tokenizer, text = scene.tokenizer, scene.text
        if (tokenizer, text, scene.ids, scene.others) == self._source:
            return
        self._source = tokenizer, text, scene.ids, scene.others
        self.session.errands.stop("tokenize")

        def show(tokens: list[Token]) -> None:
            unknown = sum(token.kind == "unknown" for token in tokens)
            counts = f"{counted(len(text), 'character')}, {counted(len(tokens), 'token')}"
            named = f"Tokenize with {tokenizer.name}" if tokenizer and scene.others else "Tokenize"
            self.entitle(
                named + " (v changes)" * (len(scene.tokenizers) > 1),
                counts + f", {unknown:,} unknown (?)" * bool(unknown) if tokenizer else "",
            )
            self.chips.show_tokens(tokenizer, tokens)

        def refused(error: BaseException) -> None:
            show([])
            self.session.fail(error)

        if tokenizer is None:
            show([])
        elif scene.ids:
            show(tokenizer.tokens_of(scene.ids))
        elif len(text) <= QUICK_TEXT:
            try:
                show(tokenizer.tokenize(text))
            except TokuiError as error:
                refused(error)
        else:
            self.session.errands.start("tokenize", lambda monitor: tokenizer.tokenize(text), show, refused)

    def _tokenizer(self) -> Tokenizer:
        return self.scene.tokenizer or self.session.run.tokenizer

    def _decode(self, written: str) -> None:
        ids = parse_ids(written)
        if not ids:
            raise TokuiError("Give some ids, as in 12 34 or [12, 34].")
        self.fill(self._tokenizer().decode(ids), ids)

    async def decode_ids(self) -> None:
        """Decode the field where it holds ids, and otherwise ask for some."""
        self._tokenizer()
        await typed_so_far(self.field)
        try:
            self._decode(self.field.text)
        except TokuiError:
            await Prompt("Ids to decode, as 12 34 or [12, 34]", self._decode).show(self.app)

    def copy_ids(self) -> None:
        ids = list(self.scene.ids) or self._tokenizer().encode(self.scene.text)
        self.session.copy(str(ids), counted(len(ids), "id"))
