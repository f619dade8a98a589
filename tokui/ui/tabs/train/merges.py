"""These panes list the merges so far, and the picks, bans and terms that steered them."""

from collections.abc import Hashable, Sequence
from typing import ClassVar

from rich.cells import cell_len
from rich.segment import Segment

from tokui.analysis.terms import TermState, TermUse, term_use
from tokui.core.errors import TokuiError
from tokui.core.i18n import tr, tr_n, translatable
from tokui.core.text import token_label, visible
from tokui.training.merges import Pick, pair_label
from tokui.ui.state.features.contexts import SubjectRequest
from tokui.ui.state.features.picks_and_bans import BanRequest, WithdrawalRequest
from tokui.ui.state.features.playback import StepRequest
from tokui.ui.tabs.train.pairs import merging_in
from tokui.ui.widgets.keys import key
from tokui.ui.widgets.line_panes import ListPane
from tokui.ui.widgets.lines import Line, fit, widest
from tokui.ui.widgets.table import Column, Table


class MergesPane(Table):
    """The newest merge comes first. Those that were taken back lie above it, dimmed."""

    BINDINGS: ClassVar = [
        key("enter", "choose", translatable("Go there"), translatable("Go to the step of this merge"), show=True),
        key("x", "ban", translatable("Ban"), translatable("Ban this token, and train on without it"), show=True),
    ]
    FOOTER = ("enter", "x", "greater_than_sign", "right", "left", "j", "i")
    _position: object = None

    def length(self) -> int:
        return len(self.scene.merging.history) if self.scene.merging else 0

    def when_empty(self) -> str:
        return tr("None yet. Press → or n to merge the top pair.") if self.scene.merging else ""

    def depends_on(self) -> Hashable:
        return self.scene.merging, self.cursor, self.screen.focused

    def scene_changed(self) -> None:
        run = self.scene.merging
        position = run and (run.vocabulary, len(run.history), self.scene.steps_asked)
        if run and position != self._position:
            self._position = position
            self.cursor = self.top = self.position_of(len(run.history) - run.step)
            if self.screen.focused is self:
                self.on_cursor()

    def _token(self, index: int) -> int:
        return merging_in(self.scene).token_of(self.length() - index)

    def _chosen(self) -> int:
        if not self.length():
            raise TokuiError(tr("There is no merge yet."))
        return self._token(self.chosen_index)

    def columns(self) -> Sequence[Column]:
        """The ids are in the order of the steps."""
        if (run := self.scene.merging) is None:
            return ()
        return [
            Column(tr("step"), self._token),
            Column(tr("text"), lambda index: run.vocabulary.marked(self._token(index))),
            Column(tr("count"), lambda index: run.history[-1 - index].count, True),
        ]

    def on_cursor(self) -> None:
        if self.length():
            self.send(SubjectRequest((self._chosen(),)))

    def row(self, index: int, width: int) -> Line:
        run, step, token = merging_in(self.scene), self.length() - index, self._token(index)
        merge, faint = run.history[step - 1], self.palette.faint
        number = f"{step:>{len(str(self.length()))}}{'*' if merge.picked else ' '}"
        positions = range(self.top, min(self.length(), self.top + self.size.height))
        in_view = (run.history[-1 - self.index_at(position)] for position in positions)
        count_width = len(f"{max(other.count for other in (run.history[0], *in_view)):,}")
        figures = f" {token} {merge.count:>{count_width},}"
        label = f"{pair_label(run.vocabulary, merge[:2])} > {token_label(run.vocabulary.marked(token))}"
        style = faint if step > run.step else self.palette.strong if step == run.step else None
        return [
            Segment(number, faint),
            Segment(fit(label, width - len(number + figures)), style),
            Segment(figures, faint),
        ]

    async def action_choose(self) -> None:
        self.send(StepRequest(merging_in(self.scene).step_of(self._chosen()) or 0))

    def action_ban(self) -> None:
        self.send(BanRequest(merging_in(self.scene).vocabulary.marked(self._chosen())))


def _outcome(use: TermUse) -> str:
    return {
        TermState.WHOLE: tr_n("{count:,} time", "{count:,} times", use.occurrences),
        TermState.CUT: tr("cut by the split"),
        TermState.WAITING: tr("comes last"),
        TermState.BLOCKED: tr("a part is banned"),
    }[use.state]


class ChoiceList(ListPane):
    BINDINGS: ClassVar = [
        key(
            "enter,x,delete", "choose", translatable("Take back"), translatable("Take this pick or ban back"), show=True
        )
    ]

    @property
    def choices(self) -> tuple[Pick | bytes | str, ...]:
        run = self.scene.merging
        return (*run.recipe.ban_regex, *run.bans, *run.picks) if run else ()

    def length(self) -> int:
        return len(self.choices) + (len(self.scene.merging.terms) if self.scene.merging else 0)

    def when_empty(self) -> str:
        return tr("None yet. Enter on a pair merges it out of turn; x bans a pair or a token.")

    def row(self, index: int, width: int) -> Line:
        choices, palette, run = self.choices, self.palette, merging_in(self.scene)
        indent = widest((tr("ban"), tr("pick"), tr("term"))) + 1
        if index >= len(choices):
            use = term_use(run, run.terms[index - len(choices)])
            outcome = _outcome(use)
            label = fit(use.label, width - indent - cell_len(outcome) - 1)
            style = palette.faint if use.state in (TermState.WHOLE, TermState.WAITING) else palette.warning
            return [Segment(fit(tr("term"), indent), palette.good), Segment(label), Segment(f" {outcome}", style)]
        if isinstance(choice := choices[index], str):
            return [
                Segment(fit(tr("ban"), indent), palette.warning),
                Segment(fit(visible(f"re:{choice}"), width - indent)),
            ]
        if not isinstance(choice, Pick):
            return [Segment(fit(tr("ban"), indent), palette.warning), Segment(fit(token_label(choice), width - indent))]
        if choice in merging_in(self.scene).waiting:
            when = tr("waits for step {step:,}", step=choice.step)
        else:
            when = tr("step {step:,}", step=choice.step)
        label = fit(f"{token_label(choice.left)} + {token_label(choice.right)}", width - indent - cell_len(when) - 1)
        return [Segment(fit(tr("pick"), indent), palette.good), Segment(label), Segment(f" {when}", palette.faint)]

    async def action_choose(self) -> None:
        if len(self.choices) <= self.cursor < self.length():
            raise TokuiError(tr("Terms are changed in the Corpus tab."))
        if not self.choices:
            raise TokuiError(tr("There is no pick or ban to take back."))
        self.send(WithdrawalRequest(self.choices[min(self.cursor, self.length() - 1)]))
