"""The lesson card shows a page above the panes, and the lesson menu lists the lessons."""

from typing import ClassVar

from rich.cells import cell_len
from rich.segment import Segment
from textual import events
from textual.app import ComposeResult

from tokui.core.errors import TokuiError
from tokui.core.i18n import tr, translatable
from tokui.core.text import visible
from tokui.tasks.lessons.lesson import Lesson
from tokui.tasks.lessons.lesson_file import NAMES, built_in_lessons
from tokui.ui.state.bookmark import Bookmark
from tokui.ui.state.features.lessons import LessonExitRequest, LessonRequest, PageRequest, PredictionRequest
from tokui.ui.widgets.dialogs import Dialog
from tokui.ui.widgets.keys import key
from tokui.ui.widgets.line_panes import LinePane, ListPane
from tokui.ui.widgets.lines import Line, fit, paragraph, spread, width_of

ROWS = 4  # The card has this many rows on every page that fits them, so that the panes under it keep still.
WIDEST = 100  # A line of more cells is hard to read.


class LessonCard(LinePane, can_focus=True):
    KEPT = ("_chosen",)
    BINDINGS: ClassVar = [
        key("enter", "go_on", translatable("Go on"), translatable("Give your prediction, or turn the page")),
        key("left,up", "choose(-1)", translatable("Previous"), translatable("To the previous choice")),
        key("right,down", "choose(1)", translatable("Next"), translatable("To the next choice")),
        key("pageup,backspace", "turn_back", translatable("Back"), translatable("To the previous page")),
    ]
    FOOTER = ("enter", "right", "left", "r", "i", "w", "f9")
    _chosen: int | None = None
    """Nothing is chosen at first, so that a second Enter does not answer the next question."""
    _place: object = None
    _spots: tuple[tuple[int, int], ...] = ()
    """Each choice has its row here, and the column where it ends."""

    def __init__(self) -> None:
        super().__init__(classes="box")

    @property
    def takes_arrows(self) -> bool:
        """The arrows choose an answer at a question. Elsewhere they step, as they always do."""
        return self.scene.bookmark is not None and self.scene.bookmark.part == "ask"

    def check_action(self, action: str, parameters: tuple[object, ...]) -> bool:
        return self.takes_arrows or action != "choose"

    def scene_changed(self) -> None:
        bookmark = self.scene.bookmark
        if (place := bookmark and (bookmark.lesson, bookmark.number, bookmark.part)) != self._place:
            self._place, self._chosen = place, None

    def _choices(self, bookmark: Bookmark, width: int, top: int) -> list[Line]:
        lines: list[Line] = [[]]
        spots = []
        for index, choice in enumerate(bookmark.page.choices):
            is_chosen = index == self._chosen
            label = f"{'(*)' if is_chosen else '( )'} {visible(bookmark.lesson.shown(choice))} "
            if lines[-1] and width_of(lines[-1]) + cell_len(label) > width:
                lines.append([])
            style = self.palette.cursor if is_chosen else self.palette.accent
            lines[-1] += [Segment(fit(label, min(width, cell_len(label))), style), Segment("  ")]
            spots.append((top + len(lines) - 1, width_of(lines[-1])))
        self._spots = tuple(spots)
        return lines

    def _remark(self, bookmark: Bookmark, width: int) -> list[Line]:
        palette, page = self.palette, bookmark.page
        if bookmark.has_strayed:
            return paragraph(tr("The screen has moved away from this page. F7 puts it back."), width, palette.warning)
        if bookmark.part == "say" and page.ask:
            answer = bookmark.lesson.shown(page.answer)
            if bookmark.prediction == page.answer:
                return paragraph(tr("Right: {answer}", answer=answer), width, palette.good + palette.strong)
            if bookmark.prediction is None:
                return paragraph(tr("The answer: {answer}", answer=answer), width, palette.strong)
            verdict = tr("Not quite. The answer: {answer}", answer=answer)
            return paragraph(verdict, width, palette.warning + palette.strong)
        if bookmark.prediction:
            return paragraph(
                tr("You predict: {choice}", choice=bookmark.lesson.shown(bookmark.prediction)), width, palette.faint
            )
        return []

    def content(self, bookmark: Bookmark, width: int) -> list[Line]:
        page, width = bookmark.page, min(width, WIDEST)
        lines = self._remark(bookmark, width)
        if bookmark.part == "say":
            return lines + paragraph(bookmark.lesson.shown(page.say), width)
        if bookmark.part == "do":
            return lines + paragraph(bookmark.lesson.shown(page.do), width, self.palette.strong)
        lines += paragraph(bookmark.lesson.shown(page.ask), width)
        return lines + self._choices(bookmark, width, len(lines))

    def lines(self, width: int, height: int) -> list[Line]:
        return self.content(self.scene.bookmark, width) if self.scene.bookmark else []

    def _keys(self, bookmark: Bookmark) -> str:
        if self.screen.focused is not self and bookmark.part == "say":
            return tr("Esc, then Enter, to go on  F9 Leave")
        if self.screen.focused is not self:
            return tr("Esc Back to the lesson  F8 Skip  F9 Leave")
        if bookmark.part == "ask":
            return tr("← → Choose  Enter Predict  F8 Skip  F9 Leave")
        if bookmark.part == "do":
            return tr("F8 Do it for me  F9 Leave")
        return tr("Enter Finish") if bookmark.is_on_last_page else tr("Enter Next page  F9 Leave")

    def redraw(self) -> None:
        if bookmark := self.scene.bookmark:
            lesson = bookmark.lesson
            title = lesson.shown(lesson.title)
            heading = tr("{title}  {page}/{pages}", title=title, page=bookmark.number + 1, pages=len(lesson.pages))
            self.set_titles(heading, self._keys(bookmark))
            if self.size.width:
                self.styles.height = max(ROWS, len(self.content(bookmark, self.size.width))) + self.gutter.height
        super().redraw()

    def action_choose(self, by: int) -> None:
        if bookmark := self.scene.bookmark:
            self._chosen = 0 if self._chosen is None else (self._chosen + by) % len(bookmark.page.choices)
            self.redraw()

    async def action_go_on(self) -> None:
        if (bookmark := self.scene.bookmark) is None:
            return
        if bookmark.part == "do":
            raise TokuiError(tr("The lesson waits for you to do this. F8 does it for you."))
        if bookmark.part == "ask":
            if self._chosen is None:
                raise TokuiError(tr("Choose with ← and → first. A guess is fine."))
            self.send(PredictionRequest(bookmark.page.choices[self._chosen]))
        elif bookmark.is_on_last_page:
            await LessonMenu(bookmark.lesson, is_finished=True).show(self.app)
        else:
            self.send(PageRequest(1))

    def action_turn_back(self) -> None:
        self.send(PageRequest(-1))

    def on_click(self, event: events.Click) -> None:
        bookmark, offset = self.scene.bookmark, event.get_content_offset(self)
        if bookmark and offset and bookmark.part == "ask":
            for choice, (row, end) in zip(bookmark.page.choices, self._spots, strict=True):
                if offset.y == row and offset.x < end:
                    self.send(PredictionRequest(choice))
                    break


