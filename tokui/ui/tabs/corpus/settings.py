"""Every option of the recipe, of reading and of cleaning, as a list to change."""

from functools import partial
from typing import ClassVar

from rich.segment import Segment
from textual.message import Message

from tokui.core.display import visible
from tokui.core.messages import tr, translatable
from tokui.ui.state.requests.opening import ApplySettings, ChooseSettings
from tokui.ui.tabs.corpus.rows import Choices, Row, option_rows
from tokui.ui.widgets.columns import widest
from tokui.ui.widgets.dialogs import Prompt
from tokui.ui.widgets.keys import key
from tokui.ui.widgets.line_panes import ListPane
from tokui.ui.widgets.lines import Line, fit


class Settings(ListPane):
    BINDINGS: ClassVar = [
        key("enter", "choose", translatable("Change"), translatable("Change the option under the cursor"), show=True),
        key(
            "a",
            "apply",
            translatable("Apply"),
            translatable("Apply changes that need the corpus to be counted again"),
            show=True,
        ),
    ]

    class Moved(Message):
        """`about` has changed."""

    def __init__(self) -> None:
        super().__init__(classes="box")
        self._all_rows = option_rows()
        self._label_width = 0

    @property
    def _rows(self) -> list[Row]:
        return [row for row in self._all_rows if row.applies_to(self.scene.recipe.algorithm)]

    def scene_changed(self) -> None:
        self.cursor = min(self.cursor, self.length() - 1)

    @property
    def _choices(self) -> Choices:
        return Choices(self.scene.recipe, self.scene.options)

    @property
    def about(self) -> str:
        """The help of the option under the cursor."""
        return self._rows[min(self.cursor, self.length() - 1)].about(self._choices)

    def on_cursor(self) -> None:
        self.post_message(self.Moved())

    def lines(self, width: int, height: int) -> list[Line]:
        keys = tr("a applies * changes") if self.scene.unapplied else tr("Enter Change")
        self.set_titles(tr("Recipe and reading"), keys)
        self._label_width = widest(row.label for row in self._all_rows) + 1
        return super().lines(width, height)

    def length(self) -> int:
        return len(self._rows)

    def _is_unapplied(self, row: Row) -> bool:
        run = self.scene.run
        if run is None:
            return False
        return row.text(self._choices) != row.text(Choices(run.recipe, run.origin.selection.options))

    def row(self, index: int, width: int) -> Line:
        row, palette = self._rows[index], self.palette
        value, style = row.brief(self._choices) or "-", None
        if self._is_unapplied(row):
            value, style = "*" + value, palette.warning
        label = Segment(fit(row.label, self._label_width), palette.faint)
        return [label, Segment(fit(visible(value), width - self._label_width), style)]

    def _request(self, row: Row, text: str) -> ChooseSettings:
        return ChooseSettings(*row.changed(self._choices, text))

    async def action_choose(self) -> None:
        row, choices = self._rows[self.cursor], self._choices
        if row.cycle:
            self.send(self._request(row, row.next_text(choices)))
        else:
            await Prompt(row.question(choices), partial(self._request, row), row.text(choices)).show(self.app)

    def action_apply(self) -> None:
        self.send(ApplySettings())
