"""A tree of the samples and the current folder, and completion of typed paths."""

import os
from contextlib import suppress
from itertools import islice
from pathlib import Path
from typing import ClassVar, NamedTuple

from rich.segment import Segment
from textual.message import Message
from textual.suggester import Suggester

from tokui.core.display import size_text, visible
from tokui.core.messages import translatable
from tokui.core.paths import locate, sample_names
from tokui.ui.widgets.keys import key
from tokui.ui.widgets.line_panes import ListPane
from tokui.ui.widgets.lines import Line, fit

MAX_ENTRIES = 20_000


class Entry(NamedTuple):
    source: str
    label: str
    depth: int
    is_folder: bool


def _entries(folder: str, depth: int) -> list[Entry]:
    found = []
    with suppress(OSError, ValueError), os.scandir(os.path.expanduser(folder or ".")) as listing:
        for item in islice(listing, MAX_ENTRIES):
            if not item.name.startswith("."):
                found.append(Entry(os.path.join(folder, item.name), item.name, depth, item.is_dir()))
    return sorted(found, key=lambda entry: (not entry.is_folder, entry.label.casefold()))


class PathSuggester(Suggester):
    def __init__(self) -> None:
        super().__init__(use_cache=False, case_sensitive=True)

    async def get_suggestion(self, value: str) -> str | None:
        names = [entry.source + "/" * entry.is_folder for entry in _entries(os.path.dirname(value), 0)]
        return next((name for name in names + sample_names() if name.startswith(value) and name == visible(name)), None)


class FileList(ListPane):
    BINDINGS: ClassVar = [
        key(
            "enter", "choose", translatable("Open"), translatable("Open the file; unfold or fold the folder"), show=True
        ),
        key("a", "open_all", translatable("All in folder"), translatable("Open a whole folder as one corpus")),
    ]

    class Pointed(Message):
        def __init__(self, source: str) -> None:
            super().__init__()
            self.source = source

    def __init__(self) -> None:
        super().__init__(classes="box")
        self._rows: list[Entry] = []
        self._list("")

    _placed = False

    def scene_changed(self) -> None:
        """The cursor starts on the corpus that is loaded, or on the sample to begin with."""
        if self._placed:
            return
        self._placed = True
        wanted = self.scene.run.origin.selection.sources[0] if self.scene.run else "samples/chinese.txt"
        self.cursor = next((index for index, entry in enumerate(self._rows) if entry.source == wanted), 0)

    def _list(self, folder: str) -> None:
        samples = [Entry(name, Path(name).name, 1, False) for name in sample_names()]
        here = [
            entry
            for entry in _entries(folder, 0)
            if entry.source != "samples" or locate(samples[0].source) != Path(samples[0].source)
        ]
        self._rows = [
            Entry("samples", "samples", 0, True),
            *samples,
            Entry(os.path.join(folder, ".."), "..", 0, True),
            *here,
        ]

    def length(self) -> int:
        return len(self._rows)

    def _inside(self, index: int) -> int:
        """How many rows are unfolded under this one."""
        later = (row for row in range(index + 1, len(self._rows)) if self._rows[row].depth <= self._rows[index].depth)
        return next(later, len(self._rows)) - index - 1

    def row(self, index: int, width: int) -> Line:
        entry, size = self._rows[index], ""
        with suppress(OSError):
            size = "" if entry.is_folder or width < 28 else f" {size_text(locate(entry.source).stat().st_size)}"
        label = fit("  " * entry.depth + visible(entry.label) + "/" * entry.is_folder, width - len(size))
        return [Segment(label, self.palette.accent if entry.is_folder else None), Segment(size, self.palette.faint)]

    def on_cursor(self) -> None:
        entry = self._rows[self.cursor]
        self.post_message(self.Pointed("" if entry.is_folder else entry.source))

    async def action_choose(self) -> None:
        entry, below = self._rows[self.cursor], self.cursor + 1
        if not entry.is_folder:
            await self.explorer.opening.open((entry.source,))
        elif entry.label == "..":
            self._list(entry.source)
        elif inside := self._inside(self.cursor):
            del self._rows[below : below + inside]
        elif self.cursor == 0:
            self._rows[1:1] = [Entry(name, Path(name).name, 1, False) for name in sample_names()]
        else:
            self._rows[below:below] = _entries(entry.source, entry.depth + 1)
        self.redraw()

    async def action_open_all(self) -> None:
        await self.explorer.opening.open((self._rows[self.cursor].source,))
