"""A dialog is a question that waits for an answer."""

from collections.abc import Callable
from typing import ClassVar

from textual.app import App, ComposeResult
from textual.binding import Binding, BindingType
from textual.containers import Vertical
from textual.content import Content
from textual.geometry import Size
from textual.screen import ModalScreen
from textual.validation import ValidationResult, Validator
from textual.widgets import Static

from tokui.core.errors import TokuiError
from tokui.core.i18n import sentences, tr
from tokui.core.text import visible_lines
from tokui.ui.state.requests import Request
from tokui.ui.widgets.fields import InputField
from tokui.ui.widgets.lines import paragraph
from tokui.ui.widgets.pane import RequestMessage


class Prose(Static):
    """It wraps its own text, since Textual wraps only at spaces and Chinese has none."""

    def __init__(self, text: str = "", *, id: str | None = None, classes: str | None = None) -> None:
        super().__init__(Content(visible_lines(text)), id=id, classes=classes)
        self._text, self._ink = text, ""

    def say(self, text: str, ink: str = "") -> None:
        self._text, self._ink = text, ink
        self.update(Content(visible_lines(text)))

    def _rows(self, width: int) -> list[str]:
        return [line[0].text for line in paragraph(self._text, max(1, width))]

    def get_content_height(self, container: Size, viewport: Size, width: int) -> int:
        return len(self._rows(width))

    def render(self) -> Content:
        return Content.styled("\n".join(self._rows(self.size.width)), self._ink)


class Dialog(ModalScreen[None]):
    BINDINGS: ClassVar[list[BindingType]] = [Binding("escape", "close", priority=True)]

    async def show(self, app: App[None]) -> None:
        """Return once the dialog has the focus, so that it gets the very next key."""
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

    def __init__(self, question: str, verb: str, if_agreed: Request) -> None:
        super().__init__()
        self._question, self._verb, self._if_agreed = question, verb, if_agreed

    def compose(self) -> ComposeResult:
        answers = "[@click=screen.agree][b]Enter[/] $verb[/]    [@click=screen.close][b]Esc[/] $cancel[/]"
        with Vertical():
            yield Prose(self._question)
            yield Static(Content.from_markup(answers, verb=self._verb, cancel=tr("Cancel")), classes="answers")

    def action_agree(self) -> None:
        if self.is_active:
            self.dismiss()
            self.app.post_message(RequestMessage(self._if_agreed))


class _RequestValidator(Validator):
    """An answer is valid if a request can be made of it."""

    def __init__(self, request_for: Callable[[str], Request]) -> None:
        super().__init__()
        self._request_for = request_for

    def validate(self, value: str) -> ValidationResult:
        try:
            self._request_for(value)
        except TokuiError as refusal:
            return self.failure(str(refusal), value)
        return self.success()


class Prompt(Dialog):
    """A prompt stays open, and shows the reason, if `request_for` or the controller refuses the answer."""

    def __init__(self, question: str, request_for: Callable[[str], Request], value: str = "") -> None:
        super().__init__()
        self._question, self._request_for = question, request_for
        self._field = InputField(value, "", self._answer, validator=_RequestValidator(request_for))
        self._remark = Prose(tr("Enter OK    Esc Cancel"), classes="answers")

    def compose(self) -> ComposeResult:
        with Vertical():
            yield Prose(self._question)
            yield self._field
            yield self._remark

    def _answer(self, value: str) -> None:
        verdict = self._field.validate(value)
        if verdict and not verdict.is_valid:
            self._refuse(sentences(*verdict.failure_descriptions))
        else:
            self.app.post_message(RequestMessage(self._request_for(value), self._close_unless))

    def _close_unless(self, refusal: TokuiError | None) -> None:
        if refusal is None:
            self.action_close()
        else:
            self._refuse(str(refusal))

    def _refuse(self, reason: str) -> None:
        self._remark.say(reason, "$error")
        self._field.select_all()
