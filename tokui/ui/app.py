"""The explorer is the frame with the keys that work everywhere."""

import unicodedata
from functools import partial
from typing import Any, ClassVar

from textual import events
from textual.binding import Binding
from textual.dom import DOMNode
from textual.widgets import Input, TextArea

from tokui.core.errors import TokuiError, explain
from tokui.core.i18n import tr, translatable
from tokui.core.options import whole_number
from tokui.training.trainer import Snapshot
from tokui.ui.bars import LanguageBar
from tokui.ui.frame import Frame
from tokui.ui.state.features.compare import NextTokenizerRequest
from tokui.ui.state.features.general import LanguageRequest, NoticeRequest, StopRequest, TabRequest, switch_labels
from tokui.ui.state.features.lessons import PageResetRequest, SkipRequest
from tokui.ui.state.features.pager import PagerRequest
from tokui.ui.state.features.pictures import PictureRequest
from tokui.ui.state.features.playback import (
    NextStepRequest,
    PlaybackRequest,
    PreviousStepRequest,
    SizeRequest,
    SpeedRequest,
    StepRequest,
    TargetRequest,
)
from tokui.ui.state.features.run import ClassroomRequest, LevelRequest, SavedRunRequest, TypedCorpusRequest
from tokui.ui.state.scene import PAGER
from tokui.ui.tabs import TABS
from tokui.ui.widgets import colours
from tokui.ui.widgets.command_palette import Command, Commands
from tokui.ui.widgets.dialogs import Prompt
from tokui.ui.widgets.fields import InputField, typed_so_far
from tokui.ui.widgets.keys import WORD_MOVES, all_keys, can_act, key, narrowed, without_alt
from tokui.ui.widgets.pane import Pane

NAMED_KEYS = ("enter", "escape", "tab", "shift+tab", "delete", "home", "end", "pageup", "pagedown")
NEVER_WAIT = ("n", "p", "left", "right", "escape", "q", "ctrl+q", "ctrl+c")
"""These keys do not wait for the model, since their meaning does not depend on the run."""
IN_THE_PAGER = ("help", "quit", "language", "flip_theme", "picture", "command_palette")
"""The pager has keys of its own, and leaves the app only these actions."""
SWITCH_LANGUAGE = translatable("Switch the language")


def _go_to(run: Snapshot, answer: str) -> StepRequest | SizeRequest:
    """`200` is a step, and `v200` a vocabulary size."""
    answer = unicodedata.normalize("NFKC", answer).strip().lower()
    number = whole_number(answer.strip("v"))
    if "v" in answer and not run.recipe.traits.merges:
        return SizeRequest(number)
    step = run.step_at(number) if "v" in answer else number
    if step < 0:
        raise TokuiError(tr("This run starts from {size:,} tokens.", size=run.size_at(0)))
    return StepRequest(step)


