"""The pins and bans that steered Unigram."""

from typing import ClassVar

from rich.segment import Segment

from tokui.core.display import token_data, token_label, visible
from tokui.core.errors import TokuiError
from tokui.core.messages import tr, translatable
from tokui.ui.state.requests.steering import TakeBack, Unpin
from tokui.ui.widgets.columns import widest
from tokui.ui.widgets.keys import key
from tokui.ui.widgets.line_panes import ListPane
from tokui.ui.widgets.lines import Line, fit


class PinList(ListPane):
    BINDINGS: ClassVar = [
        key("enter,x,delete", "choose", translatable("Take back"), translatable("Take this pin or ban back"), show=True)
    ]

    @property
    def _choices(self) -> list[tuple[str, Unpin | TakeBack]]:
        """Each one's label, and the request that takes it back."""
        run = self.scene.pruning
        if run is None:
            return []
        return [
            *((token_label(data), Unpin(data)) for data in map(token_data, run.recipe.pins)),
            *((visible(f"re:{pattern}"), TakeBack(pattern)) for pattern in run.recipe.ban_regex),
        ]

    def _choice(self, index: int) -> tuple[str, Unpin | TakeBack]:
        """The bans, which come last, may be thousands."""
        if index < len(choices := self._choices):
            return choices[index]
        data = self.scene.require_run().bans[index - len(choices)]
        return token_label(data), TakeBack(data)

    def length(self) -> int:
        return len(self._choices) + (len(self.scene.pruning.bans) if self.scene.pruning else 0)

    def when_empty(self) -> str:
        return tr("None yet. Enter on a piece pins it, so that no cut takes it; x bans it.")

    def row(self, index: int, width: int) -> Line:
        (label, request), palette = self._choice(index), self.palette
        kind, style = (tr("pin"), palette.good) if isinstance(request, Unpin) else (tr("ban"), palette.warning)
        indent = widest((tr("pin"), tr("ban"))) + 1
        return [Segment(fit(kind, indent), style), Segment(fit(label, width - indent))]

    async def action_choose(self) -> None:
        if not self.length():
            raise TokuiError(tr("There is no pin or ban to take back."))
        self.send(self._choice(min(self.cursor, self.length() - 1))[1])
