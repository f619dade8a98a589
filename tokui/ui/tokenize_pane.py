"""The Tokenize pane is always in view. It shows typed text as tokens over their ids, and why each is what it is."""

from bisect import bisect_left
from collections.abc import Hashable, Sequence
from typing import TYPE_CHECKING, ClassVar

from rich.cells import cell_len
from rich.segment import Segment
from textual import events
from textual.app import ComposeResult

from tokui.analysis.explain import explain_token
from tokui.analysis.tokenized import Tokenized
from tokui.core.errors import TokuiError
from tokui.core.i18n import clauses, retranslated, tr, tr_n, translatable
from tokui.core.options import differences
from tokui.core.text import colour_indices, is_partial
from tokui.tasks.compare import Fitted
from tokui.tokenizer.chips import Chip, chip_rows
from tokui.tokenizer.definition import Model
from tokui.tokenizer.labels import label_tokens
from tokui.tokenizer.recipe import LIMITS, Recipe
from tokui.tokenizer.tokenizer import Tokenizer, parse_ids
from tokui.tokenizer.vocab import Token
from tokui.training.merges import pair_label
from tokui.training.trainer import Snapshot
from tokui.ui.state.features.contexts import SubjectRequest
from tokui.ui.state.features.general import CopyRequest
from tokui.ui.state.features.typed_text import EditRequest, FillRequest
from tokui.ui.widgets.dialogs import Prompt
from tokui.ui.widgets.fields import TextField, typed_so_far
from tokui.ui.widgets.keys import key
from tokui.ui.widgets.line_panes import LinePane
from tokui.ui.widgets.lines import Line, fit, paragraph
from tokui.ui.widgets.missing_characters import MissingCharacters
from tokui.ui.widgets.pane import Pane

if TYPE_CHECKING:
    from tokui.analysis.tokenized import UnigramSplits


WINDOW = 1000  # This many tokens are laid out at a time.
FEW_LINES, FEW_CHARACTERS = 20, 500


