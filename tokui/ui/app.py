"""The explorer's frame and its global keys."""

import os
from collections.abc import Iterable
from functools import partial
from importlib import import_module
from typing import Any, ClassVar

from rich.text import Text
from textual import events
from textual.app import App, ComposeResult, SystemCommand
from textual.binding import Binding
from textual.containers import Container
from textual.screen import Screen
from textual.widgets import Input, TextArea

from tokui.core.display import visible_lines
from tokui.core.errors import TokuiError, explain
from tokui.core.options import whole_number
from tokui.tasks.launch import Launch
from tokui.tokenizer.recipe import Recipe
from tokui.ui.bars import Footer, Header, TabBar
from tokui.ui.state.comparing import Comparing
from tokui.ui.state.opening import Opening
from tokui.ui.state.scene import Scene
from tokui.ui.state.session import Session
from tokui.ui.state.steering import Steering
from tokui.ui.tokenize import TokenizePane
from tokui.ui.widgets import palette
from tokui.ui.widgets.dialogs import Prompt
from tokui.ui.widgets.fields import Field
from tokui.ui.widgets.panel import Panel, Tab, first_keys, key

# A tab's module is imported when the tab is first shown, which keeps the start quick.
TABS = {
    "Train": "train.tab",
    "Vocabulary": "vocabulary.tab",
    "Compare": "compare.tab",
    "Corpus": "corpus.tab",
    "Export": "export.tab",
}
NAMED_KEYS = ("enter", "escape", "tab", "shift+tab", "delete", "home", "end", "pageup", "pagedown")


