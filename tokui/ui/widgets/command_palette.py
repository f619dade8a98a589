"""This is Textual's command palette, made to search every language at once and to stand quick keys and clicks."""

import unicodedata
from collections.abc import Callable, Sequence
from functools import cache
from typing import Any, NamedTuple

from rich.text import Text
from textual import events, on
from textual.command import CommandPalette, DiscoveryHit, Hit, Hits, Provider, SearchIcon
from textual.message import Message
from textual.widgets import Input, LoadingIndicator, OptionList

from tokui.core.i18n import tr
from tokui.core.locales import catalogue_of, locales

_catalogue_of = cache(catalogue_of)


class Command(NamedTuple):
    name: str
    keys: str
    messages: tuple[str, ...]
    """A search finds the command by these messages too, in any language."""
    run: Callable[[], Any]


class _CommandSearch(Provider):
    @property
    def _commands(self) -> Sequence[Command]:
        return self.app.screen.commands if isinstance(self.app.screen, Commands) else ()

    async def discover(self) -> Hits:
        for command in self._commands:
            yield DiscoveryHit(Text(command.name), command.run, help=tr("Key: {key}", key=command.keys))

    async def search(self, query: str) -> Hits:
        matcher, hits = self.matcher(unicodedata.normalize("NFKC", query)), []
        catalogues = [_catalogue_of(locale) for locale in locales()]
        for command in self._commands:
            names = [command.name, *(one.gettext(message) for message in command.messages for one in catalogues)]
            if score := max(matcher.match(unicodedata.normalize("NFKC", name)) for name in names):
                keys = tr("Key: {key}", key=command.keys)
                hits.append(Hit(score, matcher.highlight(command.name), command.run, help=keys))
        # Textual's own word for it cannot be translated.
        for hit in hits or [Hit(0, Text(tr("No matches found")), lambda: None)]:
            yield hit


class Commands(CommandPalette):
    def __init__(self, commands: Sequence[Command]) -> None:
        super().__init__([_CommandSearch], placeholder=tr("Search all commands"))
        self.commands = commands

    async def show(self) -> None:
        """Return once the field has the focus, so that it gets the very next key."""
        await self.app.push_screen(self)
        self.query_one(LoadingIndicator).display = False  # It is in English, and no search is slow.
        self.query_one(SearchIcon).icon = ""  # Terminals differ on an emoji's width, and many fonts lack it.
        self.add_class("-ready")  # Until then its field is hidden, and cannot take the focus.
        field = self.query_one(Input)
        field.cursor_blink = False
        self.set_focus(field)

    @on(events.Click)
    @on(Input.Submitted)
    @on(OptionList.OptionSelected)
    def _drop_once_closed(self, message: Message) -> None:
        """Textual would run the command again, and close the screen under the palette too."""
        if not self.is_active:
            message.prevent_default().stop()
