"""The frame is the app without its keys. It lays out the screen, and carries requests in and scenes out."""

import os
from collections.abc import Iterator
from typing import Any, NamedTuple, TypeVar

from rich.text import Text
from textual import events
from textual.app import App, ComposeResult
from textual.containers import Container
from textual.message import Message
from textual.screen import Screen
from textual.widget import Widget
from textual.widgets import Input, OptionList, TextArea

from tokui.core.errors import explain
from tokui.core.i18n import retranslated, tr
from tokui.core.text import visible_lines
from tokui.tasks.launch import Launch
from tokui.ui.bars import Footer, NoticeLines, StatusBar, TabBar
from tokui.ui.state.bookmark import Bookmark
from tokui.ui.state.controller import Controller
from tokui.ui.state.requests import Effect, Notice, Question
from tokui.ui.state.scene import PAGER, Scene
from tokui.ui.tabs import LAYOUTS
from tokui.ui.tokenize_pane import TokenizePane
from tokui.ui.widgets import colours
from tokui.ui.widgets.dialogs import Confirm
from tokui.ui.widgets.fields import typed_so_far
from tokui.ui.widgets.pane import Pane, RequestMessage, Tab


def _kept_by(widget: Widget) -> dict[str, Any]:
    names: tuple[str, ...] = ()
    if isinstance(widget, Pane):
        names = widget.KEPT
    elif isinstance(widget, Input):
        names = ("value", "selection", "display")
    elif isinstance(widget, TextArea):  # Its text is in the scene.
        names = ("selection",)
    elif isinstance(widget, OptionList):
        names = ("highlighted",)
    return {name: getattr(widget, name) for name in names if hasattr(widget, name)}


def _parts(root: Widget) -> list[Widget]:
    return root.walk_children(Widget, with_self=True)


def _put_back(widget: Widget, kept: dict[str, Any]) -> None:
    for name, value in kept.items():
        setattr(widget, name, value)


class _WidgetState:
    """This carries what the user has typed and scrolled to from a widget, and all within it, to one made anew."""

    def __init__(self, root: Widget) -> None:
        self._parts = _parts(root)
        self._kept = [_kept_by(part) for part in self._parts]
        self._focused = root.screen.focused

    def prepare(self, root: Widget) -> None:
        """Call this before the new widget is mounted, since what it composes may depend on the state."""
        _put_back(root, self._kept[0])

    def successors(self, root: Widget) -> dict[Widget, Widget]:
        return dict(zip(self._parts, _parts(root), strict=True))

    async def restore(self, root: Widget) -> None:
        for (old, new), kept in zip(self.successors(root).items(), self._kept, strict=True):
            _put_back(new, kept)
            if old is self._focused:
                root.screen.set_focus(new)
                await typed_so_far(new)  # A field selects all when it takes the focus.
                _put_back(new, kept)


AnyPane = TypeVar("AnyPane", bound=Pane)


class _OpenDialog(NamedTuple):
    """A dialog is kept with the question or the action that would open it again in another language."""

    dialog: Screen[Any]
    cause: Any
    node: Any = None


