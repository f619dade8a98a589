"""List the samples and the current folder as a tree that unfolds, and complete typed paths."""

import asyncio
import os
from contextlib import suppress
from dataclasses import dataclass
from functools import cached_property
from itertools import islice
from pathlib import Path
from typing import ClassVar

from rich.segment import Segment
from textual.message import Message
from textual.suggester import Suggester

from tokui.core.i18n import tr, translatable
from tokui.core.paths import SAMPLES, locate, sample_names
from tokui.core.text import size_text, visible
from tokui.ui.state.features.run import SourcesRequest
from tokui.ui.widgets.keys import key
from tokui.ui.widgets.line_panes import ListPane
from tokui.ui.widgets.lines import Line, fit

MAX_ENTRIES = 50_000  # No more of one folder are listed. Any other file can be typed.

FIRST_SAMPLE = "samples/chinese.txt"
WIDE_ENOUGH_FOR_SIZES = 28


@dataclass(frozen=True)
class FileEntry:
    folder: str
    name: str
    depth: int
    is_folder: bool

    @property
    def source(self) -> str:
        """This is its path, as a command would name it."""
        return os.path.join(self.folder, self.name)

    @property
    def ending(self) -> str:
        return "/" if self.is_folder else ""

    @cached_property
    def size(self) -> int | None:
        """The size is looked up only for the few entries that come into view."""
        try:
            return None if self.is_folder else locate(self.source).stat().st_size
        except OSError:
            return None


_SAMPLES_ENTRY = FileEntry("", "samples", 0, is_folder=True)


def _sample_entries() -> list[FileEntry]:
    return [FileEntry(_SAMPLES_ENTRY.name, Path(name).name, 1, is_folder=False) for name in sample_names()]


def _entries(folder: str, depth: int = 0, prefix: str = "") -> list[FileEntry]:
    """Folders come first. Hidden files are left out, and a folder that cannot be read is empty."""
    found = []
    with suppress(OSError, ValueError), os.scandir(os.path.expanduser(folder or ".")) as listing:
        wanted = (item for item in listing if item.name.startswith(prefix) and not item.name.startswith("."))
        for item in islice(wanted, MAX_ENTRIES):
            found.append(FileEntry(folder, item.name, depth, _is_folder(item)))
    return sorted(found, key=lambda entry: (not entry.is_folder, entry.name.casefold()))


def _is_folder(item: os.DirEntry[str]) -> bool:
    try:
        return item.is_dir()
    except OSError:  # A link may lead to itself.
        return False


class FileTree:
    """`entries` has a row for everything that is unfolded."""

    def __init__(self) -> None:
        self.entries: list[FileEntry] = []
        self._start_at("")

    def _start_at(self, folder: str) -> None:
        here = _entries(folder)
        if Path(_SAMPLES_ENTRY.source).resolve() == SAMPLES.resolve():  # A checkout would list them twice.
            here = [entry for entry in here if entry != _SAMPLES_ENTRY]
        self.entries = [_SAMPLES_ENTRY, *_sample_entries(), FileEntry(folder, os.pardir, 0, is_folder=True), *here]

    def index_of(self, source: str) -> int | None:
        return next((index for index, entry in enumerate(self.entries) if entry.source == source), None)

    def _end_of(self, index: int) -> int:
        """Return the first row after those that are unfolded under this one."""
        depth, end = self.entries[index].depth, index + 1
        while end < len(self.entries) and self.entries[end].depth > depth:
            end += 1
        return end

    def enter(self, index: int) -> None:
        """Unfold or fold a folder, or go up to the parent."""
        entry, below, end = self.entries[index], index + 1, self._end_of(index)
        if entry.name == os.pardir:
            self._start_at(entry.source)
        elif end > below:
            del self.entries[below:end]
        elif entry is _SAMPLES_ENTRY:
            self.entries[below:below] = _sample_entries()
        else:
            self.entries[below:below] = _entries(entry.source, entry.depth + 1)


def complete_path(typed: str) -> str | None:
    folder, start = os.path.split(typed)
    paths = [entry.source + entry.ending for entry in _entries(folder, prefix=start)] + sample_names()
    return next((path for path in paths if path.startswith(typed) and path == visible(path)), None)


class PathSuggester(Suggester):
    def __init__(self) -> None:
        super().__init__(use_cache=False, case_sensitive=True)

    async def get_suggestion(self, value: str) -> str | None:
        return await asyncio.to_thread(complete_path, value)


# Textual's DirectoryTree takes 7.8 s of CPU to open a folder of 50,000 files. This takes 0.4 s.
class FileList(ListPane):
    KEPT = ("cursor", "top", "_files")
    BINDINGS: ClassVar = [
        key(
            "enter", "choose", translatable("Open"), translatable("Open the file; unfold or fold the folder"), show=True
        ),
        key("a", "open_all", translatable("All in folder"), translatable("Open a whole folder as one corpus")),
    ]
    FOOTER = ("enter", "a", "tab", "o", "right", "r", "i")

    class Pointed(Message):
        """The cursor has come to a file. On a folder, `source` is empty."""

        def __init__(self, source: str) -> None:
            super().__init__()
            self.source = source

    def __init__(self) -> None:
        super().__init__(classes="box")
        self._files = FileTree()
        self._has_placed_cursor = False

    def scene_changed(self) -> None:
        """The cursor starts on the corpus that is loaded, or on the sample to begin with."""
        if not self._has_placed_cursor:
            self._has_placed_cursor = True
            run = self.scene.run
            self.cursor = self._files.index_of(run.origin.selection.sources[0] if run else FIRST_SAMPLE) or 0

    def lines(self, width: int, height: int) -> list[Line]:
        self.set_titles(tr("Files"))
        return super().lines(width, height)

    def length(self) -> int:
        return len(self._files.entries)

    def row(self, index: int, width: int) -> Line:
        entry, palette = self._files.entries[index], self.palette
        size = ""
        if width >= WIDE_ENOUGH_FOR_SIZES and entry.size is not None:
            size = " " + size_text(entry.size)
        label = fit("  " * entry.depth + visible(entry.name) + entry.ending, width - len(size))
        return [Segment(label, palette.accent if entry.is_folder else None), Segment(size, palette.faint)]

    def on_cursor(self) -> None:
        entry = self._files.entries[self.cursor]
        self.post_message(self.Pointed("" if entry.is_folder else entry.source))

    async def action_choose(self) -> None:
        if self._files.entries[self.cursor].is_folder:
            self._files.enter(self.cursor)
            self.action_move(0)
        else:
            self.action_open_all()

    def action_open_all(self) -> None:
        self.send(SourcesRequest((self._files.entries[self.cursor].source,)))
