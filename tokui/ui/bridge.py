"""Serves the tabs that do not send requests yet."""
# mypy: ignore-errors

from tokui.ui.state.requests.browsing import Jump
from tokui.ui.state.requests.comparing import AddTokenizer, RemoveTokenizer, UseTokenizer
from tokui.ui.state.requests.general import Copy
from tokui.ui.state.requests.opening import ApplySettings, ChooseSettings, Open
from tokui.ui.state.requests.steering import Ban
from tokui.ui.state.requests.stepping import GoTo
from tokui.ui.state.requests.text import FillText


class Bridge:
    def __init__(self, app):
        self._app, self._store, self._send = app, app.controller.store, app.controller.receive
        self.steering = self.opening = self.comparing = self.tokenize = self.errands = self
        self.start, self.stop, self.fail = self._store.background.start, self._store.background.cancel, self._store.fail
        self.submit, self.pause, self.redraw = self._store.submit, self._store.pause, app.redraw
        self.action_tab = app.action_tab
        self.go_to, self.ban = lambda step: self._send(GoTo(step)), lambda data: self._send(Ban(data))
        self.jump, self.fill = lambda: self._send(Jump()), lambda text: self._send(FillText(text))
        self.add, self.use = lambda name: self._send(AddTokenizer(name)), lambda it: self._send(UseTokenizer(it))
        self.remove = lambda it: self._send(RemoveTokenizer(it))
        self.copy = lambda text, what: self._send(Copy(text, f"Sent {what} to the terminal's clipboard."))

    run = property(lambda self: self._store.scene.require_run())
    stored = property(None, lambda self, run: setattr(self._store, "stored", run))

    def change(self, **changes):
        self._store.change(**changes)
        self._store.post(lambda: None)

    def choose(self, recipe, options):
        self._app.controller._handle(ChooseSettings(recipe, options))
        self.change()

    async def open(self, sources):
        self._send(Open(sources))

    async def apply(self):
        self._send(ApplySettings())
