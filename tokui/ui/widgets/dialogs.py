"""Questions that wait for an answer."""

from collections.abc import Callable
from typing import Any, ClassVar

from textual.app import App, ComposeResult
from textual.binding import Binding, BindingType
from textual.containers import Vertical
from textual.content import Content
from textual.screen import ModalScreen
from textual.widgets import Static

from tokui.core.display import visible_lines
from tokui.core.errors import TokuiError
from tokui.core.messages import tr
from tokui.ui.state.requests import Request
from tokui.ui.widgets.fields import Field
from tokui.ui.widgets.pane import Requested


class Dialog(ModalScreen[None]):
    BINDINGS: ClassVar[list[BindingType]] = [Binding("escape", "close", priority=True)]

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
        Binding("enter,y", "agree", priority=True),
        Binding("n", "close", priority=True),
    ]

    def __init__(self, question: str, verb: str, act: Callable[[], Any]) -> None:
        super().__init__()
        self._question, self._verb, self._act = question, verb, act

    def compose(self) -> ComposeResult:
        answers = "[@click=screen.agree][b]Enter[/] $verb[/]    [@click=screen.close][b]Esc[/] $cancel[/]"
        with Vertical():
            yield Static(Content(visible_lines(self._question)))
            yield Static(Content.from_markup(answers, verb=self._verb, cancel=tr("Cancel")), classes="answers")

    def action_agree(self) -> None:
        if self.is_active:
            self.dismiss()
            if request := self._act():  # BRIDGE: `act` becomes the request itself.
                self.app.post_message(Requested(request))


class Prompt(Dialog):
    """Stays open, with the reason, where `request_for` or the controller refuses the answer."""

    def __init__(self, question: str, request_for: Callable[[str], Request | None], value: str = "") -> None:
        super().__init__()
        self._question, self._request_for, self._value = question, request_for, value
        self._remark = Static(Content(tr("Enter OK    Esc Cancel")), classes="answers")

    def compose(self) -> ComposeResult:
        with Vertical():
            yield Static(Content(visible_lines(self._question)))
            yield Field(self._value, "", self._answer)
            yield self._remark

    def _answer(self, value: str) -> None:
        try:
            request = self._request_for(value)
        except TokuiError as refusal:
            self._close_unless(refusal)
            return
        if request is None:  # BRIDGE
            self.action_close()
        else:
            self.app.post_message(Requested(request, self._close_unless))

    def _close_unless(self, refusal: TokuiError | None) -> None:
        if refusal is None:
            self.action_close()
        else:
            self._remark.update(Content.styled(visible_lines(str(refusal)), "$error"))
            self.query_one(Field).select_all()
