"""The token under the cursor: the merges that built it or its probability, its bytes and its flags."""

import math
from itertools import islice

from rich.segment import Segment

from tokui.analysis.explanation import merge_tree, score_text
from tokui.core.display import token_label
from tokui.core.messages import tr
from tokui.ui.widgets.line_panes import TextPane
from tokui.ui.widgets.lines import Line, paragraph

TREE_LINES = 300
SHOWN_BYTES = 200


class MergeTree(TextPane):
    def content(self, width: int) -> list[Line]:
        entry = self.scene.entry
        self.set_titles(tr("Merge tree") if entry and entry.catalogue.parts(entry.token) else tr("Token"))
        if entry is None:
            return []
        catalogue, token = entry
        palette = self.palette
        lines = []
        for branch, part in islice(merge_tree(catalogue.parts, token), TREE_LINES):
            colour = palette.token_style(catalogue.tokenizer, part, part % len(palette.tokens))
            line = [Segment(branch, palette.faint), Segment(token_label(catalogue.marked(part)), colour)]
            if step := catalogue.step(part):
                line.append(Segment("  " + tr("step {step:,}", step=step), palette.faint))
            lines.append(line)
        if (score := catalogue.score(token)) is not None:
            probability = score_text(math.exp(min(0, score)))
            lines += paragraph(
                tr("Its probability is {probability}; the score is the log of that.", probability=probability), width
            )
        lines += paragraph(catalogue.data(token)[:SHOWN_BYTES].hex(" ").upper(), width, palette.faint)
        for flag in catalogue.flags(token):
            lines += paragraph(flag.explanation, width, palette.warning)
        return lines
