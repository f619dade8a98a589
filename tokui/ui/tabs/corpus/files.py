"""The list of files to open."""

from typing import ClassVar

from rich.segment import Segment
from textual.message import Message

from tokui.core.display import size_text, visible
from tokui.core.messages import tr, translatable
from tokui.ui.state.requests.opening import Open
from tokui.ui.tabs.corpus.folders import FileTree
from tokui.ui.widgets.keys import key
from tokui.ui.widgets.line_panes import ListPane
from tokui.ui.widgets.lines import Line, fit

FIRST_SAMPLE = "samples/chinese.txt"
WIDE_ENOUGH_FOR_SIZES = 28


# Not a DirectoryTree, which takes 7.8 s of processor time to open a folder of 50,000 files. This takes 0.4 s.
class FileList(ListPane):
    KEPT = ("cursor", "top", "_files")
    BINDINGS: ClassVar = [
        key(
            "enter", "choose", translatable("Open"), translatable("Open the file; unfold or fold the folder"), show=True
        ),
        key("a", "open_all", translatable("All in folder"), translatable("Open a whole folder as one corpus")),
    ]

    class Pointed(Message):
        """The cursor is on this file, or with an empty name on a folder."""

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
        self.send(Open((self._files.entries[self.cursor].source,)))
