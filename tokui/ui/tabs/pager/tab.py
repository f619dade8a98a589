"""The pager's keys, which are those of `less` as far as that has one."""

from collections.abc import Callable
from functools import partial
from typing import Any, ClassVar

from textual.app import ComposeResult

from tokui.core.errors import TokuiError
from tokui.core.i18n import tr, translatable
from tokui.tasks.view.pager import Pager, Target, parse_target
from tokui.tasks.view.search import DifferenceQuery, OddityQuery, parse_query
from tokui.ui.state.features.compare import NextTokenizerRequest
from tokui.ui.state.features.pager import (
    BackRequest,
    FileRequest,
    IdsRequest,
    MoveRequest,
    PagerTokenizerRequest,
    SideBySideRequest,
)
from tokui.ui.state.features.playback import NextStepRequest, PreviousStepRequest
from tokui.ui.state.requests import Request
from tokui.ui.state.scene import Paging
from tokui.ui.tabs.pager.bars import CursorLines, TitleBar
from tokui.ui.tabs.pager.text import PagedText
from tokui.ui.widgets.dialogs import Prompt
from tokui.ui.widgets.keys import key
from tokui.ui.widgets.pane import Tab

NUMBER = translatable("Type a number for the next key, as in 120g, 50% or 5j")
_FILE_TURNS = {"n": 1, "p": -1}


def _search(typed: str) -> MoveRequest:
    """An empty search repeats the last one."""
    if not typed:
        return MoveRequest(partial(Pager.again, direction=1))
    return MoveRequest(partial(Pager.search, query=parse_query(typed), may_stay=True))


def _go_to(typed: str) -> Request:
    if typed.strip() in _FILE_TURNS:
        return FileRequest(_FILE_TURNS[typed.strip()])
    return MoveRequest(partial(Pager.go_to, target=parse_target(typed)))


def _other_tokenizer(is_beside: bool, typed: str) -> PagerTokenizerRequest:
    if not typed.strip():
        raise TokuiError(tr("Name a tokenizer, such as gpt2."))
    return PagerTokenizerRequest(typed.strip(), is_beside)


