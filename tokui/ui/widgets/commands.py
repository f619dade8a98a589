"""Textual's command palette, made safe against quick keys and clicks."""

from textual import events, on
from textual.command import CommandPalette
from textual.message import Message
from textual.widgets import Input, OptionList


class Commands(CommandPalette):
    @on(events.Click)
    @on(Input.Submitted)
    @on(OptionList.OptionSelected)
    def _drop_once_closed(self, message: Message) -> None:
        """Textual would run the command again, and close the screen under the palette too."""
        if not self.is_active:
            message.prevent_default().stop()
