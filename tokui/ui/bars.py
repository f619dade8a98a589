"""These are the lines around the tab: the status bar, the tab bar, the last notice and the footer."""

from collections.abc import Iterable, Iterator, Mapping
from string import Formatter

from rich.cells import cell_len
from rich.segment import Segment
from rich.style import Style
from textual import events
from textual.binding import ActiveBinding, Binding

from tokui.core.i18n import tr, translatable, translated
from tokui.core.locales import ENGLISH
from tokui.core.progress import Progress
from tokui.core.text import visible
from tokui.training.trainer import Snapshot
from tokui.ui.state.features.general import switch_labels
from tokui.ui.state.requests import Notice
from tokui.ui.state.scene import TRAINING_TABS
from tokui.ui.tabs import TABS
from tokui.ui.widgets.keys import can_act, footer_keys
from tokui.ui.widgets.line_panes import LinePane, TextPane
from tokui.ui.widgets.lines import Line, fit, padded, paragraph, short_name, spread, width_of

_FIGURES = translatable("step {step:,}/{end}  vocab {size:,}  {compression:.2f} chars/token")

KEPT_LINES = 12  # The other panes keep this many lines of the screen. A notice that is longer than the rest scrolls.
MOST_KEYS = 9
LAST_KEYS = ("question_mark,f1", "q,ctrl+q")
Button = tuple[Line, str]
"""A button is a label, and the code of what a click on it means."""


def _figures(run: Snapshot, strong: Style) -> Line:
    """The message is filled in field by field, so that all figures but the target can be strong."""
    values = {
        "step": run.step,
        "end": f"{run.end.step:,}" if run.end.is_known else f"≤{run.end.step:,}",
        "size": run.vocabulary.size,
        "compression": run.chars_per_token,
    }
    line = []
    for words, field, layout, _ in Formatter().parse(translated(_FIGURES)):
        line.append(Segment(words))
        if field:
            line.append(Segment(format(values[field], layout or ""), None if field == "end" else strong))
    return [*line, Segment(" ")]


def _methods(run: Snapshot) -> list[str]:
    """Name the algorithm and what it starts from, in ways that say less and less."""
    name = tr(run.recipe.traits.title)
    if base := run.tokenizer.base:
        base_name = short_name(base.name)
        return [tr("{name} on {base}", name=name, base=base_name), tr("on {base}", base=base_name)]
    if run.tokenizer.pipeline.is_byte_level:
        return [tr("{name}, bytes", name=name), name]
    return [tr("{name}, characters", name=name), tr("{name}, chars", name=name), name]