class PagerTab(Tab):
    BINDINGS: ClassVar = [
        key("space,f,pagedown,ctrl+f", "pages(1)", translatable("Page"), translatable("A page down")),
        key("b,pageup,ctrl+b", "pages(-1)", translatable("Back"), translatable("A page up")),
        key("d,ctrl+d", "pages(0.5)", translatable("Half a page down")),
        key("u,ctrl+u", "pages(-0.5)", translatable("Half a page up")),
        key("j,e,enter", "rows(1)", translatable("Scroll a row down")),
        key("k", "rows(-1)", translatable("Scroll a row up")),
        key("g,home,less_than_sign", "edge(-1)", translatable("To the start")),
        key("G,end,greater_than_sign", "edge(1)", translatable("To the end")),
        key("colon", "go", translatable("Go to"), translatable("Go to a line, a record or a percentage")),
        *(key(str(digit), f"digit('{digit}')", NUMBER) for digit in range(10)),
        key("percent_sign", "percent", translatable("Go to the percentage that was typed")),
        key("right", "step(1)", translatable("Next"), translatable("To the next token")),
        key("left", "step(-1)", translatable("Previous"), translatable("To the previous token")),
        key("down", "step_row(1)", translatable("Down"), translatable("A row down")),
        key("up", "step_row(-1)", translatable("Up"), translatable("A row up")),
        key("slash", "search", translatable("Search"), translatable("Search for a text, or for id:NUMBER")),
        key("n", "again(1)", translatable("Next"), translatable("Repeat the last search or jump")),
        key("N", "again(-1)", translatable("Previous"), translatable("Repeat it backward")),
        key("i", "ids", translatable("Ids"), translatable("Show the ids, or hide them")),
        key("v,f4", "next_tokenizer", translatable("Tokenizer"), translatable("Use the next tokenizer")),
        key("a", "add_tokenizer", translatable("Add"), translatable("Open another tokenizer")),
        key("s", "side_by_side", translatable("Compare"), translatable("Show two tokenizers side by side")),
        key("D", "difference", translatable("Differ"), translatable("To where the two next differ")),
        key("c", "costliest", translatable("Costly"), translatable("To the costliest line, then the next")),
        key(
            "x",
            "oddity",
            translatable("Odd"),
            translatable("To the next cut, unknown, changed or orange (suspect) character"),
        ),
        key("m", "mark", translatable("Select"), translatable("Start a selection here, or drop it")),
        key("equals_sign", "count", translatable("Count"), translatable("Count a very long selection")),
        key("y", "copy_text", translatable("Copy"), translatable("Copy the text of the selection or the token")),
        key("Y", "copy_ids", translatable("Copy ids"), translatable("Copy their ids")),
        key("right_square_bracket", "turn(1)", translatable("File"), translatable("To the next file")),
        key("left_square_bracket", "turn(-1)", translatable("To the previous file")),
        key("full_stop", "train(1)", translatable("Step"), translatable("In a run, make one step")),
        key("comma", "train(-1)", translatable("Back"), translatable("In a run, take one step back")),
        key(
            "escape",
            "back",
            translatable("Leave"),
            translatable("Stop a search; drop the selection; return to the run"),
        ),
    ]
    FOOTER = ("slash", "i", "D", "right_square_bracket", "full_stop", "v", "s", "c", "x", "m")

    def compose(self) -> ComposeResult:
        self._below = CursorLines()
        yield from (TitleBar(), PagedText(), self._below)

    @property
    def _paging(self) -> Paging:
        return self.scene.paging or Paging()

    def check_action(self, action: str, parameters: tuple[object, ...]) -> bool:
        paging = self._paging
        can_act = {"turn": paging.files > 1, "train": bool(paging.came_from), "difference": paging.is_side_by_side}
        can_act |= dict.fromkeys(("next_tokenizer", "add_tokenizer", "side_by_side"), not paging.has_only_ids)
        return can_act.get(action, True)

    def _take_number(self) -> int | None:
        typed, self._below.typed = self._below.typed, ""
        return int(typed) if typed else None

    def _move(self, move: Callable[..., Any], **arguments: Any) -> None:
        self._take_number()
        self.send(MoveRequest(partial(move, **arguments)))

    def action_digit(self, digit: str) -> None:
        self._below.typed = (self._below.typed + digit)[:12]
        self._below.redraw()

    def action_pages(self, pages: float) -> None:
        self._move(Pager.scroll, pages=pages * (self._take_number() or 1))

    def action_rows(self, rows: int) -> None:
        self._move(Pager.scroll, rows=rows * (self._take_number() or 1))

    def action_edge(self, direction: int) -> None:
        if (number := self._take_number()) is not None:
            self._move(Pager.go_to, target=Target(number))
        else:
            self._move(Pager.to_end if direction > 0 else Pager.to_start)

    def action_percent(self) -> None:
        self._move(Pager.go_to, target=Target(self._take_number() or 0, is_percent=True))

    async def action_go(self) -> None:
        page = self._paging.page
        source = page.source if page else None
        if source and source.has_records:
            question = tr("Go to a record, such as 120, or to a percentage, such as 50%.")
        elif source and source.has_only_ids:
            question = tr("Go to a token, such as 120, or to a percentage, such as 50%.")
        else:
            question = tr("Go to a line, such as 120, or to a percentage, such as 50%.")
        await Prompt(question, _go_to).show(self.app)

    def action_step(self, direction: int) -> None:
        self._move(Pager.step, direction=direction)

    def action_step_row(self, direction: int) -> None:
        self._move(Pager.step_row, direction=direction)

    async def action_search(self) -> None:
        await Prompt(tr("Search for a text, or for a token as in id:13225. Then n and N go on."), _search).show(
            self.app
        )

    def action_again(self, direction: int) -> None:
        self._move(Pager.again, direction=direction)

    def action_costliest(self) -> None:
        self._move(Pager.to_costliest)

    def action_oddity(self) -> None:
        self._move(Pager.search, query=OddityQuery())

    def action_difference(self) -> None:
        self._move(Pager.search, query=DifferenceQuery())

    def action_ids(self) -> None:
        self.send(IdsRequest())

    async def _ask_for_tokenizer(self, *, is_beside: bool) -> None:
        question = tr("Another tokenizer: a name such as gpt2, a folder, or org/name.")
        await Prompt(question, partial(_other_tokenizer, is_beside)).show(self.app)

    async def action_add_tokenizer(self) -> None:
        await self._ask_for_tokenizer(is_beside=self._paging.is_side_by_side)

    async def action_next_tokenizer(self) -> None:
        if len(self.scene.tokenizers) > 1:
            self.send(NextTokenizerRequest())
        else:
            await self._ask_for_tokenizer(is_beside=False)

    async def action_side_by_side(self) -> None:
        if len(self.scene.tokenizers) > 1:
            self.send(SideBySideRequest(not self._paging.is_side_by_side))
        else:
            await self._ask_for_tokenizer(is_beside=True)

    def action_mark(self) -> None:
        self._move(Pager.flip_mark)

    def action_count(self) -> None:
        self._move(Pager.count)

    def action_copy_text(self) -> None:
        self._move(Pager.copy_text)

    def action_copy_ids(self) -> None:
        self._move(Pager.copy_ids)

    def action_turn(self, by: int) -> None:
        self.send(FileRequest(by))

    def action_train(self, direction: int) -> None:
        self.send(NextStepRequest() if direction > 0 else PreviousStepRequest())

    def action_back(self) -> None:
        self.app.clear_notifications()
        if self._take_number() is None:
            self.send(BackRequest())
        self._below.redraw()
