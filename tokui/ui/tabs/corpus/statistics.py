"""These panes show what the loaded corpus is made of, and what the filters took out of it."""

from rich.cells import cell_len
from rich.segment import Segment
from rich.style import Style

from tokui.core.i18n import headed, listed, retranslated, tr, tr_n, translatable
from tokui.core.options import label_of
from tokui.core.progress import Monitor
from tokui.core.text import size_text, token_label, visible, wrap_list
from tokui.corpus.report import Report
from tokui.corpus.scripts import Characters, count_characters
from tokui.corpus.spool import Spool
from tokui.tasks.compare import TokenChanges, token_changes
from tokui.training.trainer import Snapshot
from tokui.ui.state.features.compare import UnfilteredRunRequest
from tokui.ui.state.requests import Lookup
from tokui.ui.widgets.line_panes import TextPane
from tokui.ui.widgets.lines import Line, fit, labelled, paragraph, widest

LEAST_SHARE = 0.005  # A rarer script would show as 0%.
PENDING = ".."
# These names are marked for translation. Any other script keeps the name that Unicode gives it.
SCRIPTS = (
    translatable("Han"),
    translatable("Latin"),
    translatable("Kana"),
    translatable("Hangul"),
    translatable("Cyrillic"),
    translatable("Greek"),
    translatable("Arabic"),
)

LISTED = 200
TALL = 17


class CharactersLookup(Lookup[Characters]):
    spool: Spool

    def find(self, monitor: Monitor) -> Characters:
        return count_characters(self.spool, monitor)


def _scripts(characters: Characters) -> str:
    return listed(f"{tr(name)} {share:.0%}" for name, share in characters.scripts if share >= LEAST_SHARE)


def _facts(run: Snapshot, report: Report, characters: Characters | None) -> list[tuple[str, str]]:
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
        (tr("unread"), f"{report.coverage.left.total():,}" if report.coverage.left else ""),
    ]
    return [(label, value) for label, value in facts if value]


class Statistics(TextPane):
    def _lookup(self) -> CharactersLookup | None:
        run = self.scene.run
        return CharactersLookup(run.corpus.spool) if run and run.corpus else None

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
        for contribution in report.contributions:
            is_everything = contribution.bytes == origin.bytes and not contribution.bytes_seen
            if not is_everything:
                lines += paragraph(contribution.describe(origin.bytes), width, indent=5)
        for warning in report.warnings:
            lines += paragraph(retranslated(warning), width, palette.warning)
        return lines


class TokenChangesLookup(Lookup[TokenChanges]):
    unfiltered: Snapshot
    run: Snapshot

    def find(self, monitor: Monitor) -> TokenChanges:
        return token_changes(self.unfiltered, self.run)


def can_be_compared(run: Snapshot) -> bool:
    """The unfiltered run is kept at its end, from which only merges lead back."""
    return bool(run.step if run.recipe.traits.merges else run.stopped)


class RemovalsPane(TextPane):
    def scene_changed(self) -> None:
        run = self.scene.run
        if run is None or not can_be_compared(run) or not self.scene.is_filtered:
            return
        if unfiltered := self.scene.unfiltered:
            self.send(TokenChangesLookup(unfiltered, run))
        else:
            self.send(UnfilteredRunRequest(only_if_quick=True))

    def _tokens(self, title: str, tokens: tuple[bytes, ...], style: Style, width: int) -> list[Line]:
        lines: list[Line] = [[Segment(title, style + self.palette.strong)]]
        if tokens:
            labels = (token_label(data, limit=40) for data in tokens[:LISTED])
            lines += [[Segment(row, style)] for row in wrap_list(labels, width, cell_len)]
        return lines

    def _changes(self, run: Snapshot, width: int) -> list[Line]:
        if not can_be_compared(run):
            return self.hint(tr("Train (r) to see which tokens left and entered."), width)
        if self.scene.unfiltered is None:
            return self.hint(tr("c trains without the filters, to see which tokens left and entered."), width)
        changes = self.scene.latest(TokenChangesLookup)
        if changes is None:
            return []
        left = tr_n("{count:,} token left the vocabulary", "{count:,} tokens left the vocabulary", len(changes.left))
        entered = tr_n("{count:,} token entered it", "{count:,} tokens entered it", len(changes.entered))
        lines = self._tokens(left, changes.left, self.palette.warning, width)
        return lines + self._tokens(entered, changes.entered, self.palette.good, width)

    def content(self, width: int) -> list[Line]:
        self.set_titles(tr("Filtered out"), tr("c Enlarge"))
        run = self.scene.run
        if run is None or run.corpus is None:
            return []
        examples = 3 if self.size.height >= TALL else 1
        lines = []
        for name, removal in run.corpus.report.removed.items():
            heading = headed(label_of(name), removal.describe())
            lines += paragraph(heading, width, self.palette.strong, indent=2)
            for drop_reason, text in removal.examples[:examples]:
                reason = drop_reason.shown
                example = fit(visible(text), max(8, width - cell_len(reason) - 4))
                lines.append([Segment(f"  {example} "), Segment(visible(reason), self.palette.faint)])
        return lines + self._changes(run, width)
