"""Drive the running app by its keys, and read its screen."""

import asyncio
from contextlib import asynccontextmanager

from rich.cells import cell_len
from support import HANG
from textual import events
from textual.keys import _character_to_key

from tokui.cli import explore, view
from tokui.cli.explore import parse
from tokui.ui.app import Explorer


class Driver:
    def __init__(self, app, pilot):
        self.app, self.pilot, self.store = app, pilot, app.controller.store

    @property
    def scene(self):
        return self.app.scene

    @property
    def model(self):
        return self.store.worker.model

    def send(self, *keys):
        """As fast as a terminal can, with no wait between keys."""
        for key in keys:
            character = key if len(key) == 1 else " " if key == "space" else None
            name = _character_to_key(key) if len(key) == 1 and not key.isalnum() else key
            self.app.post_message(events.Key(name, character))

    def send_click(self, x, y, times=1):
        """As a terminal reports it, so that the app itself finds the widget and counts the clicks."""
        for _ in range(times):
            self.send_mouse(events.MouseDown, x, y)
            self.send_mouse(events.MouseUp, x, y)

    def send_mouse(self, kind, x, y):
        self.app.post_message(kind(None, x, y, 0, 0, 1, False, False, False))

    async def until(self, holds):
        async with asyncio.timeout(HANG / 2):
            while not holds():
                assert self.app.is_running
                await asyncio.sleep(0.003)

    def _is_idle(self):
        store = self.store
        return store.worker.idle and store.background.idle and not store.inbox and not self.app.message_queue_size

    async def _pause(self):
        """The pilot waits for each widget of the screen, and in vain if that screen closes meanwhile."""
        screen, pause = self.app.screen, asyncio.ensure_future(self.pilot.pause(0))
        while not pause.done():
            await asyncio.wait([pause], timeout=0.01)
            if screen is not self.app.screen and not pause.done():
                pause.cancel()
                return await self._pause()
        return pause.result()

    async def settle(self):
        for _ in range(2):
            await self._pause()
            await self.until(self._is_idle)
        await self._pause()

    async def press(self, *keys):
        for key in keys:
            self.send(key)
            await self.settle()

    async def type(self, text):
        self.send(*text)
        await self.settle()

    async def paste(self, text):
        self.app.post_message(events.Paste(text))
        await self.settle()

    async def answer(self, key, text):
        self.send(key, *text)
        await self.press("enter")

    def strips(self):
        return self.app.screen._compositor.render_strips()

    @property
    def screen(self):
        return "\n".join(strip.text for strip in self.strips())

    def text_of(self, name):
        """What one widget shows, by the name of its class."""
        widget = next(widget for widget in self.app.screen.query(name) if widget.in_view)
        return "\n".join(widget.render_line(y).text.rstrip() for y in range(widget.size.height))

    def styled(self, name):
        widget = self.app.screen.query_one(name)
        return [segment for y in range(widget.size.height) for segment in widget.render_line(y) if segment.text.strip()]

    @property
    def dialog(self):
        return " ".join(str(text.content) for text in self.app.screen.query("Dialog Static"))

    @property
    def notice(self):
        return self.app.notices.notice.text if self.app.notices.notice else ""

    @property
    def _chip_lines(self):
        """The labels and the ids by turns, without the explanation under them."""
        return self.text_of("Chips").split("\n")[: 2 * len(self.app.tokenize.chips._shown)]

    @property
    def shown_tokens(self):
        return " ".join(self._chip_lines[0::2]).split()

    @property
    def shown_ids(self):
        return [int(number.rstrip("?!*")) for number in " ".join(self._chip_lines[1::2]).split()]

    async def click_on(self, text, times=1):
        y, line = next((y, line) for y, line in enumerate(self.screen.split("\n")) if text in line)
        await self.pilot.click(offset=(cell_len(line[: line.index(text)]), y), times=times)
        await self.settle()


@asynccontextmanager
async def explorer(*arguments, size=(80, 24), wait=True):
    words = list(map(str, arguments))
    parse_command = {"learn": explore.parse_learn, "view": view.parse}.get("".join(words[:1]))
    app = Explorer(parse_command(words[1:]) if parse_command else parse(words))
    async with app.run_test(size=size, notifications=True) as pilot:
        driver = Driver(app, pilot)
        if wait:
            await driver.settle()
        try:
            yield driver
        finally:
            driver.store.worker.stop(HANG)