class Frame(App[None]):
    TITLE = "tokui"
    CSS_PATH = "explorer.tcss"
    AUTO_FOCUS = None
    ALLOW_SELECT = False
    HORIZONTAL_BREAKPOINTS = [(130, "wide")]  # noqa: RUF012
    VERTICAL_BREAKPOINTS = [(32, "roomy")]  # noqa: RUF012

    def __init__(self, launch: Launch) -> None:
        super().__init__(ansi_color=True)
        self.animation_level = "none"
        self.controller = Controller(launch, wake=lambda: self.call_later(self.catch_up))
        self.notices = NoticeLines()
        self._offers_lessons = launch.learns and launch.lesson is None
        self._is_leaving = False
        self._tabs: dict[str, Tab] = {}
        self._locale = self.scene.locale
        self._outdated: set[str] = set()
        """These tabs are still in another language."""
        self._opening: _OpenDialog | None = None
        self.lesson_card: Pane | None = None
        self._bookmark: Bookmark | None = None
        self._tab_in_view = self.scene.layout
        for theme in colours.THEMES:
            self.register_theme(theme)
        # Assigning it would have the styles parsed twice.
        self.set_reactive(App.theme, colours.first_theme(self).name)
        self.stylesheet.set_variables(self.get_css_variables())

    @property
    def scene(self) -> Scene:
        return self.controller.store.scene

    @property
    def tab(self) -> Tab:
        return self._tabs[self._tab_in_view]

    def on_load(self) -> None:
        self.controller.start()

    def compose(self) -> ComposeResult:
        self._tab_in_view = self.scene.layout
        self._body = Container(self._new_tab(self._tab_in_view), id="body")
        self.tokenize = TokenizePane()
        yield from (StatusBar(), TabBar(), self._body, self.notices, self.tokenize, Footer())

    def on_mount(self) -> None:
        self._fit_to_pager()
        only_compares = self.scene.tab == "compare" and self.scene.run is None
        self._hand_out_scene()
        self.screen.set_focus(self.tokenize.field if only_compares else self.tab.first_focus())
        self.controller.serve()
        self._hand_out_scene()
        self.redraw()
        if self.size.width < 60 or self.size.height < 20:
            self.controller.store.say(tr("tokui needs about 80x24 to show everything."))
        for signal in (self.theme_changed_signal, self.screen_change_signal):
            signal.subscribe(self, lambda _: self.redraw())
        self.watch(self.screen, "focused", self.redraw, init=False)
        self.call_later(self.catch_up)
        if self._offers_lessons:
            self.call_later(self.run_action, "lessons")

    def post_message(self, message: Message) -> bool:
        """A request skips the queue. Keys that came in a burst wait there, and must find it carried out."""
        if isinstance(message, RequestMessage):
            self.controller.receive(message.request, message.reply)
            if message.at_once:
                self.controller.serve()
                self._hand_out_scene()
                self.redraw()
            return True
        return super().post_message(message)

    async def on_event(self, event: events.Event) -> None:
        await super().on_event(event)
        if isinstance(event, events.InputEvent):
            await self.catch_up()

    async def run_action(self, action: Any, default_namespace: Any = None, namespaces: Any = None) -> bool:
        before = self.screen_stack
        was_handled = await super().run_action(action, default_namespace, namespaces)
        if len(self.screen_stack) > len(before) and not isinstance(self.screen, Confirm):  # `_ask` records those.
            self._opening = _OpenDialog(self.screen, action, default_namespace)
        return was_handled

    @property
    def _is_behind(self) -> bool:
        store = self.controller.store
        has_moved = self.scene.layout != self._tab_in_view or self.scene.bookmark is not self._bookmark
        return bool(store.inbox or store.effects) or has_moved or self.scene.locale != self._locale

    async def catch_up(self) -> None:
        """Serve what waits, until the panes ask for no more. Then draw, once."""
        store = self.controller.store
        if not self._is_behind or not self.is_running or self._is_leaving:
            return
        while self._is_behind:
            self.controller.serve()
            if self.scene.locale != self._locale:
                await self._show_language()
            if self.scene.layout != self._tab_in_view:
                await self._show_tab(self.scene.layout)
            if self.scene.bookmark is not self._bookmark:
                await self._show_lesson(self.scene.bookmark)
            self._hand_out_scene()
            while store.effects:
                await self._carry_out(store.effects.popleft())
        self.redraw()

    def _panes(self) -> Iterator[Pane]:
        for screen in self.screen_stack:
            yield from screen.walk_children(Pane)

    def _hand_out_scene(self) -> None:
        self._body.screen.set_class(self.scene.shows_text_alone, "inspecting")
        for pane in self._panes():
            pane.follow(self.scene)

    def redraw(self) -> None:
        for pane in self._panes():
            pane.redraw()

    def _new_tab(self, code: str) -> Tab:
        self._tabs[code] = LAYOUTS[code].load()()
        return self._tabs[code]

    def _fit_to_pager(self) -> None:
        screen, paging = self._body.screen, self.scene.paging if self._tab_in_view == PAGER else None
        screen.set_class(paging is not None, "paging")
        screen.set_class(bool(paging and paging.came_from), "closes-on-q")

    async def _show_tab(self, code: str) -> None:
        with self.batch_update():
            if code not in self._tabs:
                await self._body.mount(self._new_tab(code))
            self._tab_in_view = code
            self._fit_to_pager()
            for tab in self._tabs.values():
                tab.display = tab is self.tab
            self._hand_out_scene()
            if code in self._outdated:
                await self._renew_tab()
            self._body.screen.set_focus(self.tab.first_focus())

    async def _renew(self, old: AnyPane) -> AnyPane:
        """A pane may word its titles and hints just once, so another language takes a new pane."""
        view, new = _WidgetState(old), type(old)()
        view.prepare(new)
        new.display = old.display
        assert isinstance(old.parent, Widget)
        await old.parent.mount(new, after=old)
        for pane in new.walk_children(Pane, with_self=True):
            pane.follow(self.scene)
        await view.restore(new)
        if self._opening:
            node = self._opening.node
            self._opening = self._opening._replace(node=view.successors(new).get(node, node))
        await old.remove()
        return new

    async def _renew_tab(self) -> None:
        self._outdated.remove(self._tab_in_view)
        self._tabs[self._tab_in_view] = await self._renew(self.tab)

    async def _show_language(self) -> None:
        self._locale, self._outdated = self.scene.locale, set(self._tabs)
        with self.batch_update():
            self.clear_notifications()
            dialog = _WidgetState(self.screen) if self._opening and self._opening.dialog is self.screen else None
            if dialog:
                await self.pop_screen()
            await self._renew_tab()
            self.tokenize = await self._renew(self.tokenize)
            if self.lesson_card:
                self.lesson_card = await self._renew(self.lesson_card)
            if dialog and (opening := self._opening):
                if isinstance(opening.cause, Question):
                    await self._ask(opening.cause)
                else:
                    await self.run_action(opening.cause, opening.node)
                if type(self.screen) is type(opening.dialog):
                    await dialog.restore(self.screen)

    def _show_notice(self, notice: Notice) -> None:
        def expire() -> None:
            if self.notices.notice is not notice or self.notices.overflows:
                return
            if len(self.screen_stack) > 1:  # A dialog may be hiding it.
                self.controller.store.after("notice", notice.seconds, expire)
            else:
                self.clear_notifications()

        self.clear_notifications()
        self.notices.show(notice)
        self.controller.store.after("notice", notice.seconds, expire)

    def clear_notifications(self) -> None:
        if self.notices.has_focus:
            self.notices.screen.set_focus(self.tab.first_focus())
        self.notices.show(None)

    async def _show_lesson(self, bookmark: Bookmark | None) -> None:
        """The card takes the focus when a page is set up, but never from someone who has just typed its answer."""
        from tokui.ui.lessons import LessonCard

        before, self._bookmark, screen = self._bookmark, bookmark, self._body.screen
        if self.lesson_card is None:
            self.lesson_card = LessonCard()
            await screen.mount(self.lesson_card, before=self._body)
        self.lesson_card.display = bookmark is not None
        screen.set_class(bookmark is not None, "learning")
        screen.set_class(bookmark is not None and bookmark.hides_table, "predicting")
        if bookmark is None:
            screen.set_focus(self.tab.first_focus())
        elif before is None or before.corpus is None or bookmark.corpus is None:
            self.tab.reset_view()
            screen.set_focus(self.lesson_card)
        if bookmark and before and before.corpus and (bookmark.corpus is None or bookmark.part != before.part):
            self.clear_notifications()

    async def _ask(self, question: Question) -> None:
        dialog = Confirm(retranslated(question.text), retranslated(question.verb), question.if_agreed)
        await dialog.show(self)
        self._opening = _OpenDialog(dialog, question)

    async def _carry_out(self, effect: Effect) -> None:
        if isinstance(effect, Notice):
            self._show_notice(effect)
        elif isinstance(effect, Question):
            await self._ask(effect)
        else:
            self.copy_to_clipboard(effect.text)

    def exit(self, *arguments: Any, **options: Any) -> None:
        self._is_leaving = True
        super().exit(*arguments, **options)

    def _fatal_error(self) -> None:
        """Textual's own report shows local variables, which may hold users' text. It has no public hook for this."""
        if os.environ.get("TOKUI_DEBUG") or self._exception is None:
            super()._fatal_error()
        else:
            self.panic(Text(f"tokui: {visible_lines(explain(self._exception))}"))
