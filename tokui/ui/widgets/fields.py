"""These text fields never blink, and never pass a control character to the terminal."""

import asyncio
import re
from collections.abc import Callable
from inspect import isawaitable
from typing import Any, ClassVar

from rich.text import Text
from textual import events
from textual.binding import Binding, BindingType
from textual.suggester import Suggester
from textual.validation import Validator
from textual.widget import Widget
from textual.widgets import Input, TextArea

from tokui.core.i18n import tr, translatable
from tokui.core.text import visible, well_formed
from tokui.ui.state.features.general import NoticeRequest
from tokui.ui.widgets.pane import RequestMessage

MAX_TEXT = 200_000
_SIGNS = ("plus", "minus", "slash", "at", "backslash", "underscore")
"""Textual finds no character for these keys, so a binding would take them from a field."""
_UNSAFE = re.compile("[\x00-\x08\x0a-\x1f\x7f-\x9f\u061c\u200e\u200f\u2028-\u202e\u2066-\u2069]")


async def typed_so_far(field: Widget) -> None:
    """Wait until a field has taken the keys that were sent to it."""
    taken = asyncio.Event()
    if field.call_later(taken.set):
        await taken.wait()


class InputField(Input):
    BINDINGS: ClassVar[list[BindingType]] = [Binding("enter", "submit", translatable("OK"), priority=True)]
    FOOTER = ("enter", "escape")

    def __init__(
        self,
        value: str,
        placeholder: str,
        submit: Callable[[str], Any],
        suggester: Suggester | None = None,
        validator: Validator | None = None,
    ) -> None:
        super().__init__(
            visible(value),
            placeholder,
            suggester=suggester,
            validators=validator,
            validate_on=["submitted"],
            compact=True,
        )
        self.cursor_blink, self._submit = False, submit

    def check_consume_key(self, key: str, character: str | None) -> bool:
        return key in _SIGNS or super().check_consume_key(key, character)

    def on_paste(self, event: events.Paste) -> None:
        event.prevent_default().stop()
        self.replace(visible(" ".join(event.text.splitlines()))[:MAX_TEXT], *self.selection)

    def action_paste(self) -> None:
        self.on_paste(events.Paste(self.app.clipboard))

    async def action_submit(self) -> None:
        await typed_so_far(self)
        if isawaitable(outcome := self._submit(self.value)):
            await outcome


class TextField(TextArea):
    """It holds text as it is, and draws a stand-in for each control character."""

    def __init__(self, placeholder: str) -> None:
        super().__init__(compact=True, highlight_cursor_line=False, placeholder=placeholder)
        self.cursor_blink = self.match_cursor_bracket = False

    def check_consume_key(self, key: str, character: str | None = None) -> bool:
        return key in _SIGNS or super().check_consume_key(key, character)

    def get_line(self, line_index: int) -> Text:
        def stand_in(found: re.Match[str]) -> str:
            return chr(0x2400 + ord(found[0])) if found[0] < " " else "¤"

        return Text(_UNSAFE.sub(stand_in, self.document.get_line(line_index)), end="", no_wrap=True)

    def on_key(self, event: events.Key) -> None:
        """Textual drops a typed character that is not printable, such as a no-break space or an emoji's joiner."""
        if event.character and event.character >= "\xa0" and not event.is_printable:
            event.prevent_default().stop()
            self.move_cursor(self.replace(well_formed(event.character), *self.selection).end_location)

    def on_focus(self) -> None:
        self.select_all()

    def on_blur(self) -> None:
        self.move_cursor((0, 0))

    def on_paste(self, event: events.Paste) -> None:
        event.prevent_default().stop()
        if len(self.text) - len(self.selected_text) + len(event.text) > MAX_TEXT:
            refusal = tr("This field takes {limit:,} characters. `tokui encode` takes any number.", limit=MAX_TEXT)
            self.app.post_message(RequestMessage(NoticeRequest(refusal)))
        else:
            text = well_formed(re.sub("\r\n?", "\n", event.text))  # Terminals send each newline as a return.
            self.move_cursor(self.replace(text, *self.selection).end_location)

    @property
    def cursor_offset(self) -> int:
        row, column = self.cursor_location
        return sum(len(line) + 1 for line in self.document.lines[:row]) + column
