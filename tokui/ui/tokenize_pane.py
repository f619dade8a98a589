"""The Tokenize pane is always in view. It shows typed text as tokens over their ids, and why each is what it is."""

from bisect import bisect_left
from collections.abc import Hashable, Sequence
from functools import lru_cache
from typing import TYPE_CHECKING, ClassVar, NamedTuple

from rich.cells import cell_len
from rich.segment import Segment
from textual import events
from textual.app import ComposeResult

from tokui.analysis.explain import character_names, explain_token, token_facts
from tokui.analysis.tokenized import Tokenized
from tokui.core.errors import TokuiError
from tokui.core.i18n import clauses, tr, tr_n, translatable
from tokui.core.options import differences
from tokui.core.text import colour_indices, visible
from tokui.tasks.compare import Fitted
from tokui.tokenizer.chips import Chip, chip_rows
from tokui.tokenizer.definition import Model
from tokui.tokenizer.labels import Label, label_tokens
from tokui.tokenizer.pasted_ids import parse_ids
from tokui.tokenizer.recipe import LIMITS, Recipe
from tokui.tokenizer.tokenizer import MASKED, Tokenizer
from tokui.tokenizer.vocab import Token
from tokui.training.merges import pair_label
from tokui.training.trainer import Snapshot
from tokui.ui.state.features.contexts import SubjectRequest
from tokui.ui.state.features.general import ids_copy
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


CONTEXT = 40  # This many tokens beyond those laid out are read, for characters and words that lie across the edge.
ROOMY = 32  # A screen of this many lines has room for more tokens.
FEW_LINES, FEW_CHARACTERS = 20, 500


class Layout(NamedTuple):
    """Only the tokens around the cursor are laid out. A chip's place counts from `first`."""

    first: int
    labels: Sequence[Label]
    colours: Sequence[int]
    rows: Sequence[list[Chip]]

    def row_of(self, place: int) -> int:
        return min(len(self.rows) - 1, bisect_left(self.rows, place - self.first, key=lambda row: row[-1].place))