class Explorer(App[None]):
    TITLE = "tokui"
    CSS_PATH = "explorer.tcss"
    AUTO_FOCUS = None
    ALLOW_SELECT = False
    HORIZONTAL_BREAKPOINTS = [(130, "wide")]  # noqa: RUF012
    VERTICAL_BREAKPOINTS = [(32, "roomy")]  # noqa: RUF012
    BINDINGS: ClassVar = [
        key("right", "arrow(1)", "Step", "Make one merge", show=True),
        key("left", "arrow(-1)", "Back", "Take one merge back", show=True),
        key("n", "step(1)", "Step", "Make one merge"),
        key("p", "step(-1)", "Back", "Take one merge back"),
        key("space", "play", "Play", "Play or pause", show=True),
        key("plus,equals_sign", "speed(1)", "Faster", "Play faster"),
        key("minus", "speed(-1)", "Slower", "Play slower"),
        key("r", "run", "Run", "Run to the target", show=True),
        key("i", "type", "Type", "Type in the Tokenize pane", show=True),
        key("o", "field('Corpus')", "Open", "Open a corpus", show=True),
        key("e", "field('Export')", "Export", "Export the tokenizer", show=True),
        key("g", "go", "Go to", "Go to a step or a vocabulary size", show=True),
        key("w,f3", "why", "Why", "Move over the typed text's tokens, and see how each was built", show=True),
        key("d,f2", "decode", "Decode ids", "Decode ids, pasted in the Tokenize pane or asked for", show=True),
        key("y", "copy", "Copy", "Copy the ids; in Vocabulary the token; in Export the code", show=True),
        key("b", "flip", "Bytes", "Start again from bytes, or from characters", show=True),
        key("escape", "escape", "Leave", "Leave a field; stop a load or a run; clear a filter", show=True),
        key("v,f4", "next_tokenizer", "Tokenizer", "Use the next tokenizer in Tokenize and Vocabulary"),
        key("u", "saved_run", "Saved run", "Return to the last saved run on this corpus"),
        *(key(str(number), f"tab('{name}')", name, f"The {name} tab") for number, name in enumerate(TABS, 1)),
        key("tab", "focus_next", "Next", "To the next pane"),
        key("shift+tab", "focus_previous", "Previous", "To the previous pane"),
        key("t", "flip_theme", "Theme", "Light or dark"),
        key("ctrl+p", "command_palette", "Commands", "Search all commands"),
        key("question_mark,f1", "help", "Help", "Show the keys", show=True),
        key("q,ctrl+q,ctrl+c", "quit", "Quit", "Quit; a run that was not exported is saved", show=True),
    ]
    tab_names = tuple(TABS)

    def __init__(self, launch: Launch) -> None:
        super().__init__(ansi_color=True)
        self.animation_level = "none"
        self._launch = launch
        self.session = Session(
            self, Scene(options=launch.selection.options, recipe=Recipe() if launch.resume else launch.recipe)
        )
        self.steering, self.opening = Steering(self.session), Opening(self.session, launch, self._opened)
        self.tab_name = (
            "Train" if launch.selection.sources or launch.resume else "Compare" if launch.tokenizers else "Corpus"
        )
        self.comparing = Comparing(self.session)
        self._tabs: dict[str, Tab] = {}
        self._few_colours = self.no_color or self.console.color_system not in ("256", "truecolor")
        for theme in (palette.DARK, palette.LIGHT, palette.PLAIN):
            self.register_theme(theme)
        on_white = os.environ.get("COLORFGBG", "").endswith((";7", ";15"))
        theme = palette.PLAIN if self._few_colours else palette.LIGHT if on_white else palette.DARK
        self.set_reactive(App.theme, theme.name)  # Assigning it would have the styles parsed twice.
        self.stylesheet.set_variables(self.get_css_variables())

    @property
    def palette(self) -> palette.Palette:
        if self._few_colours or self.current_theme.ansi:
            return palette.COLOURLESS if self.no_color else palette.SIXTEEN
        return palette.ON_DARK if self.current_theme.dark else palette.ON_LIGHT

    @property
    def tab(self) -> Tab:
        return self._tabs[self.tab_name]

    def _new_tab(self, name: str) -> Tab:
        self._tabs[name] = getattr(import_module(f"tokui.ui.tabs.{TABS[name]}"), f"{name}Tab")()
        return self._tabs[name]

    def compose(self) -> ComposeResult:
        self._body, self.tokenize = Container(self._new_tab(self.tab_name), id="body"), TokenizePane()
        yield from (Header(), TabBar(), self._body, self.tokenize, Footer())

    def on_mount(self) -> None:
        self.screen.set_focus(self.tokenize.field if self.tab_name == "Compare" else self.tab.first_focus())
        self.comparing.open(self._launch.tokenizers)
        if self.size.width < 60 or self.size.height < 20:
            self.session.say("tokui needs about 80x24 to show everything.")
        for signal in (self.theme_changed_signal, self.screen_change_signal):
            signal.subscribe(self, lambda _: self.session.redraw())
        self.watch(self.screen, "focused", self.session.redraw, init=False)

    def on_load(self) -> None:
        if self._launch.selection.sources or self._launch.resume:
            self.opening.start(self._launch)
            self.session.wait_briefly()

    def _opened(self, succeeded: bool) -> None:
        run = self.session.scene.run
        if succeeded:
            self.tokenize.suggest()
        if succeeded and self._launch.algorithm != "bpe":
            self.comparing.add(self._launch.algorithm, use=True)
            self.call_next(self._show_tab, "Compare")
        elif run is None or (succeeded and self.tab_name == "Corpus"):
            self.call_next(self._show_tab, "Train" if run else "Corpus")

    @property
    def _typing(self) -> bool:
        return isinstance(self.focused, Input | TextArea)

    def check_action(self, action: str, parameters: tuple[object, ...]) -> bool:
        if len(self.screen_stack) > 1:
            return action == "quit" and not self.screen.has_class("closes-on-q")
        if action == "arrow":
            return not (self._typing or getattr(self.focused, "takes_arrows", False))
        return True

    async def on_event(self, event: events.Event) -> None:
        is_key = isinstance(event, events.Key) and not event.is_forwarded
        foreign = isinstance(event, events.Key) and event.is_printable and not (event.character or "").isascii()
        is_text = (is_key and foreign) or (isinstance(event, events.Paste) and not event.is_forwarded)
        if is_text and not self._typing and len(self.screen_stack) == 1:
            self.action_type()
        await super().on_event(event)

    async def run_action(self, *arguments: Any, **options: Any) -> bool:
        """A key that cannot act says why."""
        try:
            return await super().run_action(*arguments, **options)
        except (TokuiError, OSError) as error:
            self.session.say(explain(error))
            return True

    def _fatal_error(self) -> None:
        if os.environ.get("TOKUI_DEBUG") or self._exception is None:
            super()._fatal_error()
        else:
            self.panic(Text(f"tokui: {visible_lines(explain(self._exception))}"))

    def get_key_display(self, binding: Binding) -> str:
        is_named = binding.key in NAMED_KEYS or binding.key[1:].isdigit()
        return binding.key.title().replace("Escape", "Esc") if is_named else super().get_key_display(binding)

    def get_system_commands(self, screen: Screen[Any]) -> Iterable[SystemCommand]:
        focused = screen.focused
        for node in (self, self.tab, *([focused] if isinstance(focused, Panel) else [])):
            for binding in first_keys(node):
                if not binding.action.startswith("arrow"):
                    run = partial(self.run_action, binding.action, node)
                    yield SystemCommand(binding.tooltip, f"Key: {self.get_key_display(binding)}", run)

    async def action_tab(self, name: str) -> None:
        self.clear_notifications()  # They would cover what the user came to see.
        await self._show_tab(name)

    async def _show_tab(self, name: str) -> None:
        with self.batch_update():
            if name not in self._tabs:
                await self._body.mount(self._new_tab(name))
            self.tab_name = name
            for tab in self._tabs.values():
                tab.display = tab is self.tab
            self._body.screen.set_focus(self.tab.first_focus())
            self.session.redraw()

    async def action_field(self, name: str) -> None:
        await self.action_tab(name)
        self.screen.set_focus(self.tab.query(Field).first())

    def action_step(self, count: int) -> None:
        if active := self.session.scene.active:
            self.session.say(f"{active.name} does not step. The steps are BPE's, and v returns to that.")
        self.steering.step(count)

    action_arrow = action_step

    def action_play(self) -> None:
        (self.steering.pause if self.session.scene.playing else self.steering.play)()

    def action_speed(self, by: int) -> None:
        self.steering.change_speed(by)

    def action_run(self) -> None:
        self.steering.run()

    async def action_go(self) -> None:
        base = self.session.run.size_at(0)

        def go(answer: str) -> None:
            answer = answer.strip().lower()
            step = whole_number(answer.strip("v")) - (base if "v" in answer else 0)
            if step < 0:
                raise TokuiError(f"This run starts from {base:,} tokens.")
            self.steering.go_to(step)

        await Prompt(f"Go to a step, such as 200, or to a vocabulary size, such as v{base + 200}.", go).show(self)

    def action_type(self) -> None:
        self.screen.set_focus(self.tokenize.field)

    def action_why(self) -> None:
        self.screen.set_focus(self.tab.first_focus() if self.focused is self.tokenize.chips else self.tokenize.chips)

    def action_escape(self) -> None:
        self.clear_notifications()
        in_tokenize = self.focused in (self.tokenize.field, self.tokenize.chips)
        if not in_tokenize or self.session.scene.progress:
            self.steering.pause()
            self.session.stop()
        if not in_tokenize:
            self.tab.escape()
        if in_tokenize or self._typing or self.focused is None:
            self.screen.set_focus(self.tab.first_focus())

    async def action_decode(self) -> None:
        await self.tokenize.decode_ids()

    def action_copy(self) -> None:
        if self.focused is self.tokenize.chips or not self.tab.copy():
            self.tokenize.copy_ids()

    def action_next_tokenizer(self) -> None:
        self.comparing.use_next()

    async def action_flip(self) -> None:
        self.steering.pause()
        await self.opening.flip_level()

    async def action_saved_run(self) -> None:
        await self.opening.return_to_saved_run()

    def action_flip_theme(self) -> None:
        if self._few_colours:
            raise TokuiError("With so few colours tokui keeps the terminal's own, light or dark.")
        self.theme = (palette.LIGHT if self.current_theme.dark else palette.DARK).name

    async def action_help(self) -> None:
        from tokui.ui.help import Help

        await Help(classes="closes-on-q").show(self)