class Explorer(Frame):
    BINDINGS: ClassVar = [
        key(
            "right",
            "arrow(1)",
            translatable("Step"),
            translatable("Make one step: a merge, or a phase of Unigram"),
        ),
        key("left", "arrow(-1)", translatable("Back"), translatable("Take one step back")),
        key("n", "step(1)", translatable("Step"), translatable("Make one step: a merge, or a phase of Unigram")),
        key("p", "step(-1)", translatable("Back"), translatable("Take one step back")),
        key("space", "play", translatable("Play"), translatable("Play or pause")),
        key("plus,equals_sign", "speed(1)", translatable("Faster"), translatable("Play faster")),
        key("minus", "speed(-1)", translatable("Slower"), translatable("Play slower")),
        key("r", "run", translatable("Run"), translatable("Run to the target")),
        key("i", "type", translatable("Type"), translatable("Type in the Tokenize pane")),
        key("o", "field('corpus')", translatable("Open"), translatable("Open a corpus")),
        key("e", "field('export')", translatable("Export"), translatable("Export the tokenizer")),
        key("g", "go", translatable("Go to"), translatable("Go to a step or a vocabulary size")),
        key(
            "w,f3",
            "why",
            translatable("Why"),
            translatable("Move over the typed text's tokens, and see how each was built"),
        ),
        key(
            "d,f2",
            "decode",
            translatable("Decode ids"),
            translatable("Decode ids, pasted in the Tokenize pane or asked for"),
        ),
        key(
            "y",
            "copy",
            translatable("Copy"),
            translatable("Copy the ids; in Vocabulary the token; in Export the code"),
        ),
        key("b", "flip", translatable("Bytes"), translatable("Start again from bytes, or from characters")),
        key(
            "escape",
            "escape",
            translatable("Leave"),
            translatable("Leave a field; stop a load or a run; clear a filter"),
        ),
        key(
            "v,f4",
            "next_tokenizer",
            translatable("Tokenizer"),
            translatable("Use the next tokenizer in Tokenize and Vocabulary"),
        ),
        key("V", "page_corpus", translatable("View"), translatable("Page the corpus as tokens")),
        key("T,f5", "train_on_text", translatable("Train on it"), translatable("Train on what I type")),
        key(
            "C",
            "classroom",
            translatable("Classroom"),
            translatable("Start again with the classroom recipe, or the default one"),
        ),
        key(
            "A",
            "algorithm",
            translatable("Algorithm"),
            translatable("Switch the algorithm: BPE, WordPiece or Unigram"),
        ),
        key("u", "saved_run", translatable("Saved run"), translatable("Return to the last saved run on this corpus")),
        *(
            key(str(number), f"tab('{code}')", tab.title, tab.about)
            for number, (code, tab) in enumerate(TABS.items(), 1)
        ),
        key("tab", "focus_next", translatable("Next"), translatable("To the next pane")),
        key("shift+tab", "focus_previous", translatable("Previous"), translatable("To the previous pane")),
        key("f9,L", "lessons", translatable("Lessons"), translatable("Take a short lesson, or leave one")),
        key("f7", "reset_lesson", translatable("Reset"), translatable("Put the screen back as the lesson expects it")),
        key("f8", "skip_in_lesson", translatable("Skip"), translatable("Skip what the lesson asks for")),
        key("ctrl+s", "picture", translatable("Picture"), translatable("Save the screen as a picture")),
        key("t", "flip_theme", translatable("Theme"), translatable("Light or dark")),
        key("f12", "language", translatable("Language"), SWITCH_LANGUAGE),
        key("ctrl+p", "command_palette", translatable("Commands"), translatable("Search all commands")),
        key("question_mark,f1", "help", translatable("Help"), translatable("Show the keys")),
        key(
            "q,ctrl+q,ctrl+c",
            "quit",
            translatable("Quit"),
            translatable("Quit; a run that was not exported is saved"),
        ),
    ]
    FOOTER = ("i", "o")
    NEEDS_RUN = (
        *("arrow(1)", "arrow(-1)", "step(1)", "step(-1)", "play", "speed(1)", "speed(-1)", "run", "go", "flip"),
        *("classroom", "algorithm", "saved_run", "field('export')", "tab('train')", "tab('export')"),
        *("page_corpus", "reset_lesson", "skip_in_lesson"),
    )

    def can_act(self, action: str) -> bool:
        scene = self.scene
        if action == "next_tokenizer":
            return len(scene.tokenizers) > 1
        if action in ("why", "decode", "copy") and scene.tokenizer is None:
            return False
        if action in ("why", "train_on_text"):
            return bool(scene.text)
        return scene.run is not None or action not in self.NEEDS_RUN

    @property
    def _typing(self) -> bool:
        return isinstance(self.focused, Input | TextArea)

    def check_action(self, action: str, parameters: tuple[object, ...]) -> bool:
        if len(self.screen_stack) > 1:
            return action in ("language", "picture", "quit")
        if self.scene.tab == PAGER:
            return action in IN_THE_PAGER
        if action == "arrow":
            return not (self._typing or getattr(self.focused, "takes_arrows", False))
        return True

    async def _leave_field(self) -> None:
        if self.focused:
            await typed_so_far(self.focused)
        self.screen.set_focus(self.lesson_card if self.scene.bookmark else self.tab.first_focus())

    async def _key_meant(self, event: events.Key) -> events.Key:
        """Each key has a twin that gets past an input method."""
        if self._typing and event.key in WORD_MOVES:
            return events.Key(WORD_MOVES[event.key], None)
        if self.screen.has_class("closes-on-q") and (without_alt(event) or narrowed(event) or event).key == "q":
            return events.Key("escape", None)  # The app's own key would come first, and quit.
        if plain := without_alt(event):
            if self._typing and len(self.screen_stack) == 1:  # A quick Esc and a letter arrive as this too.
                await self._leave_field()
            return plain
        plain = narrowed(event)
        return plain if plain and not self._typing and plain.key in self.screen.active_bindings else event

    async def on_event(self, event: events.Event) -> None:
        if isinstance(event, events.Key) and not event.is_forwarded:
            event = await self._key_meant(event)
        is_key = isinstance(event, events.Key) and not event.is_forwarded
        foreign = isinstance(event, events.Key) and event.is_printable and not (event.character or "").isascii()
        is_text = (is_key and foreign) or (isinstance(event, events.Paste) and not event.is_forwarded)
        if is_text and not self._typing and len(self.screen_stack) == 1 and self.scene.tab != PAGER:
            self.action_type()
        if isinstance(event, events.Key) and is_key and self._must_wait(event):
            self.controller.store.worker.wait_for_quick_changes()
            await self.catch_up()
        await super().on_event(event)

    def _must_wait(self, event: events.Key) -> bool:
        """In a burst, a key acts on what the keys before it have made, as it would if they came slowly."""
        if self.controller.store.worker.idle or (self._typing and event.is_printable):
            return False
        return event.key not in NEVER_WAIT

    async def run_action(self, action: Any, *arguments: Any, **options: Any) -> bool:
        """A key that cannot act says why."""
        try:
            return await super().run_action(action, *arguments, **options)
        except (TokuiError, OSError) as error:
            self.controller.receive(NoticeRequest(explain(error)))
            return True

    def get_key_display(self, binding: Binding) -> str:
        is_named = binding.key in NAMED_KEYS or binding.key[1:].isdigit()
        return binding.key.title().replace("Escape", "Esc") if is_named else super().get_key_display(binding)

    def _commands(self) -> list[Command]:
        """The language switch comes first, for those who cannot read the rest."""
        panes = [self.focused] if isinstance(self.focused, Pane) else []
        commands: dict[str, Command] = {}
        for node in (self, self.tab, *panes):
            for binding in all_keys(node):
                action = binding.action.partition("(")[0]
                if (
                    action not in ("arrow", "digit")
                    and (self.scene.tab != PAGER or node.check_action(action, ()))
                    and (not self.scene.is_inspector or can_act(node, binding))
                ):
                    name = tr(binding.tooltip)
                    keys = " ".join(map(self.get_key_display, Binding.make_bindings([binding])))
                    run = partial(self._run_command, binding.action, node)
                    messages = binding.tooltip, binding.description
                    commands.setdefault(binding.tooltip, Command(name, keys, messages, run))
        switch = commands.pop(SWITCH_LANGUAGE)
        return [switch._replace(name=f"{switch_labels()[0]}  {switch.name}"), *commands.values()]

    async def _run_command(self, action: str, node: DOMNode) -> None:
        if node is self.tab and self._typing:  # The command's own key would not work in a field either.
            await self._leave_field()
        await self.run_action(action, node)

    def action_tab(self, code: str) -> None:
        self.clear_notifications()
        if code == self.scene.tab:
            self.screen.set_focus(self.tab.first_focus())
        self.controller.receive(TabRequest(code))

    async def action_field(self, code: str) -> None:
        self.action_tab(code)
        await self.catch_up()
        self.screen.set_focus(self.tab.query(InputField).first())

    def action_step(self, direction: int) -> None:
        self.controller.receive(NextStepRequest() if direction > 0 else PreviousStepRequest())

    action_arrow = action_step

    def action_play(self) -> None:
        self.controller.receive(PlaybackRequest())

    def action_speed(self, by: int) -> None:
        self.controller.receive(SpeedRequest(by))

    def action_run(self) -> None:
        self.controller.receive(TargetRequest())

    async def action_go(self) -> None:
        run = self.scene.require_run()
        question = tr("Go to a step, such as 200, or to a vocabulary size, such as v{size}.", size=run.size_at(200))
        if not run.recipe.traits.merges:
            question = tr(
                "Go to a step, such as 3, or to the first with no more tokens than a size, such as v{size}.",
                size=min(run.recipe.vocab_size, (run.least_size + run.size_at(0)) // 2),
            )
        await Prompt(question, partial(_go_to, run)).show(self)

    def action_type(self) -> None:
        self.screen.set_focus(self.tokenize.field)

    def action_why(self) -> None:
        self.screen.set_focus(self.tab.first_focus() if self.focused is self.tokenize.chips else self.tokenize.chips)

    def action_escape(self) -> None:
        self.clear_notifications()
        in_tokenize = self.focused in (self.tokenize.field, self.tokenize.chips)
        only_leaves_field = self.scene.tuning and (in_tokenize or self._typing)  # Tuning is too long to end by a slip.
        if (not in_tokenize or self.scene.progress) and not only_leaves_field:
            self.controller.receive(StopRequest())
        if not in_tokenize:
            self.tab.escape()
        if self.scene.bookmark:
            self.screen.set_focus(self.lesson_card)
        elif in_tokenize or self._typing or self.focused is None:
            self.screen.set_focus(self.tab.first_focus())

    async def action_decode(self) -> None:
        await self.tokenize.decode_ids()

    def action_copy(self) -> None:
        if self.focused is self.tokenize.chips or not self.tab.copy():
            self.tokenize.copy_ids()

    def action_next_tokenizer(self) -> None:
        self.controller.receive(NextTokenizerRequest())

    def action_page_corpus(self) -> None:
        self.controller.receive(PagerRequest())

    def action_flip(self) -> None:
        self.controller.receive(LevelRequest())

    async def action_train_on_text(self) -> None:
        text = await self.tokenize.whole_text()
        self.controller.receive(TypedCorpusRequest(text))
        if text.strip():
            self.screen.set_focus(self.tab.first_focus())  # The next key steps, and is not typed.

    def action_classroom(self) -> None:
        self.controller.receive(ClassroomRequest())

    async def action_algorithm(self) -> None:
        from tokui.ui.widgets.algorithms import AlgorithmPicker

        await AlgorithmPicker(self.scene.require_run().recipe).show(self)

    def action_saved_run(self) -> None:
        self.controller.receive(SavedRunRequest())

    def action_picture(self) -> None:
        from tokui.ui.picture import picture_of

        self.controller.receive(PictureRequest(picture_of(self)))

    def action_flip_theme(self) -> None:
        if colours.has_few_colours(self):
            raise TokuiError(tr("With so few colours tokui keeps the terminal's own, light or dark."))
        self.theme = (colours.LIGHT if self.current_theme.dark else colours.DARK).name

    async def action_language(self) -> None:
        if self.focused and self._typing:
            await typed_so_far(self.focused)
        await self.tokenize.whole_text()
        self.controller.receive(LanguageRequest(self.notices.notice))

    async def action_command_palette(self) -> None:  # type: ignore[override]
        await Commands(self._commands()).show()

    async def action_lessons(self) -> None:
        from tokui.ui.lessons import LessonMenu

        menu, switch = LessonMenu(self.scene.bookmark.lesson if self.scene.bookmark else None), LanguageBar()
        switch.styles.dock, switch.styles.height = "top", 1
        await menu.show(self)
        await menu.mount(switch)  # The menu covers the tab bar, and is the first screen of `tokui learn`.

    def action_reset_lesson(self) -> None:
        self.controller.receive(PageResetRequest())

    def action_skip_in_lesson(self) -> None:
        self.controller.receive(SkipRequest())

    async def action_help(self) -> None:
        from tokui.ui.help import Help

        await Help(is_inspector=self.scene.is_inspector).show(self)
