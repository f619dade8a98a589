"""List the fields of a corpus's records, with a tick on those that are read."""

from dataclasses import replace
from typing import ClassVar

from rich.cells import cell_len
from rich.segment import Segment

from tokui.core.errors import TokuiError
from tokui.core.i18n import tr, translatable
from tokui.core.text import visible
from tokui.corpus.coverage import Coverage
from tokui.ui.state.features.run import PendingSettingsRequest, SettingsRequest
from tokui.ui.tabs.corpus.settings import SettingsPane
from tokui.ui.widgets.keys import key
from tokui.ui.widgets.line_panes import ListPane
from tokui.ui.widgets.lines import Line, fit


def _end_of(path: str, width: int) -> str:
    """Keep the end of a path, since that is where paths differ."""
    start = next(start for start in range(len(path) + 1) if cell_len(path[start:]) <= width)
    return fit(path if start == 0 else ".." + path[start + 2 :].removeprefix("."), width)


class FieldTicks(ListPane):
    BINDINGS: ClassVar = [
        key("enter", "choose", translatable("Tick"), translatable("Read this field, or leave it"), show=True),
        key("backspace", "find", translatable("Reset"), translatable("Let tokui choose the fields"), show=True),
        key("a", "apply", translatable("Apply"), translatable("Read the loaded corpus with these fields"), show=True),
    ]

    def __init__(self) -> None:
        super().__init__(classes="box")
        self._account, self._is_whole = Coverage(), False
        self._paths: list[str] = []
        self._ticked: set[str] = set()
        self._ticked_field: str | None = None
        """This `--field` was last made of the ticks."""
        self.display = False

    def show(self, account: Coverage, read: set[str], is_whole: bool) -> None:
        if account.paths != self._paths or not self._ticked_field or self._ticked_field != self.scene.options.field:
            self._ticked = read
        self._account, self._paths, self._is_whole = account, account.paths, is_whole
        self.display = bool(self._paths)
        self.styles.height = len(self._paths) + 2
        self.redraw()

    @property
    def about(self) -> str:
        account, path = self._account, self._paths[self.cursor]
        figures = {"read": f"{account.read[path]:,}", "left": account.figure(path, account.left[path])}
        return tr("{path}: {read} characters read, {left} left", path=visible(path), **figures)

    def on_cursor(self) -> None:
        self.post_message(SettingsPane.Moved())

    def length(self) -> int:
        return len(self._paths)

    def lines(self, width: int, height: int) -> list[Line]:
        title = tr("Fields") if self._is_whole else tr("Fields, at the start")
        count = tr("{ticked} of {count} read", ticked=len(self._ticked), count=len(self._paths))
        self.set_titles(title, None if self.has_focus else count)
        return super().lines(width, height)

    def row(self, index: int, width: int) -> Line:
        account, path = self._account, self._paths[index]
        size = " " + account.figure(path, account.read[path] + account.left[path])
        unread_style = self.palette.warning if path in account.left_prose else self.palette.faint
        mark, style = ("[x] ", None) if path in self._ticked else ("[ ] ", unread_style)
        name = _end_of(visible(path[-200:]), max(0, width - len(mark) - len(size)))
        return [Segment(mark + name, style), Segment(size, self.palette.faint)]

    def _choose(self, field: str | None) -> None:
        self.scene.require_rest()
        self._ticked_field = field
        self.send(SettingsRequest(self.scene.recipe, replace(self.scene.options, field=field)))

    async def action_choose(self) -> None:
        ticked = self._ticked ^ {self._paths[self.cursor]}
        if not ticked:
            raise TokuiError(tr("Tick another field first. One must be read."))
        self._choose(self._account.field_for(ticked))
        self._ticked = ticked
        self.redraw()

    def action_find(self) -> None:
        self._choose(None)

    def action_apply(self) -> None:
        self.send(PendingSettingsRequest())
