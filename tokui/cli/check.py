"""`tokui check` finds what is wrong with a model's tokenizer before it is fine-tuned."""

import shutil
import sys
from argparse import Namespace

from rich.cells import cell_len

from tokui.analysis.check.finding import Finding
from tokui.cli.flags import CORPUS_HELP, add_reading_flags, selection_from
from tokui.cli.output import label_of, print_json, progress_bar, say, warn
from tokui.cli.parser import TOKENIZER_HELP, command_parser
from tokui.cli.report import add_report_flag, check_reports, write_reports
from tokui.cli.summary import LABEL_WIDTH, labelled, reading_lines
from tokui.core.i18n import headed, tr
from tokui.core.progress import Monitor
from tokui.core.text import visible, wrap
from tokui.tasks.check import check


def _parse(arguments: list[str]) -> Namespace:
    parser = command_parser("check")
    parser.add_argument("model", metavar="MODEL", help=tr(TOKENIZER_HELP))
    parser.add_argument("corpus", nargs="*", default=[], metavar="CORPUS", help=tr(CORPUS_HELP))
    parser.add_argument("--json", action="store_true", help=tr("Print the result as JSON."))
    add_report_flag(parser, with_force=True)
    add_reading_flags(parser)
    return parser.parse_intermixed_args(arguments)


def _paragraph(label: str, text: str) -> list[str]:
    """Only a terminal gets line breaks, so that a pipe has each sentence whole."""
    width = max(20, shutil.get_terminal_size().columns - LABEL_WIDTH - 1)
    first, *rest = wrap(visible(text), width, cell_len) if sys.stdout.isatty() else [text]
    return [labelled(label, first), *(labelled("", line) for line in rest)]


def _lines(finding: Finding) -> list[str]:
    """A command is never broken, so that it can be copied."""
    return [
        *_paragraph(finding.severity.label, finding.message),
        *_paragraph("", finding.evidence),
        *_paragraph("", headed(tr("Cure"), finding.cure)),
        *([labelled("", command)] if (command := finding.command_line) else []),
        "",
    ]


def main(arguments: list[str]) -> None:
    args = _parse(arguments)
    corpus = selection_from(args) if args.corpus else None
    check_reports(args, [corpus] if corpus else [])
    with progress_bar() as progress:
        checkup = check(args.model, corpus, Monitor(progress))
    for warning in checkup.warnings:
        warn(warning)
    if args.json:
        print_json(checkup.as_json() | (checkup.report.as_json() if corpus else {}))
    else:
        say(
            *(line for finding in checkup.findings for line in _lines(finding)),
            *(reading_lines(corpus.full_name, [], checkup.report) if corpus else []),
            *_paragraph(tr("Weights"), checkup.weights),
            labelled(tr("Checked"), headed(label_of(checkup.name), checkup.tally)),
        )
    if args.reports:
        from tokui.reports.checkup import checkup_page

        write_reports(args, checkup_page(checkup))
    if checkup.has_errors:
        sys.stdout.flush()
        raise SystemExit(1)