@lru_cache(maxsize=2)
def _laid_out(found: Tokenized, first: int, stop: int, width: int, colours: int) -> Layout:
    assert found.tokenizer is not None
    tokens, lead = found.tokens[first:stop], min(first, CONTEXT)
    labels = label_tokens(found.tokens[first - lead : stop + CONTEXT], found.tokenizer.vocabulary)[lead:][: len(tokens)]
    starred = {place for place in range(len(tokens)) if first + place in found.departures}
    rows = chip_rows(tokens, labels, width, cell_len, starred)
    return Layout(first, labels, colour_indices([token.id for token in tokens], colours), rows)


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
    FOOTER = ("left", "right", "i", "y", "v", "n", "p", "escape", "ctrl+s")
    takes_arrows = True
    _tokenized = Tokenized()
    character = 0
    """This place in the text is kept in view, so that the cursor stays put when a step changes the tokens."""
    _cursor = 0
    _shown: Sequence[list[Chip]] = ()
    _first = 0
    _top = 0
    """The first row in view holds this token."""
    _rows_held = 1
    """Steps do not shrink the pane, since that would redraw the whole screen."""
    hidden = (0, 0)
    """So many tokens are above the view, and so many below."""
    _splits: "UnigramSplits | None" = None

    @property
    def tokens(self) -> Sequence[Token]:
        return self._tokenized.tokens

    @property
    def tokenizer(self) -> Tokenizer | None:
        return self._tokenized.tokenizer

    def depends_on(self) -> Hashable:
        return self._tokenized, self._cursor, self.has_focus, self._splits, self.scene.shows_text_alone

    def scene_changed(self) -> None:
        if self.scene.tokenized is not self._tokenized:
            if self.scene.tokenized.text != self._tokenized.text:
                self._rows_held = 1
            self._tokenized = self.scene.tokenized
            self.set_class(self._tokenized.searched_by is not None, "searching")
            self.move_to(self.character)
        self._take_room()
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

    @property
    def _most_rows(self) -> int:
        height = self.app.size.height
        if self.scene.shows_text_alone:
            return height // 2
        # A lesson's card, or the splits under the cursor, leave a small screen no room for a second row.
        is_crowded = self.has_focus and (self.scene.bookmark or self._tokenized.searched_by)
        return max(1 if is_crowded else 2, (height - 8) // 8 if height >= ROOMY else 1)

    @property
    def _explains(self) -> bool:
        return self.has_focus or self.scene.shows_text_alone

    @property
    def _why_rows(self) -> int:
        if not self._explains:
            return 0
        return 5 if self._tokenized.searched_by else 4 if self.app.size.height >= ROOMY else 3

    def _layout(self) -> Layout:
        """A chip takes two cells at least, so a stretch on each side of the cursor's fills any view."""
        width = self.size.width or self.app.size.width - 2
        stretch = max(1, width * self._most_rows // 2)
        first = max(0, self._cursor // stretch - 1) * stretch
        return _laid_out(self._tokenized, first, first + 3 * stretch, width, len(self.palette.tokens))

    def _take_room(self) -> None:
        """The pane grows with the user's own text, as far as the screen allows."""
        if self.scene.shows_text_alone:
            self.styles.height = "1fr"
            return
        if self.tokens and self._tokenized.text != self.scene.suggestion:
            self._rows_held = max(self._rows_held, len(self._layout().rows))
        least = 2 if self.app.size.height >= ROOMY else 1
        self.styles.height = 2 * min(self._most_rows, max(least, self._rows_held)) + self._why_rows

    def on_resize(self) -> None:
        self._take_room()

    def on_blur(self) -> None:
        self.call_later(self._take_room)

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

    def _names(self, token: Token, label: Label) -> Line:
        """A normalizer may have changed a suspect of the text, and the token then stands for it without holding it."""
        places = range(token.start, token.end) if self._tokenized.suspects and not self.scene.ids else ()
        suspects = [*label.suspects, *filter(None, map(self._tokenized.suspects.get, places))]
        if suspects:
            return [
                Segment(clauses(*(suspect.description for suspect in dict.fromkeys(suspects))), self.palette.warning)
            ]
        names = character_names(label) if self._search is None else []
        return [Segment(clauses(*names), self.palette.faint)] if names else []

    def _why(self, tokenizer: Tokenizer, label: Label, width: int) -> list[Line]:
        token = self.tokens[self._cursor]
        facts, names = token_facts(token, label), self._names(token, label)
        head = [[Segment(fit(facts, width), self.palette.accent)]]
        if self._search is None and not names:
            head = paragraph(facts, width, self.palette.accent)[:2]
        head += [[Segment(fit(visible(part.text), width), part.style)] for part in names]
        return head + self._reasons(tokenizer, token, width)

    def _scroll(self, layout: Layout, room: int) -> None:
        """Move the view as little as shows the cursor, and leave no row empty while there are tokens to fill it."""
        current = layout.row_of(self._cursor)
        top = max(0, current - room + 1, min(layout.row_of(self._top), current, len(layout.rows) - room))
        self._shown, self._first = layout.rows[top : top + room], layout.first
        self._top = layout.first + self._shown[0][0].place
        self.hidden = self._top, len(self.tokens) - 1 - layout.first - self._shown[-1][-1].place

    def _row_lines(self, tokenizer: Tokenizer, layout: Layout, row: list[Chip]) -> list[Line]:
        palette = self.palette
        kinds = {"special": palette.special, "unknown": palette.unknown}
        labels, numbers, gap = [], [], Segment(palette.separator or " ", palette.faint)
        for chip in row:
            place = layout.first + chip.place
            token, is_chosen = self.tokens[place], place == self._cursor and self._explains
            style = kinds.get(token.kind, palette.token_style(tokenizer, token.id, layout.colours[chip.place]))
            labels += palette.segments(chip.parts, palette.marked[0] if is_chosen and self.has_focus else style)
            labels.append(gap)
            is_odd = place in self._tokenized.departures or layout.labels[chip.place].suspects
            ink = palette.cursor if is_chosen else palette.warning if is_odd else palette.faint
            numbers += [Segment(chip.number.ljust(chip.width), ink), Segment(" ", None if is_chosen else ink)]
        return [labels, list(Segment.simplify(numbers))]

    def lines(self, width: int, height: int) -> list[Line]:
        tokenizer = self.tokenizer
        if tokenizer is None or not self.tokens:
            self._shown, self.hidden = (), (0, 0)
            return self.hint("" if tokenizer else tr("Tokens appear here once a corpus or a tokenizer is open."), width)
        layout = self._layout()
        self._scroll(layout, max(1, (height - self._why_rows) // 2))
        lines = [line for row in self._shown for line in self._row_lines(tokenizer, layout, row)]
        if not self._explains:
            return lines
        why = self._why(tokenizer, layout.labels[self._cursor - layout.first], width)
        return lines + ([[]] if self.scene.shows_text_alone and len(lines) + len(why) < height else []) + why

    def redraw(self) -> None:
        before = self.hidden
        super().redraw()
        if self.hidden != before and isinstance(self.parent, Pane):
            self.parent.redraw()

    def action_move(self, by: int) -> None:
        if self.tokens:
            self._cursor = max(0, min(self._cursor + by, len(self.tokens) - 1))
            self.character = self.tokens[self._cursor].start
            self._announce()

    def action_end(self, direction: int) -> None:
        self.action_move(direction * len(self.tokens))

    def action_row(self, by: int) -> None:
        if self.tokenizer and self.tokens:
            layout = self._layout()
            rows, current = layout.rows, layout.row_of(self._cursor)
            self.action_move(len(rows[current]) if by > 0 else -len(rows[max(0, current - 1)]))

    def on_focus(self) -> None:
        self.call_later(self._take_room)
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
    FOOTER = ("escape", "f3", "f4", "f2")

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
            return tr("Tokenize with {name} (v changes)", name=self.scene.name_of(tokenizer))
        return tr("Tokenize with {name}", name=self.scene.name_of(tokenizer))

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
        above, below = self.chips.hidden
        more = [tr("↑ {count:,} more", count=above)] if above else []
        more += [tr("↓ {count:,} more", count=below)] if below else []
        return "  ".join([*more, clauses(*counts)])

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
        return FillRequest(self._tokenizer().decode_labels(ids), tuple(token for token in ids if token != MASKED))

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
        self.send(ids_copy(self.scene.ids or self._tokenizer().encode(self.field.text)))