class LessonList(ListPane):
    BINDINGS: ClassVar = [key("enter", "choose", translatable("Start"))]

    def __init__(self, current: Lesson | None, is_finished: bool) -> None:
        super().__init__(classes="box")
        lessons = built_in_lessons()
        self._rows: list[Lesson | None] = [*lessons]
        """None stands for the row that leaves the lessons."""
        if current:
            self._rows += [None] if current.is_shipped else [current, None]
            place = NAMES.index(current.name) if current.is_shipped else len(lessons)
            self.cursor = place + 1 if is_finished else len(self._rows) - 1
        self.styles.height = len(self._rows) + 4

    def length(self) -> int:
        return len(self._rows)

    def heading(self, width: int) -> list[Line]:
        return [self.hint(tr("Each takes a few minutes. Your own run is kept."), width)[0], []]

    def row(self, index: int, width: int) -> Line:
        if (lesson := self._rows[index]) is None:
            return [Segment(tr("Leave the lessons"), self.palette.strong)]
        name = Segment(f" {visible(lesson.name)} ", self.palette.faint)
        return spread([Segment(visible(lesson.shown(lesson.title)))], [name], width)

    async def action_choose(self) -> None:
        if isinstance(self.screen, Dialog) and self.screen.is_active:
            lesson = self._rows[self.cursor]
            self.screen.action_close()
            self.send(LessonRequest(lesson) if lesson else LessonExitRequest())


class LessonMenu(Dialog):
    def __init__(self, current: Lesson | None, *, is_finished: bool = False) -> None:
        super().__init__()
        self._list = LessonList(current, is_finished)

    def compose(self) -> ComposeResult:
        self._list.set_titles(tr("Lessons"), tr("↑ ↓ Move  Enter Choose  Esc Close"))
        yield self._list