class StatusBar(LinePane):
    def depends_on(self) -> object:
        return self.scene.run, self.scene.tokenizer, self.scene.locale

    def lines(self, width: int, height: int) -> list[Line]:
        run, strong = self.scene.run, self.palette.strong
        if run is None and self.scene.tokenizer:
            return [[Segment(f" {self.app.title}  ", strong), Segment(self.scene.name_of(self.scene.tokenizer))]]
        if run is None:
            return [[Segment(f" {self.app.title}  ", strong), Segment(tr("watch a tokenizer learn"))]]
        figures = _figures(run, strong)
        name, methods, room = visible(run.origin.name), _methods(run), width - width_of(figures) - 5
        method_room = max(room // 2, room - cell_len(name), cell_len(tr(run.recipe.traits.title)))
        method = next((text for text in methods if cell_len(text) <= method_room), fit(methods[-1], method_room))
        name = fit(name, min(cell_len(name), room - cell_len(method)))
        return [spread([Segment(f" {name}", strong), Segment(f"  {method}")], figures, width)]


class ButtonBar(LinePane):
    """The parts of this line can be clicked."""

    _spots: tuple[tuple[int, str], ...] = ()

    def line_of(self, buttons: list[Button]) -> Line:
        line: Line = []
        spots = []
        for label, code in buttons:
            line += label
            spots.append((width_of(line), code))
        self._spots = tuple(spots)
        return line

    def code_at(self, x: int) -> str | None:
        return next((code for end, code in self._spots if x < end), None)


class LanguageBar(ButtonBar):
    """This bar ends in the language switch. A dialog that covers the tab bar has one of its own."""

    def depends_on(self) -> object:
        return self.scene.tab, self.scene.is_inspector, self.scene.locale

    def _offer(self, key: str, label: str, action: str) -> Button:
        return [Segment(f" {key}", self.palette.accent), Segment(f" {label} ")], action

    def _layouts(self) -> Iterator[tuple[list[Button], list[Button]]]:
        """List the buttons at each end, in ways that take less and less room."""
        for label in switch_labels():
            yield [], [self._offer("F12", label, "language")]

    def lines(self, width: int, height: int) -> list[Line]:
        for left, right in self._layouts():
            if (gap := width - sum(width_of(label) for label, _ in left + right)) >= 0:
                break
        return [self.line_of([*left, ([Segment(" " * gap)], ""), *right])]

    async def on_click(self, event: events.Click) -> None:
        if action := self.code_at(event.x):
            await self.app.run_action(action)


class TabBar(LanguageBar):
    """Textual's Tabs takes nearly three times the CPU to mount (135 ms against 50), and 2 kB of the first screen."""

    def _tabs(self, margin: str) -> list[Button]:
        palette, buttons = self.palette, []
        for number, (name, tab) in enumerate(TABS.items(), 1):
            if self.scene.is_inspector and name in TRAINING_TABS:
                continue
            style = palette.cursor if name == self.scene.tab else None
            label = [Segment(f" {number} ", style or palette.faint), Segment(f"{tr(tab.title)} ", style)]
            buttons.append(([Segment(margin), *label], f"tab('{name}')"))
        return buttons

    def _layouts(self) -> Iterator[tuple[list[Button], list[Button]]]:
        spaced, close = self._tabs(" "), self._tabs("")
        switches = [right for _, right in super()._layouts()]
        for lessons in ([self._offer("F9", tr("Lessons"), "lessons")], []):
            for switch in switches:
                yield from ((spaced, lessons + switch), (close, lessons + switch))
        yield close, []


class Footer(ButtonBar):
    """The footer shows the few keys that matter in the pane that has the focus, or the progress of long work.

    Textual's Footer mounts its keys anew at each move of the focus, which triples that key's CPU (133 ms against 41).
    """

    def _button(self, binding: Binding, label: str) -> Button:
        shown = Segment(f" {self.app.get_key_display(binding)}", self.palette.accent)
        return [shown, Segment(f" {label} ")], binding.key

    def _progress(self, progress: Progress, width: int) -> Line:
        line = [Segment(f" {progress.stage.label} ", self.palette.strong)]
        if progress.total:
            share, room = min(1, progress.done / progress.total), min(40, width // 3)
            done = round(share * room)
            line += [Segment("━" * done, self.palette.accent), Segment("─" * (room - done), self.palette.faint)]
            line.append(Segment(f" {share:4.0%} "))
        return self.line_of([([*line, Segment(" ")], ""), self._button(Binding("escape", ""), tr("Stop"))])

    def depends_on(self) -> object:
        scene = self.scene
        is_on_top = self.screen is self.app.screen
        offers = scene.run is None, scene.others, scene.active, scene.tab, scene.shows_chat, bool(scene.text)
        focus = self.screen.focused, scene.paging and scene.paging.mode
        return scene.progress, scene.playing, scene.bookmark, scene.locale, focus, is_on_top, offers

    def _buttons(self, keys: Iterable[str], active: Mapping[str, ActiveBinding]) -> list[Button]:
        buttons: dict[str, Button] = {}
        for names in keys:
            # In a field the letters are text, and a binding's other keys stand in.
            found = next((active[name] for name in names.split(",") if name in active), None)
            if found and found.binding.description and can_act(found.node, found.binding):
                binding = found.binding
                label = tr("Pause") if binding.action == "play" and self.scene.playing else tr(binding.description)
                buttons.setdefault(binding.action, self._button(binding, label))
        return list(buttons.values())

    def lines(self, width: int, height: int) -> list[Line]:
        if self.scene.progress:
            return [self._progress(self.scene.progress, width)]
        active = self.screen.active_bindings if self.screen is self.app.screen else {}  # A dialog names its own.
        last = self._buttons(LAST_KEYS, active)
        offered = self._buttons(footer_keys(self.screen.focused or self.app), active)
        buttons = [button for button in offered if button not in last][:MOST_KEYS]
        while buttons and sum(width_of(line) for line, _ in buttons + last) > width + 1:
            buttons.pop()
        buttons += last
        hint = [Segment(" " + tr("Input method on: Alt+letter"), self.palette.faint)]
        room = width - sum(width_of(line) for line, _ in buttons)
        if active and self.scene.locale != ENGLISH and width_of(hint) <= room:
            buttons.append((hint, ""))
        return [self.line_of(buttons)]

    def on_click(self, event: events.Click) -> None:
        if pressed_key := self.code_at(event.x):
            self.app.simulate_key(pressed_key)


class NoticeLines(TextPane, can_focus=False):
    notice: Notice | None = None

    def on_mount(self) -> None:
        self.display = self.notice is not None

    def show(self, notice: Notice | None) -> None:
        self.notice, self.top = notice, 0
        self.display = notice is not None
        self._fit()

    @property
    def overflows(self) -> bool:
        return self.can_focus

    def _fit(self) -> None:
        width, height = self.app.size
        needed, room = len(self.content(width)), max(3, height - KEPT_LINES)
        self.can_focus = needed > room
        if needed:
            self.styles.height = min(needed, room)
        self.redraw()

    def on_resize(self) -> None:
        self._fit()

    def depends_on(self) -> object:
        return self.notice, self.top

    def content(self, width: int) -> list[Line]:
        if self.notice is None:
            return []
        style = self.palette.error if self.notice.is_error else self.palette.notice
        rows = paragraph(self.notice.text, width - 2)
        return [list(Segment.apply_style(padded([Segment(" "), *row], width), style)) for row in rows]
