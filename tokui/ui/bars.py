"""The lines at the top and the bottom of the screen."""

from rich.cells import cell_len
from rich.segment import Segment
from textual import events
from textual.binding import Binding

from tokui.core.display import visible
from tokui.core.messages import tr
from tokui.core.progress import Progress
from tokui.ui.tabs import TABS
from tokui.ui.widgets.line_panes import LinePane
from tokui.ui.widgets.lines import Line, fit, spread, width_of


class Header(LinePane):
    def depends_on(self) -> object:
        return self.scene.run

    def lines(self, width: int, height: int) -> list[Line]:
        run, strong = self.scene.run, self.palette.strong
        if run is None:
            return [[Segment(" tokui", strong), Segment("  watch a tokenizer learn")]]
        ends_here = run.stopped in ("min_frequency", "no_pairs")
        figures = [
            *(Segment("step "), Segment(f"{run.step:,}", strong)),
            Segment(f"/{run.step if ends_here else run.target:,}   vocab "),
            *(Segment(f"{run.vocabulary.size:,}", strong), Segment("   ")),
            *(Segment(f"{run.chars_per_token:.2f}", strong), Segment(" chars/token ")),
        ]
        name, level = visible(run.origin.name), "  bytes" if run.recipe.level == "byte" else "  characters"
        name = fit(name, min(cell_len(name), width - width_of(figures) - len(level) - 3))
        return [spread([Segment(f" {name}", strong), Segment(level)], figures, width)]


class ButtonBar(LinePane):
    """A line whose parts can be clicked."""

    _spots: tuple[tuple[int, str], ...] = ()

    def line_of(self, buttons: list[tuple[Line, str]]) -> Line:
        line: Line = []
        spots = []
        for label, pressed_key in buttons:
            line += label
            spots.append((width_of(line), pressed_key))
        self._spots = tuple(spots)
        return line

    def key_at(self, x: int) -> str | None:
        return next((pressed_key for end, pressed_key in self._spots if x < end), None)


class TabBar(ButtonBar):
    def depends_on(self) -> object:
        return self.scene.tab

    def lines(self, width: int, height: int) -> list[Line]:
        palette, buttons = self.palette, []
        for number, (name, tab) in enumerate(TABS.items(), 1):
            current = name == self.scene.tab
            style = palette.cursor if current else None
            label = [Segment(" "), Segment(f" {number} ", style or palette.faint), Segment(f"{tr(tab.title)} ", style)]
            buttons.append((label, name))
        return [self.line_of(buttons)]

    async def on_click(self, event: events.Click) -> None:
        if name := self.key_at(event.x):
            await self.app.run_action(f"tab('{name}')")


class Footer(ButtonBar):
    """The keys that work now, or the progress of long work."""

    def _progress(self, progress: Progress, width: int) -> Line:
        line = [Segment(f" {progress.stage} ", self.palette.strong)]
        if progress.total:
            share, room = min(1, progress.done / progress.total), min(40, width // 3)
            done = round(share * room)
            line += [Segment("━" * done, self.palette.accent), Segment("─" * (room - done), self.palette.faint)]
            line.append(Segment(f" {share:4.0%} "))
        return self.line_of([(line, ""), ([Segment("  Esc", self.palette.accent), Segment(" Stop")], "escape")])

    def depends_on(self) -> object:
        return self.scene.progress, self.scene.playing, self.screen.focused, self.screen is self.app.screen

    def lines(self, width: int, height: int) -> list[Line]:
        if self.scene.progress:
            return [self._progress(self.scene.progress, width)]
        active = self.screen.active_bindings if self.screen is self.app.screen else {}  # A dialog names its own.
        buttons: list[tuple[Line, str]] = []
        last: list[tuple[Line, str]] = []
        for binding in (binding for binding in self.app.BINDINGS if isinstance(binding, Binding) and binding.show):
            # In a field the letters are text, and a binding's other keys stand in.
            found = next((active[name] for name in binding.key.split(",") if name in active), None)
            if found and found.node is self.app:
                label = "Pause" if binding.action == "play" and self.scene.playing else binding.description
                shown = Segment(f" {self.app.get_key_display(found.binding)}", self.palette.accent)
                group = last if binding.action in ("help", "quit") else buttons
                group.append(([shown, Segment(f" {label} ")], found.binding.key))
        while buttons and sum(width_of(line) for line, _ in buttons + last) > width + 1:
            buttons.pop()
        return [self.line_of(buttons + last)]

    def on_click(self, event: events.Click) -> None:
        if pressed_key := self.key_at(event.x):
            self.app.simulate_key(pressed_key)
