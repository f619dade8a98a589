"""Show what each language costs: as a bar at this step, and as a curve over the run."""

import math
from collections.abc import Hashable, Iterable

from rich.segment import Segment
from rich.style import Style

from tokui.core.i18n import tr
from tokui.core.text import short_number, visible
from tokui.training.languages import Languages
from tokui.training.trainer import Snapshot
from tokui.ui.widgets.colours import Palette
from tokui.ui.widgets.line_panes import LinePane
from tokui.ui.widgets.lines import Line, bar, fit, flush_right, widest
from tokui.ui.widgets.plot import Curve, Plot

CURVE_COLOURS = ("cyan", "yellow", "green", "magenta", "red", "blue")
FEWEST_BARS = 4
TURN = "▶"


def _style_of(language: int) -> Style:
    return Style(color=CURVE_COLOURS[language % len(CURVE_COLOURS)])


def _cost_text(languages: Languages, cost: float) -> str:
    return f"{cost:,.0f}" if languages.is_parallel else f"{cost:.0%}"


def _shown(languages: Languages, most: int) -> list[int]:
    """Where not all fit, keep the best off and those worst off. They keep their order, and so do not jump."""
    costs = languages.costs
    worst_first = sorted(languages.measured, key=lambda language: (language != languages.turn, -costs[language]))
    return sorted(worst_first if len(worst_first) <= most else [*worst_first[: most - 1], worst_first[-1]])


def cost_curves(run: Snapshot, steps: Iterable[int], width: int, height: int, palette: Palette) -> list[Line]:
    """The scale is logarithmic, so that the gap between two curves is a ratio of costs."""
    languages = run.languages
    assert languages is not None
    shown = _shown(languages, len(CURVE_COLOURS))
    costs = {step: languages.costs_at(step) for step in sorted({0, run.step, *steps}) if step <= run.step}
    curves, legend = [], [Segment(tr("cost") + " ", palette.accent)]
    for place, language in enumerate(shown):
        points = [(run.size_at(step), math.log(own[language])) for step, own in costs.items()]
        curves.append(Curve(points, _style_of(place)))
        legend.append(Segment(visible(languages.names[language]) + " ", _style_of(place)))

    def label(value: float) -> str:
        return short_number(math.exp(value)) if languages.is_parallel else _cost_text(languages, math.exp(value))

    plot = Plot(curves, label, run.size_at(0), run.size_at(run.known_steps), run.vocabulary.size)
    return [legend, *plot.lines(width, height - 1, palette)]


class CostBars(LinePane):
    @property
    def _languages(self) -> Languages | None:
        return self.scene.run.languages if self.scene.run else None

    def scene_changed(self) -> None:
        self.on_resize()

    def on_resize(self) -> None:
        if languages := self._languages:
            most = max(FEWEST_BARS, self.app.size.height // 5)
            self.styles.height = min(len(languages.measured), most) + self.styles.gutter.height

    def depends_on(self) -> Hashable:
        return self.scene.run

    def lines(self, width: int, height: int) -> list[Line]:
        if (languages := self._languages) is None:
            return []
        if languages.is_parallel:
            self.set_titles(
                tr("Tokens for the same text"), tr("worst/best {ratio:.2f}", ratio=languages.worst_over_best)
            )
        else:
            self.set_titles(tr("Tokens left of each corpus"), tr("This is not equal cost"))
        shown, costs = _shown(languages, height), languages.costs
        names = {language: visible(languages.names[language]) for language in shown}
        name_width, cost_width = min(widest(names.values()), width // 3), len(_cost_text(languages, max(costs)))
        room = width - name_width - cost_width - 3
        lines = []
        for language, name in names.items():
            style = self.palette.good if language == languages.turn else self.palette.accent
            figure = flush_right(_cost_text(languages, costs[language]), cost_width)
            lines.append(
                [
                    Segment(TURN if language == languages.turn else " ", style),
                    Segment(f"{fit(name, name_width)} {figure} "),
                    Segment(bar(costs[language] / max(costs), room), style),
                ]
            )
        return lines
