"""Show Unigram's phases with the size and the likelihood after each, as a list and as curves."""

import math
from collections.abc import Callable, Hashable, Sequence
from typing import ClassVar

from rich.segment import Segment

from tokui.core.i18n import tr, translatable
from tokui.core.text import short_number
from tokui.training.unigram.snapshot import UnigramSnapshot
from tokui.ui.state.features.playback import StepRequest
from tokui.ui.widgets.keys import key
from tokui.ui.widgets.line_panes import LinePane
from tokui.ui.widgets.lines import Line, fit, flush_right, padded
from tokui.ui.widgets.plot import Curve, Plot
from tokui.ui.widgets.table import Column, Table

KINDS = {
    "seed": translatable("seed"),
    "em": translatable("EM"),
    "prune": translatable("prune"),
    "finish": translatable("finish"),
}
STEP, KIND, SIZE, BITS = 2, 7, 10, 9  # These are the widths of the columns.


def _row(step: str, kind: str, size: str, bits: str) -> str:
    return f"{flush_right(step, STEP)} {fit(kind, KIND)}{flush_right(size, SIZE)}{flush_right(bits, BITS)}"


class PhaseList(Table):
    """Phases that were taken back are dimmed, and so is the one to come."""

    BINDINGS: ClassVar = [
        key("enter", "choose", translatable("Go there"), translatable("Go to this phase"), show=True),
    ]
    _position: object = None

    def length(self) -> int:
        run = self.scene.pruning
        return len(run.phases) + (run.schedule.after(run.phases) is not None) if run else 0

    def depends_on(self) -> Hashable:
        return self.scene.run, self.cursor, self.screen.focused

    def scene_changed(self) -> None:
        run = self.scene.pruning
        if run and (position := (run.step, len(run.phases), self.scene.steps_asked)) != self._position:
            self._position, self.cursor = position, self.position_of(run.step)
            self.top = self.cursor  # Drawing pulls it back, as far as the pane has room.

    def columns(self) -> Sequence[Column]:
        if (run := self.scene.pruning) is None:
            return ()
        phases = run.phases
        return [
            Column(tr("phase"), lambda index: phases[index].kind if index < len(phases) else None),
            Column(tr("vocab"), lambda index: phases[index].size if index < len(phases) else None),
            Column(tr("bits/ch"), lambda index: run.bits_per_character(index) if index < len(phases) else None),
        ]

    def heading(self, width: int) -> list[Line]:
        return [[Segment(_row("", tr("phase"), tr("vocab"), tr("bits/ch")), self.palette.faint)]]

    def row(self, index: int, width: int) -> Line:
        run, palette = self.scene.pruning, self.palette
        assert run is not None
        if index == len(run.phases):
            move = run.schedule.after(run.phases)
            assert move is not None
            return [Segment(_row(str(index), tr(KINDS[move.kind]), tr("to come"), ""), palette.faint)]
        phase = run.phases[index]
        text = _row(str(index), tr(KINDS[phase.kind]), f"{phase.size:,}", f"{run.bits_per_character(index):.3f}")
        return [Segment(text, palette.faint if index > run.step else palette.strong if index == run.step else None)]

    async def action_choose(self) -> None:
        self.scene.require_run()
        self.send(StepRequest(self.chosen_index))


class PhasePlots(LinePane):
    def depends_on(self) -> Hashable:
        return self.scene.run

    def _plot(
        self, run: UnigramSnapshot, title: str, values: list[float], label: Callable[[float], str], width: int
    ) -> list[Line]:
        palette = self.palette
        plot = Plot([Curve(list(enumerate(values)), palette.accent)], label, 0, run.known_steps, run.step)
        lines = [[Segment(title, palette.accent)], *plot.lines(width - 2, self.size.height - 1, palette)]
        return [padded(line, width) for line in lines]

    def lines(self, width: int, height: int) -> list[Line]:
        run = self.scene.pruning
        if run is None or not run.known_steps:
            return self.hint(tr("The curves grow with each phase. r runs to the end; g then goes back."), width)
        steps, room = range(run.known_steps + 1), width // 3
        sizes = [math.log(run.size_at(step)) for step in steps]
        bits = [run.bits_per_character(step) for step in steps]
        compression = [run.origin.characters / max(1, run.tokens_at(step)) for step in steps]
        plots = (
            self._plot(run, tr("vocab (log)"), sizes, lambda size: short_number(math.exp(size)), room),
            self._plot(run, tr("bits/char (low is best)"), bits, "{:#.3g}".format, room),
            self._plot(run, tr("chars/token"), compression, "{:#.3g}".format, room),
        )
        return [[*first, *second, *third] for first, second, third in zip(*plots, strict=True)]
