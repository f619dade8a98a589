"""This dialog chooses the algorithm to step through."""

from typing import ClassVar, NamedTuple

from rich.segment import Segment
from textual.app import ComposeResult
from textual.containers import Vertical
from textual.content import Content
from textual.widgets import Static

from tokui.core.i18n import tr, translatable
from tokui.tokenizer.recipe import Recipe
from tokui.ui.state.features.run import AlgorithmRequest
from tokui.ui.widgets.dialogs import Dialog
from tokui.ui.widgets.keys import key
from tokui.ui.widgets.line_panes import ListPane
from tokui.ui.widgets.lines import Line, fit, widest


class Offer(NamedTuple):
    algorithm: str
    score: str
    name: str
    about: str


OFFERS = (
    Offer("bpe", "count", translatable("BPE"), translatable("joins the commonest pair")),
    Offer("wordpiece", "count", translatable("WordPiece by count"), translatable("the same, with ## inside words")),
    Offer(
        "wordpiece",
        "likelihood",
        translatable("WordPiece by likelihood"),
        translatable("joins parts seldom seen apart"),
    ),
    Offer("unigram", "count", translatable("Unigram"), translatable("prunes a large vocabulary")),
)


class AlgorithmList(ListPane):
    BINDINGS: ClassVar = [key("enter", "choose", translatable("Switch"))]

    def length(self) -> int:
        return len(OFFERS)

    def row(self, index: int, width: int) -> Line:
        column = widest(tr(offer.name) for offer in OFFERS) + 2
        return [Segment(fit(tr(OFFERS[index].name), column)), Segment(tr(OFFERS[index].about), self.palette.faint)]

    async def action_choose(self) -> None:
        if self.screen.is_active:
            self.screen.dismiss()
            self.send(AlgorithmRequest(*OFFERS[self.cursor][:2]))


class AlgorithmPicker(Dialog):
    def __init__(self, recipe: Recipe) -> None:
        super().__init__()
        self._offers = AlgorithmList()
        self._offers.cursor = [offer[:2] for offer in OFFERS].index((recipe.algorithm, recipe.score))
        self._offers.styles.height, self._offers.styles.margin = len(OFFERS), (1, 0, 0, 0)

    def compose(self) -> ComposeResult:
        with Vertical():
            yield Static(Content(tr("Start again on this corpus, with:")))
            yield self._offers
            yield Static(Content(tr("↑ ↓ Choose    Enter Switch    Esc Cancel")), classes="answers")
