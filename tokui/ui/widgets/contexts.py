"""This pane lists the commonest surroundings of the pair or token under the cursor."""

from collections.abc import Sequence

from rich.cells import cell_len
from rich.segment import Segment

from tokui.analysis.vocab import Neighbours
from tokui.core.i18n import tr
from tokui.core.text import token_label
from tokui.tokenizer.tokenizer import Tokenizer
from tokui.ui.state.features.contexts import ContextsRequest
from tokui.ui.state.scene import Subject
from tokui.ui.widgets.line_panes import TextPane
from tokui.ui.widgets.lines import Line, fit


class Contexts(TextPane):
    def scene_changed(self) -> None:
        self.send(ContextsRequest())

    def content(self, width: int) -> list[Line]:
        scene = self.scene
        run, subject = scene.run, scene.known_subject
        if run is None or run.corpus is None:
            return []
        if not run.recipe.traits.merges:
            return self.hint(tr("Unigram keeps no count of neighbours. j shows the piece in the text."), width)
        if not subject:
            return self.hint(tr("Put the cursor on a pair or a token."), width)
        if scene.contexts is None or (scene.contexts.run, scene.contexts.subject) != (run, subject):
            return []
        if not (found := scene.contexts.rows):
            return self.hint(tr("It does not occur in the corpus now."), width)
        return self.rows(run.tokenizer, subject, found, width) + self.hint(tr("| is where the split cuts."), width)

    def rows(self, tokenizer: Tokenizer, subject: Subject, found: Sequence[Neighbours], width: int) -> list[Line]:
        palette = self.palette

        def label(token: int | None) -> str:
            return "|" if token is None else token_label(tokenizer.vocabulary.data(token), limit=12)

        middle = [Segment(label(token), style) for token, style in zip(subject, palette.marked, strict=False)]
        digits = len(f"{max((count for _, _, count in found), default=0):,}")
        side = min(max((cell_len(label(before)) for before, _, _ in found), default=0), (width - digits) // 3)
        lines = []
        for before, after, count in found:
            left = fit(label(before), min(side, cell_len(label(before))))
            lines.append(
                [
                    Segment(f"{count:>{digits},}  " + " " * (side - cell_len(left)), palette.faint),
                    Segment(f"{left} ", palette.faint if before is None else None),
                    *middle,
                    Segment(f" {label(after)}", palette.faint if after is None else None),
                ]
            )
        return lines
