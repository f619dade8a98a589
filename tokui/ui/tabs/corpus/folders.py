"""The samples and the current folder as a tree that unfolds, and completion of typed paths."""

import asyncio
import os
from contextlib import suppress
from dataclasses import dataclass
from functools import cached_property
from itertools import islice
from pathlib import Path

from textual.suggester import Suggester

from tokui.core.display import visible
from tokui.core.paths import SAMPLES, locate, sample_names

MAX_ENTRIES = 50_000  # Of one folder. Any other file can be typed.


@dataclass(frozen=True)
class Entry:
    folder: str
    name: str
    depth: int
    is_folder: bool

    @property
    def source(self) -> str:
        """As a command would name it."""
        return os.path.join(self.folder, self.name)

    @property
    def ending(self) -> str:
        return "/" if self.is_folder else ""

    @cached_property
    def size(self) -> int | None:
        """Looked up only for the few entries that come into view."""
        try:
            return None if self.is_folder else locate(self.source).stat().st_size
        except OSError:
            return None


_SAMPLES_ENTRY = Entry("", "samples", 0, is_folder=True)


def _sample_entries() -> list[Entry]:
    return [Entry(_SAMPLES_ENTRY.name, Path(name).name, 1, is_folder=False) for name in sample_names()]


def _entries(folder: str, depth: int = 0, prefix: str = "") -> list[Entry]:
    """Folders come first. Hidden files are left out, and a folder that cannot be read is empty."""
    found = []
    with suppress(OSError, ValueError), os.scandir(os.path.expanduser(folder or ".")) as listing:
        wanted = (item for item in listing if item.name.startswith(prefix) and not item.name.startswith("."))
        for item in islice(wanted, MAX_ENTRIES):
            found.append(Entry(folder, item.name, depth, _is_folder(item)))
    return sorted(found, key=lambda entry: (not entry.is_folder, entry.name.casefold()))


def _is_folder(item: os.DirEntry[str]) -> bool:
    try:
        return item.is_dir()
    except OSError:  # Such as a link that leads to itself.
        return False


class FileTree:
    """`entries` has a row for everything that is unfolded."""

    def __init__(self) -> None:
        self.entries: list[Entry] = []
        self._start_at("")

    def _start_at(self, folder: str) -> None:
        here = _entries(folder)
        if Path(_SAMPLES_ENTRY.source).resolve() == SAMPLES.resolve():  # A checkout would list them twice.
            here = [entry for entry in here if entry != _SAMPLES_ENTRY]
        self.entries = [_SAMPLES_ENTRY, *_sample_entries(), Entry(folder, os.pardir, 0, is_folder=True), *here]

    def index_of(self, source: str) -> int | None:
        return next((index for index, entry in enumerate(self.entries) if entry.source == source), None)

    def _end_of(self, index: int) -> int:
        """The first row after those that are unfolded under this one."""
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