class Chips(LinePane, can_focus=True):
    KEPT = ("character", "_cursor")
    BINDINGS: ClassVar = [
        key("left", "move(-1)", translatable("Previous"), translatable("To the previous token"), show=True),
        key("right", "move(1)", translatable("Next"), translatable("To the next token"), show=True),
        key("up", "row(-1)", translatable("Up"), translatable("A row up")),
        key("down", "row(1)", translatable("Down"), translatable("A row down")),
        key("home", "end(-1)", translatable("First"), translatable("To the first token")),
        key("end", "end(1)", translatable("Last"), translatable("To the last token")),
    ]
    takes_arrows = True
    _tokenized = Tokenized()
    character = 0
    """This place in the text is kept in view, so that the cursor stays put when a step changes the tokens."""
    _cursor = 0
    _shown: Sequence[list[Chip]] = ()
    _first = 0
    _splits: "UnigramSplits | None" = None

    @property
    def tokens(self) -> Sequence[Token]:
        return self._tokenized.tokens

    @property
    def tokenizer(self) -> Tokenizer | None:
        return self._tokenized.tokenizer

    def depends_on(self) -> Hashable:
        return self._tokenized, self._cursor, self.has_focus, self._splits

    def scene_changed(self) -> None:
        if self.scene.tokenized is not self._tokenized:
            self._tokenized = self.scene.tokenized
            self.set_class(self._tokenized.searched_by is not None, "searching")
            self.move_to(self.character)
        if self.has_focus and self._tokenized.searched_by is Model.UNIGRAM:
            from tokui.ui.widgets.alternatives import SplitsLookup

            self._splits = self.scene.latest(SplitsLookup)

    def move_to(self, character: int) -> None:
        self.character = character
        self._cursor = max(0, min(len(self.tokens) - 1, bisect_left(self.tokens, character + 1, key=lambda t: t.end)))
        self._announce()

    def _announce(self) -> None:
        if self.has_focus and self.tokens and (run := self.scene.run) and run.tokenizer is self.tokenizer:
            self.send(SubjectRequest((self.tokens[self._cursor].id,)))
        if self.has_focus and self.tokenizer and self._search is Model.UNIGRAM:
            from tokui.ui.widgets.alternatives import SplitsLookup

            self.send(SplitsLookup(self.tokenizer, self._tokenized, self._cursor))
        self.redraw()

    @property
    def _search(self) -> Model | None:
        """This is the model that chose the token under the cursor among others, if one did."""
        if self.tokenizer is None or not self.tokens:
            return None
        token = self.tokens[self._cursor]
        is_text = token.kind == self.tokenizer.vocabulary.kind(token.id) == "text"
        return self._tokenized.searched_by if is_text else None

    def _rows(self, tokenizer: Tokenizer, width: int) -> tuple[list[list[Chip]], int]:
        self._first = self._cursor // WINDOW * WINDOW
        tokens = self.tokens[self._first : self._first + WINDOW]
        starred = {place for place in range(len(tokens)) if self._first + place in self._tokenized.departures}
        rows = chip_rows(tokens, label_tokens(tokens, tokenizer.vocabulary), width, cell_len, starred)
        return rows, next(y for y, row in enumerate(rows) if row[-1].place >= self._cursor - self._first)

    def _story(self, tokenizer: Tokenizer, token: Token) -> str:
        if token.kind == "special":
            return tr("A special token: it is never split.")
        if token.kind == "unknown":
            return tr("Unknown: not in the vocabulary.")
        run = tokenizer.run if isinstance(tokenizer, Fitted) else self.scene.run
        if run and run.vocabulary is tokenizer.vocabulary:
            return explain_token(run, token.id)
        parts = tokenizer.vocabulary.parts(token.id)
        return pair_label(tokenizer.vocabulary, parts) if parts else ""

    def _reasons(self, tokenizer: Tokenizer, token: Token, width: int) -> list[Line]:
        if self._search is None:
            return paragraph(self._story(tokenizer, token), width)
        from tokui.ui.widgets.alternatives import search_lines, split_lines

        if self._search is Model.UNIGRAM:
            return split_lines(self._splits, width, self.palette) if self._splits else []
        search = search_lines(tokenizer, self._tokenized, self._cursor, width, self.palette)
        return search + self.hint(self._story(tokenizer, token), width)

    def _why(self, tokenizer: Tokenizer, token: Token, width: int) -> list[Line]:
        text = "" if is_partial(token.data) else token.data.decode()
        facts = tr(
            "id {id}   bytes {bytes}   {code_points}",
            id=token.id,
            bytes=token.data[:80].hex(" ").upper(),
            code_points=" ".join(f"U+{ord(character):04X}" for character in text[:40]) or tr("part of a character"),
        )
        head = [[Segment(fit(facts, width), self.palette.accent)]]
        if self._search is None:
            head = paragraph(facts, width, self.palette.accent)[:2]
        return head + self._reasons(tokenizer, token, width)

    def lines(self, width: int, height: int) -> list[Line]:
        tokenizer = self.tokenizer
        if tokenizer is None or not self.tokens:
            return self.hint("" if tokenizer else tr("Tokens appear here once a corpus is open."), width)
        palette, focused = self.palette, self.has_focus
        why = self._why(tokenizer, self.tokens[self._cursor], width)[: max(0, height - 2)] if focused else []
        rows, current = self._rows(tokenizer, width)
        room = max(1, (height - len(why)) // 2)
        self._shown = rows[current // room * room :][:room]
        tokens = self.tokens[self._first : self._first + WINDOW]
        colours = colour_indices([token.id for token in tokens], len(palette.tokens))
        lines: list[Line] = []
        for row in self._shown:
            labels, numbers = [], []
            for chip in row:
                kinds = {"special": palette.special, "unknown": palette.unknown}
                token = tokens[chip.place]
                style = kinds.get(token.kind, palette.token_style(tokenizer, token.id, colours[chip.place]))
                chosen = focused and chip.place == self._cursor - self._first
                labels += palette.segments(chip.parts, palette.marked[0] if chosen else style)
                labels += [Segment(palette.separator or " ", palette.faint)]
                ink = palette.warning if self._first + chip.place in self._tokenized.departures else palette.faint
                numbers.append(Segment(chip.number.ljust(chip.width + 1), palette.strong if chosen else ink))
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
        if self.tokenizer and self.tokens:
            rows, current = self._rows(self.tokenizer, self.size.width)
            self.action_move(len(rows[current]) if by > 0 else -len(rows[max(0, current - 1)]))

    def on_focus(self) -> None:
        self.call_later(self._announce)

    def on_click(self, event: events.Click) -> None:
        x = event.x
        for chip in self._shown[event.y // 2] if event.y // 2 < len(self._shown) else ():
            if (x := x - chip.width - 1) < 0:
                self.action_move(self._first + chip.place - self._cursor)
                break


def _suits_classroom(run: Snapshot | None) -> bool:
    """The classroom recipe is offered before the first step, if nobody has chosen another."""
    if run is None or run.step or run.corpus is None:
        return False
    is_tiny = run.origin.documents <= FEW_LINES and run.origin.characters <= FEW_CHARACTERS
    return is_tiny and differences(run.recipe, Recipe()).keys() <= {"algorithm", "score", *LIMITS}


class TokenizePane(Pane):
    def __init__(self) -> None:
        super().__init__(classes="box")
        self.field, self.chips = TextField(tr("Type or paste any text")), Chips()
        self._fills = 0
        self._text = ""
        """The controller knows the field to hold this text."""

    def compose(self) -> ComposeResult:
        yield from (self.field, self.chips, MissingCharacters())

    def scene_changed(self) -> None:
        if self.scene.fills != self._fills:
            self._fills = self.scene.fills
            self.field.text = self.scene.text
            self._text = self.field.text
            if self._text != self.scene.text:  # The field has made the ends of its lines alike.
                self.send(FillRequest(self._text, self.scene.ids))

    def on_text_area_changed(self) -> None:
        if self.field.text != self._text:
            self._text = self.field.text
            self.chips.character = self.field.cursor_offset
            self.send_and_draw(EditRequest(self._text))

    def on_text_area_selection_changed(self) -> None:
        if self.field.has_focus:
            self.chips.move_to(self.field.cursor_offset)

    def _title(self) -> str:
        tokenizer = self.scene.tokenized.tokenizer
        if tokenizer is None or not self.scene.others:
            return tr("Tokenize")
        if len(self.scene.tokenizers) > 1:
            return tr("Tokenize with {name} (v changes)", name=retranslated(tokenizer.name))
        return tr("Tokenize with {name}", name=retranslated(tokenizer.name))

    def _counts(self) -> str:
        tokenized = self.scene.tokenized
        if tokenized.tokenizer is None:
            return ""
        counts = [
            tr_n("{count:,} character", "{count:,} characters", len(tokenized.text)),
            tr_n("{count:,} token", "{count:,} tokens", len(tokenized.tokens)),
        ]
        if tokenized.unknown:
            counts.append(tr("{count:,} unknown (?)", count=tokenized.unknown))
        if tokenized.departures:
            counts.append(tr("{count:,} not as in training (*)", count=len(tokenized.departures)))
        return clauses(*counts)

    def _offer(self) -> str:
        if self.screen.focused is self.field:
            return tr("F5 trains on this text") if self.field.text else ""
        if self.screen.focused is self.chips:
            return ""
        if _suits_classroom(self.scene.run) and not self.scene.bookmark:  # A lesson has chosen its recipe.
            return tr("A tiny corpus: C tries the classroom recipe")
        model = self.scene.tokenized.searched_by
        if model is None:
            return ""
        return tr("w shows the search") if model is Model.WORDPIECE else tr("w shows the other splits")

    def redraw(self) -> None:
        self.set_titles(" ── ".join(filter(None, [self._title(), self._offer()])), self._counts())

    def _tokenizer(self) -> Tokenizer:
        return self.scene.tokenizer or self.scene.require_run().tokenizer

    def _decoded(self, written: str) -> FillRequest:
        ids = parse_ids(written)
        if not ids:
            raise TokuiError(tr("Give some ids, as in 12 34 or [12, 34]."))
        return FillRequest(self._tokenizer().decode(ids), tuple(ids))

    async def whole_text(self) -> str:
        """Return the field's text, once it has taken the last keys of a burst."""
        await typed_so_far(self.field)
        self.on_text_area_changed()  # Its own message may still be on the way, and would undo what follows.
        return self.field.text

    async def decode_ids(self) -> None:
        """Decode the field where it holds ids, and otherwise ask for some."""
        self._tokenizer()
        text = await self.whole_text()
        try:
            self.send(self._decoded(text))
        except TokuiError:
            await Prompt(tr("Ids to decode, as 12 34 or [12, 34]"), self._decoded).show(self.app)

    def copy_ids(self) -> None:
        ids = list(self.scene.ids) or self._tokenizer().encode(self.field.text)
        announcement = tr_n(
            "Sent {count:,} id to the terminal's clipboard.",
            "Sent {count:,} ids to the terminal's clipboard.",
            len(ids),
        )
        self.send(CopyRequest(str(ids), announcement))
