"""The Vocabulary tab: every token, and the story of the one under the cursor."""

from collections.abc import Sequence
from itertools import islice
from typing import ClassVar

from rich.segment import Segment
from textual.app import ComposeResult
from textual.containers import Horizontal, Vertical
from textual.widgets import Input

from tokui.analysis.catalogue import FLAGS, SORTS, Catalogue
from tokui.analysis.explanation import merge_tree
from tokui.core.display import counted, short_number, token_label, token_text
from tokui.core.errors import TokuiError
from tokui.core.messages import translatable
from tokui.ui.state.scene import NO_RUN
from tokui.ui.widgets.contexts import Contexts
from tokui.ui.widgets.fields import Field
from tokui.ui.widgets.keys import key
from tokui.ui.widgets.line_panes import ListPane, TextPane
from tokui.ui.widgets.lines import Line, fit, paragraph
from tokui.ui.widgets.pane import Tab

TREE_LINES = 300


class TokenList(ListPane):
    BINDINGS: ClassVar = [
        key("s", "sort", translatable("Sort"), translatable("Sort by age, id, count or length"), show=True),
        key("f", "flag", translatable("Flag"), translatable("Show only one kind of likely junk"), show=True),
        key("x", "ban", translatable("Ban"), translatable("Ban this token, and train on without it"), show=True),
        key("enter", "choose", translatable("Go there"), translatable("Go to the step that made this token")),
        key("j", "jump", translatable("Jump"), translatable("Show where this token next stands in the corpus")),
    ]
    query_text, sort = "", SORTS[0]
    flag: str | None = None
    catalogue: Catalogue | None = None
    _tokens: Sequence[int] = ()
    _source: object = None

    def length(self) -> int:
        return len(self._tokens)

    def when_empty(self) -> str:
        return "No token matches. f changes the flag, and Esc clears the filter." if self.catalogue else NO_RUN

    @property
    def token(self) -> int | None:
        return self._tokens[min(self.cursor, len(self._tokens) - 1)] if self._tokens else None

    def redraw(self) -> None:
        run, tokenizer = self.scene.run, self.scene.tokenizer
        source = tokenizer, self.query_text, self.flag, self.sort
        if tokenizer and source != self._source and self.in_view:
            self._source, self.catalogue = (
                source,
                Catalogue(tokenizer, run if run and run.tokenizer is tokenizer else None),
            )
            self._tokens = self.catalogue.select(self.query_text, self.flag, self.sort)
            flagged = f"{self.flag}: {FLAGS[self.flag]}" if self.flag else None
            whose = f"{tokenizer.name}: " * bool(self.scene.others)
            self.set_titles(
                f"{whose}{counted(len(self._tokens), 'token')}, {self.sort} first".replace("id first", "by id"), flagged
            )
            self.action_move(0)
        super().redraw()

    def on_cursor(self) -> None:
        ours = self.token is not None and self.catalogue and self.catalogue.run
        self.session.change(subject=(self.token,) if ours else ())

    def _columns(self, width: int) -> tuple[int, int, int, int]:
        """The widths of the text, the bytes, the count and the flags."""
        run = self.scene.run
        count, flags = max(6, len(f" {run.tokens // 20:,}") if run else 0), 22 if width > 80 else 7
        rest = width - count - flags - 15
        return rest - rest * 9 // 20, rest * 9 // 20, count, flags

    def heading(self, width: int) -> list[Line]:
        text, data, count, _ = self._columns(width)
        names = f"{'id':>6} {fit('text', text)} {fit('bytes', data)}  step{'count':>{count}} flags"
        return [[Segment(names, self.palette.faint)]]

    def row(self, index: int, width: int) -> Line:
        assert self.catalogue is not None
        catalogue, token, palette = self.catalogue, self._tokens[index], self.palette
        (text, data, digits, _), count = self._columns(width), catalogue.count(token)
        number = "" if count is None else f"{count:,}" if len(f"{count:,}") < digits else short_number(count)
        hexadecimal = catalogue.data(token)[:40].hex(" ").upper()
        return [
            Segment(f"{token:>6} ", palette.faint),
            Segment(fit(token_label(catalogue.data(token)), text) + " "),
            Segment(fit(hexadecimal if data > 16 else hexadecimal.replace(" ", ""), data), palette.faint),
            Segment(f"{catalogue.step(token) or '':>6}{number:>{digits}} "),
            Segment("  ".join(catalogue.flags(token)), palette.warning),
        ]

    def restart(self) -> None:
        self.cursor = 0
        self.redraw()

    def action_sort(self) -> None:
        self.sort = SORTS[(SORTS.index(self.sort) + 1) % len(SORTS)]
        self.restart()

    def action_flag(self) -> None:
        flags = [None, *FLAGS, None]
        self.flag = flags[flags.index(self.flag) + 1]
        self.restart()

    def _own_token(self) -> tuple[Catalogue, int]:
        if self.catalogue is None or self.token is None:
            raise TokuiError("There is no token under the cursor.")
        if self.catalogue.run is None:
            raise TokuiError("That works only on the tokenizer that is being trained.")
        return self.catalogue, self.token

    async def action_choose(self) -> None:
        catalogue, token = self._own_token()
        self.explorer.steering.go_to(catalogue.step(token) or 0)

    def action_ban(self) -> None:
        catalogue, token = self._own_token()
        if not catalogue.parts(token):
            raise TokuiError("Only tokens that merges make can be banned.")
        self.explorer.steering.ban(catalogue.data(token))

    async def action_jump(self) -> None:
        self._own_token()
        self.explorer.steering.jump()


