"""The report of `check` has each finding, and the under-trained tokens with the gap that sets them apart."""

import math

from tokui.analysis.check.finding import Finding
from tokui.analysis.under_trained import RowScores
from tokui.core.i18n import headed, tr
from tokui.core.redaction import without_private_text
from tokui.core.shell import command_line
from tokui.core.text import token_data, token_label
from tokui.reports.page import Block, Cell, Code, Column, Page, Section, Table
from tokui.reports.sections import source_name, tokenizer_names
from tokui.tasks.check import Checkup

BINS, BAR = 20, 30


class _Wording:
    """A finding may name the model or a file of the corpus by its path, which a report must not tell."""

    def __init__(self, checkup: Checkup) -> None:
        (self.name,) = tokenizer_names([checkup.name])
        files = {token.use.file: source_name(token.use.file) for token in checkup.under_trained if token.use}
        self._public = {checkup.name: self.name, **files}

    def text(self, text: str) -> str:
        for name in sorted(self._public, key=len, reverse=True):
            if "/" in name or "\\" in name:
                text = text.replace(name, self._public[name])
        return without_private_text(text)

    def command(self, finding: Finding) -> str:
        return command_line(self._public.get(word, word) for word in finding.command)


def _section(finding: Finding, wording: _Wording) -> Section:
    blocks: list[Block] = [finding.message, wording.text(finding.evidence), headed(tr("Cure"), finding.cure)]
    if finding.command:
        blocks.append(Code("sh", wording.command(finding)))
    return Section(headed(finding.severity.label, finding.code.value), blocks)


def _histogram(scores: RowScores) -> list[Block]:
    counts, width = scores.histogram(BINS)
    scale = BAR / math.log1p(max(counts))
    columns = [Column(tr("score from"), ".3g"), Column(tr("tokens"), ","), Column("", is_literal=True)]
    rows: list[list[Cell]] = [
        [place * width, count, "█" * math.ceil(math.log1p(count) * scale)] for place, count in enumerate(counts)
    ]
    legend = tr("Tokens below {threshold:.3g} are under-trained. The bars are logarithmic.", threshold=scores.threshold)
    return [Table(columns, rows), legend]


def _weights_section(checkup: Checkup, wording: _Wording) -> Section:
    blocks: list[Block] = [wording.text(checkup.weights)]
    if checkup.scores:
        blocks += _histogram(checkup.scores)
    if checkup.under_trained:
        columns = [Column(tr("token"), is_literal=True), Column(tr("id"), "d"), Column(tr("score"), ".4f")]
        rows: list[list[Cell]] = [
            [token_label(token_data(token.token)), token.id, token.score] for token in checkup.under_trained
        ]
        blocks.append(Table(columns, rows))
    return Section(tr("Weights"), blocks)


def checkup_page(checkup: Checkup) -> Page:
    wording = _Wording(checkup)
    titles = (tr("severity"), tr("code"), tr("finding"), tr("evidence"), tr("Cure"), tr("command"))
    rows: list[list[Cell]] = [
        [one.severity.value, one.code.value, one.message, wording.text(one.evidence), one.cure, wording.command(one)]
        for one in checkup.findings
    ]
    sections = [*(_section(finding, wording) for finding in checkup.findings), _weights_section(checkup, wording)]
    lead = headed(wording.name, checkup.tally)
    return Page(tr("A model checked"), lead, sections, Table(list(map(Column, titles)), rows))
