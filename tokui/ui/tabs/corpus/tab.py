"""Arrange the Corpus tab: what to open, how to read it, and what came of that."""

import os
from typing import ClassVar

from rich.segment import Segment
from textual.app import ComposeResult
from textual.containers import Horizontal, Vertical

from tokui.core.errors import TokuiError
from tokui.core.i18n import tr, translatable
from tokui.core.paths import locate
from tokui.core.shell import split_paths
from tokui.corpus.selection import STANDARD_INPUT
from tokui.ui.state.features.compare import UnfilteredRunRequest
from tokui.ui.state.features.run import SourcesRequest
from tokui.ui.tabs.corpus.fields import FieldTicks
from tokui.ui.tabs.corpus.files import FileList, PathSuggester
from tokui.ui.tabs.corpus.preview import Glimpse, Preview, glimpse_of
from tokui.ui.tabs.corpus.settings import SettingsPane
from tokui.ui.tabs.corpus.statistics import RemovalsPane, Statistics, can_be_compared
from tokui.ui.widgets.fields import InputField
from tokui.ui.widgets.keys import key
from tokui.ui.widgets.line_panes import LinePane
from tokui.ui.widgets.lines import Line, fit
from tokui.ui.widgets.pane import Tab


def sources_in(typed: str) -> tuple[str, ...]:
    """Read the text as one path, spaces and all, or else as several, the way a shell would."""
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


class HelpLine(LinePane):
    _option_help: str | None = None

    def explain(self, option_help: str | None) -> None:
        self._option_help = option_help
        self.redraw()

    def lines(self, width: int, height: int) -> list[Line]:
        text = self._option_help or tr("Tab moves between the path, the files and the recipe.")
        return [[Segment(" " + fit(text, width - 1), None if self._option_help else self.palette.faint)]]


class CorpusTab(Tab):
    KEPT = ("_source", "_enlarges_cleaning")
    FOOTER = ("tab", "o", "right", "r", "i")
    NEEDS_RUN = ("cleaning",)
    KEY_SECTIONS: ClassVar = {translatable("Corpus"): (FileList, SettingsPane, FieldTicks)}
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
        self._path = InputField(
            "", tr("Paths, a glob or a URL to open; → completes a path"), self._open, PathSuggester()
        )
        self._files = FileList()
        self._settings = SettingsPane()
        self._ticks = FieldTicks()
        self._options = Vertical(self._settings, self._ticks, id="options")
        self._preview = Preview(classes="box")
        self._cleaning = RemovalsPane(classes="box")
        self._statistics = Statistics(classes="box")
        self._about = HelpLine()
        self._cleaning.display = self._statistics.display = False
        self._enlarges_cleaning = False
        self._source = ""
        """The user is pointing at this file. An empty name stands for the loaded corpus."""
        self._glimpse: Glimpse | None = None
        """The last preview stays until the next one has been read."""

    def compose(self) -> ComposeResult:
        yield self._path
        yield Horizontal(self._files, self._options, Vertical(self._preview, self._cleaning, self._statistics))
        yield self._about

    def scene_changed(self) -> None:
        self._look()
        self._arrange()

    def redraw(self) -> None:
        self._arrange()
        focused = self.screen.focused
        self._about.explain(focused.about if isinstance(focused, SettingsPane | FieldTicks) else None)

    def _look(self) -> None:
        if lookup := glimpse_of(self._source, self.scene):
            self.send(lookup)
            glimpse = self.scene.result_of(lookup)
            if glimpse and glimpse is not self._glimpse:
                self._glimpse = glimpse
                self._preview.show(glimpse)
            if glimpse:
                self._show_fields(glimpse)

    def _show_fields(self, glimpse: Glimpse) -> None:
        """The loaded corpus has figures for all of it."""
        run = self.scene.run
        is_loaded = run is not None and (not self._source or run.origin.selection.sources == (self._source,))
        whole = run.corpus.report if run and run.corpus and is_loaded else None
        if figures := whole or glimpse.report:
            is_applied = run is not None and run.origin.selection.options.field == self.scene.options.field
            read = figures if is_applied else glimpse.report or figures
            self._ticks.show(figures.coverage, set(read.coverage.read), is_whole=whole is not None)

    def _point_at(self, source: str) -> None:
        self._source = source
        self._look()

    def _arrange(self) -> None:
        is_filtered = self.scene.is_filtered
        is_enlarged = is_filtered and self._enlarges_cleaning
        is_choosing_file = self.screen.focused in (self._files, self._path, self._ticks)
        self._cleaning.display = is_filtered
        is_ticking = self.screen.focused is self._ticks
        needs_room = is_ticking and not self.screen.has_class("wide")
        self._options.set_class(is_ticking, "ticking")
        self._files.display = not is_enlarged and not needs_room
        self._preview.display = not is_enlarged and (is_choosing_file or not is_filtered)
        self._statistics.display = not is_enlarged and not needs_room and self.scene.run is not None

    def action_cleaning(self) -> None:
        if not self.scene.is_filtered:
            raise TokuiError(tr("No filter is on. They are at the end of the list of options."))
        self._enlarges_cleaning = not self._enlarges_cleaning
        self._arrange()
        self.screen.set_focus(self._cleaning)
        if self._enlarges_cleaning and can_be_compared(self.scene.require_run()):
            self.send(UnfilteredRunRequest(only_if_quick=False))

    def _open(self, typed: str) -> None:
        self.send(SourcesRequest(sources_in(typed)))

    def on_settings_pane_moved(self) -> None:
        self.redraw()

    def on_file_list_pointed(self, event: FileList.Pointed) -> None:
        self._point_at(event.source)

    def on_input_changed(self) -> None:
        typed = self._path.value.strip()
        self._point_at(typed if _is_file(typed) else "")
