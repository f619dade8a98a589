"""What the loaded corpus is made of."""

from tokui.core.display import size_text
from tokui.core.messages import listed, tr, translatable
from tokui.core.progress import Monitor
from tokui.corpus.report import Report
from tokui.corpus.scripts import Characters, count_characters
from tokui.corpus.spool import Spool
from tokui.training.beginning import AnySnapshot
from tokui.ui.state.requests.general import Lookup
from tokui.ui.widgets.columns import labelled, widest
from tokui.ui.widgets.line_panes import TextPane
from tokui.ui.widgets.lines import Line, paragraph

LEAST_SHARE = 0.005  # A rarer script would show as 0%.
PENDING = ".."
# For the catalogue. Any other script keeps the name that Unicode gives it.
SCRIPTS = (
    translatable("Han"),
    translatable("Latin"),
    translatable("Kana"),
    translatable("Hangul"),
    translatable("Cyrillic"),
    translatable("Greek"),
    translatable("Arabic"),
)


class CountCharacters(Lookup[Characters]):
    spool: Spool

    def find(self, monitor: Monitor) -> Characters:
        return count_characters(self.spool, monitor)


def _scripts(characters: Characters) -> str:
    return listed(f"{tr(name)} {share:.0%}" for name, share in characters.scripts if share >= LEAST_SHARE)


def _facts(run: AnySnapshot, report: Report, characters: Characters | None) -> list[tuple[str, str]]:
    origin = run.origin
    facts = [
        (tr("documents"), f"{origin.documents:,}"),
        (tr("characters"), f"{origin.characters:,}"),
        (tr("distinct"), f"{characters.distinct:,}" if characters else PENDING),
        (tr("skipped"), f"{origin.skipped:,}"),
        (tr("scripts"), _scripts(characters) if characters else PENDING),
        (tr("alphabet"), "" if run.tokenizer.pipeline.is_byte_level else f"{len(run.alphabet):,}"),
        (tr("encoding"), listed(report.encodings)),
        *((tr("splits"), line) for line in report.split_lines()),
        (tr("unread"), f"{report.account.left.total():,}" if report.account.left else ""),
    ]
    return [(label, value) for label, value in facts if value]


class Statistics(TextPane):
    def _lookup(self) -> CountCharacters | None:
        run = self.scene.run
        return CountCharacters(run.corpus.spool) if run and run.corpus else None

    def scene_changed(self) -> None:
        if lookup := self._lookup():
            self.send(lookup)

    def content(self, width: int) -> list[Line]:
        run, lookup, palette = self.scene.run, self._lookup(), self.palette
        if run is None:
            return []
        origin = run.origin
        report = run.corpus.report if run.corpus else Report()
        self.set_titles(tr("Loaded: {name}", name=origin.name), size_text(origin.bytes))
        facts = _facts(run, report, self.scene.result_of(lookup) if lookup else None)
        indent = widest(label for label, _ in facts) + 1
        lines = []
        for label, value in facts:
            lines += labelled(label, indent, palette.faint, paragraph(value, width - indent))
        for share in report.shares:
            is_everything = share.bytes == origin.bytes and not share.bytes_seen
            if not is_everything:
                lines += paragraph(share.describe(origin.bytes), width, indent=5)
        for warning in report.warnings:
            lines += paragraph(self.scene.reworded(warning), width, palette.warning)
        return lines
