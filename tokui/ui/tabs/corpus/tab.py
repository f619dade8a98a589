"""Arranges the Corpus tab: what to open, how to read it, and what came of that."""

import os
from typing import ClassVar

from rich.segment import Segment
from textual.app import ComposeResult
from textual.containers import Horizontal, Vertical

from tokui.core.errors import TokuiError
from tokui.core.messages import tr, translatable
from tokui.core.paths import locate
from tokui.core.shell import split_paths
from tokui.corpus.selection import STANDARD_INPUT
from tokui.ui.state.requests.cleaning import TrainUnfiltered
from tokui.ui.state.requests.opening import Open
from tokui.ui.tabs.corpus.cleaning import Cleaning
from tokui.ui.tabs.corpus.files import FileList
from tokui.ui.tabs.corpus.folders import PathSuggester
from tokui.ui.tabs.corpus.preview import Preview
from tokui.ui.tabs.corpus.settings import Settings
from tokui.ui.tabs.corpus.statistics import Statistics
from tokui.ui.widgets.fields import Field
from tokui.ui.widgets.keys import key
from tokui.ui.widgets.line_panes import LinePane
from tokui.ui.widgets.lines import Line, fit
from tokui.ui.widgets.pane import Tab


def sources_in(typed: str) -> tuple[str, ...]:
    """One path, spaces and all, or else several as a shell would read them."""
    typed = typed.strip()
    try:
        sources = (typed,) if locate(typed).exists() else tuple(split_paths(typed))
    except (ValueError, OSError):
        sources = (typed,)
    if not typed or not sources or STANDARD_INPUT in sources:
        raise TokuiError(tr("Type a path, or choose a file from the list."))
    return sources


def _is_file(typed: str) -> bool:
    try:
        return os.path.isfile(locate(typed))
    except (OSError, ValueError):
        return False


class About(LinePane):
    """One line of help."""

    _option_help: str | None = None

    def explain(self, option_help: str | None) -> None:
        self._option_help = option_help
        self.redraw()

    def lines(self, width: int, height: int) -> list[Line]:
        text = self._option_help or tr("Tab moves between the path, the files and the recipe.")
        return [[Segment(" " + fit(text, width - 1), None if self._option_help else self.palette.faint)]]


class CorpusTab(Tab):
    KEY_SECTIONS: ClassVar = {translatable("Corpus"): (FileList, Settings)}
    BINDINGS: ClassVar = [
        key(
            "c",
            "cleaning",
            translatable("Cleaning"),
            translatable("Enlarge what the filters dropped, and which tokens changed"),
        )
    ]

    def __init__(self) -> None:
        super().__init__()
        self._path = Field("", tr("Paths, a glob or a URL to open; → completes a path"), self._open, PathSuggester())
        self._files = FileList()
        self._settings = Settings()
        self._preview = Preview(classes="box")
        self._cleaning = Cleaning(classes="box")
        self._statistics = Statistics(classes="box")
        self._about = About()
        self._cleaning.display = self._statistics.display = False
        self._enlarges_cleaning = False

    def compose(self) -> ComposeResult:
        yield self._path
        yield Horizontal(self._files, self._settings, Vertical(self._preview, self._cleaning, self._statistics))
        yield self._about

    def scene_changed(self) -> None:
        self._arrange()

    def redraw(self) -> None:
        self._arrange()
        self._about.explain(self._settings.about if self.screen.focused is self._settings else None)

    def _arrange(self) -> None:
        is_filtered = self.scene.is_filtered
        is_enlarged = is_filtered and self._enlarges_cleaning
        is_choosing_file = self.screen.focused in (self._files, self._path)
        self._cleaning.display = is_filtered
        self._files.display = not is_enlarged
        self._preview.display = not is_enlarged and (is_choosing_file or not is_filtered)
        self._statistics.display = not is_enlarged and self.scene.run is not None

    def action_cleaning(self) -> None:
        if not self.scene.is_filtered:
            raise TokuiError(tr("No filter is on. They are at the end of the list of options."))
        self._enlarges_cleaning = not self._enlarges_cleaning
        self._arrange()
        self.screen.set_focus(self._cleaning)
        if self._enlarges_cleaning and self.scene.require_run().step:
            self.send(TrainUnfiltered(only_if_quick=False))

    def _open(self, typed: str) -> None:
        self.send(Open(sources_in(typed)))

    def on_settings_moved(self) -> None:
        self.redraw()

    def on_file_list_pointed(self, event: FileList.Pointed) -> None:
        self._preview.point_at(event.source)

    def on_input_changed(self) -> None:
        typed = self._path.value.strip()
        self._preview.point_at(typed if _is_file(typed) else "")
