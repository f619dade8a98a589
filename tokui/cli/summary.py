"""Commands share these lines of their summaries, about the corpus that was read."""

from collections import Counter
from typing import TYPE_CHECKING

from rich.cells import cell_len

from tokui.core.i18n import clauses, headed, tr, tr_n
from tokui.core.options import label_of
from tokui.core.text import size_text
from tokui.corpus.coverage import ESTIMATED, Coverage
from tokui.corpus.report import Report, characters_text, documents_text

if TYPE_CHECKING:
    from tokui.corpus.loader import Origin

LABEL_WIDTH = 8
NAMED_FIELDS, NAME_WIDTH = 6, 40


def labelled(label: str, text: str) -> str:
    return f"{label}{' ' * (LABEL_WIDTH - cell_len(label))} {text}"


def _skips(report: Report) -> list[str]:
    records, files = report.skipped, report.skipped_files
    if records and files:
        both = tr(
            "{records} and {files} skipped",
            records=tr_n("{count:,} record", "{count:,} records", records),
            files=tr_n("{count:,} file", "{count:,} files", files),
        )
        return [both]
    if records:
        return [tr_n("{count:,} record skipped", "{count:,} records skipped", records)]
    if files:
        return [tr_n("{count:,} file skipped", "{count:,} files skipped", files)]
    return []


def _contribution_lines(report: Report) -> list[str]:
    if len(report.contributions) == 1 and not report.contributions[0].bytes_seen:
        return []
    total = sum(contribution.bytes for contribution in report.contributions)
    return [labelled("", contribution.describe(total)) for contribution in report.contributions]


def _removal_lines(report: Report) -> list[str]:
    lines = []
    for name, removal in report.removed.items():
        lines.append(labelled(tr("Removed"), headed(label_of(name), removal.describe())))
        lines += [labelled("", "  " + headed(reason.shown, text[:40])) for reason, text in removal.examples]
    return lines


def _listed(account: Coverage, characters: Counter[str]) -> str:
    """Name the largest fields, in the records' order."""
    largest = dict(characters.most_common(NAMED_FIELDS))
    named = [
        f"{path[:NAME_WIDTH]} ({account.figure(path, largest[path])})" for path in account.paths if path in largest
    ]
    if len(characters) > len(named):
        return tr("{first} and {others} more", first=", ".join(named), others=len(characters) - len(named))
    return ", ".join(named)


def _field_lines(account: Coverage) -> list[str]:
    lines = [labelled(tr("Fields"), _listed(account, account.read))] if account.read else []
    if account.left:
        lines.append(labelled(tr("Unread"), _listed(account, account.left)))
    if account.estimated:
        lines.append(labelled("", tr(ESTIMATED)))
    return lines


def split_lines(report: Report) -> list[str]:
    return [labelled(tr("Splits"), line) for line in report.split_lines()]


def reading_lines(name: str, figures: list[str], report: Report | None) -> list[str]:
    what = headed(name, clauses(*figures)) if figures else name
    if report is None:
        return [labelled(tr("Read"), what)]
    facts = clauses(what, *report.encodings)
    for skips in _skips(report):
        facts = tr("{first}; {second}", first=facts, second=skips)
    lines = [labelled(tr("Read"), facts), *split_lines(report), *_field_lines(report.coverage)]
    return [*lines, *_contribution_lines(report), *_removal_lines(report)]


def corpus_lines(origin: "Origin", report: Report | None) -> list[str]:
    figures = [documents_text(origin.documents), characters_text(origin.characters), size_text(origin.bytes)]
    return reading_lines(origin.name, figures, report)