class MergeTree(TextPane):
    def __init__(self, tokens: TokenList) -> None:
        super().__init__(classes="box")
        self._list = tokens

    def content(self, width: int) -> list[Line]:
        catalogue, token, palette = self._list.catalogue, self._list.token, self.palette
        if catalogue is None or token is None:
            return []
        lines = []
        for branch, part in islice(merge_tree(catalogue.parts, token), TREE_LINES):
            label = Segment(token_label(catalogue.data(part)), palette.tokens[part % len(palette.tokens)])
            made = f"  step {step:,}" if (step := catalogue.step(part)) else ""
            lines.append([Segment(branch, palette.faint), label, Segment(made, palette.faint)])
        lines += paragraph(catalogue.data(token)[:200].hex(" ").upper(), width, palette.faint)
        for flag in catalogue.flags(token):
            lines += paragraph(f"{flag}: {FLAGS[flag]}", width, palette.warning)
        return lines


class VocabularyTab(Tab):
    KEY_SECTIONS: ClassVar = {translatable("Vocabulary"): (TokenList,)}
    BINDINGS: ClassVar = [
        key("slash", "filter", translatable("Filter"), translatable("Find tokens by text or id"), show=True)
    ]

    def __init__(self) -> None:
        super().__init__()
        self._list = TokenList(classes="box")
        self._filter = Field("", "/ filters by text or id", lambda _: self.screen.set_focus(self._list))

    def compose(self) -> ComposeResult:
        tree, contexts = MergeTree(self._list), Contexts(classes="box")
        tree.set_titles("Merge tree")
        contexts.set_titles("Contexts", "j Jump")
        yield Horizontal(Vertical(self._filter, self._list, id="tokens"), Vertical(tree, contexts, id="story"))

    def action_filter(self) -> None:
        self.screen.set_focus(self._filter)

    def on_input_changed(self, event: Input.Changed) -> None:
        self._list.query_text = event.value
        self._list.restart()

    def escape(self) -> None:
        self._filter.value = ""

    def copy(self) -> bool:
        if self._list.catalogue and self._list.token is not None:
            self.session.copy(token_text(self._list.catalogue.data(self._list.token)), "the token")
        return self._list.token is not None
