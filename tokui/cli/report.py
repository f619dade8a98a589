"""`--report` on `train`, `extend`, `eval`, `diff` and `check`. What makes a page is imported only if it is needed."""

from argparse import ArgumentParser, Namespace
from collections.abc import Sequence
from typing import TYPE_CHECKING

from tokui.cli.output import warn
from tokui.core.i18n import sentences, tr
from tokui.corpus.selection import Selection

if TYPE_CHECKING:
    from tokui.reports.page import Page


def add_report_flag(parser: ArgumentParser, *, with_force: bool = False) -> None:
    about = sentences(
        tr("Also write a report: a page (.html), Markdown (.md) or its table (.csv)."), tr("Repeat it for more.")
    )
    parser.add_argument("--report", action="append", default=[], dest="reports", metavar="FILE", help=about)
    if with_force:
        parser.add_argument("--force", action="store_true", help=tr("Replace a report that is there."))


def check_reports(args: Namespace, inputs: Sequence[Selection]) -> None:
    for name in args.reports:
        from tokui.reports.write import check_report, report_path

        check_report(report_path(name), args.force, inputs)


def write_reports(args: Namespace, page: "Page") -> None:
    """Call this before printing the result, whose reader may leave early, as `head` does.

    The notice goes to standard error, so that the result stays as it is without a report.
    """
    from tokui.reports.write import report_path, write_report

    for path in dict.fromkeys(map(report_path, args.reports)):
        write_report(page, path, args.force)
        warn(tr("Wrote the report {path}.", path=path))
