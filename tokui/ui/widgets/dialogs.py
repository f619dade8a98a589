"""Questions that wait for an answer."""

from collections.abc import Callable
from inspect import isawaitable
from typing import Any, ClassVar

from textual.app import App, ComposeResult
from textual.binding import Binding, BindingType
from textual.containers import Vertical
from textual.content import Content
from textual.screen import ModalScreen
from textual.widgets import Static

from tokui.core.display import visible_lines
from tokui.core.errors import TokuiError
from tokui.ui.widgets.fields import Field


class Dialog(ModalScreen[None]):
    BINDINGS: ClassVar[list[BindingType]] = [Binding("escape", "close", "Cancel", priority=True)]

    async def show(self, app: App[None]) -> None:
        """Returns once the dialog has the focus, so that it gets the very next key."""
        app.clear_notifications()
        await app.push_screen(self)
        self.set_focus(next(iter(self.focus_chain), None))

    def action_close(self) -> None:
        if self.is_active:
            self.dismiss()


class Confirm(Dialog):
    BINDINGS: ClassVar[list[BindingType]] = [
        Binding("enter,y", "agree", "Yes", priority=True),
        Binding("n", "close", "No", priority=True),
    ]

    def __init__(self, question: str, verb: str, act: Callable[[], Any]) -> None:
        super().__init__()
        self._question, self._verb, self._act = question, verb, act

    def compose(self) -> ComposeResult:
        with Vertical():
            yield Static(Content(visible_lines(self._question)))
            answers = "[@click=screen.agree][b]Enter[/] $verb[/]    [@click=screen.close][b]Esc[/] Cancel[/]"
            yield Static(Content.from_markup(answers, verb=self._verb), classes="answers")

    def action_agree(self) -> None:
        self.action_close()
        self._act()


class Prompt(Dialog):
    """Stays open, with the reason, where `act` refuses the answer."""

    def __init__(self, question: str, act: Callable[[str], Any], value: str = "") -> None:
        super().__init__()
        self._question, self._act, self._value = question, act, value
        self._remark = Static("Enter OK    Esc Cancel", classes="answers")

    def compose(self) -> ComposeResult:
        with Vertical():
            yield Static(Content(visible_lines(self._question)))
            yield Field(self._value, "", self._answer)
            yield self._remark

    async def _answer(self, value: str) -> None:
        try:
            if isawaitable(outcome := self._act(value)):
                await outcome
        except TokuiError as error:
            self._remark.update(Content.styled(visible_lines(str(error)), "$error"))
            self.query_one(Field).select_all()
        else:
            self.action_close()
