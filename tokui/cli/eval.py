"""`tokui eval` measures how well tokenizers suit a corpus."""

from argparse import Namespace
from itertools import groupby
from typing import Any

from tokui.analysis.metrics import COLUMNS, LEGEND, in_columns
from tokui.cli.flags import CORPUS_HELP, add_reading_flags, selection_from
from tokui.cli.output import label_of, opened, print_json, progress_bar, say, warn
from tokui.cli.parser import add_tokenizers_flag, command_parser
from tokui.cli.report import add_report_flag, check_reports, write_reports
from tokui.cli.summary import split_lines
from tokui.cli.tables import table_lines
from tokui.core.i18n import headed, tr
from tokui.core.progress import Monitor
from tokui.corpus.report import Report, characters_text
from tokui.corpus.splits import HELD_OUT
from tokui.tasks.evaluate import Evaluation, evaluate


def _parse(arguments: list[str]) -> Namespace:
    parser = command_parser("eval")
    parser.add_argument("corpus", nargs="+", metavar="CORPUS", help=tr(CORPUS_HELP))
    add_tokenizers_flag(parser)
    parser.add_argument(
        "--json", action="store_true", help=tr("Print a list with an object for each tokenizer and corpus.")
    )
    add_report_flag(parser, with_force=True)
    add_reading_flags(parser)
    return parser.parse_intermixed_args(arguments)


def _as_json(result: Evaluation, report: Report) -> dict[str, Any]:
    names = {"tokenizer": result.tokenizer, "corpus": result.corpus}
    loss = result.loss.as_json() if result.loss else None
    return {**names, **result.metrics._asdict(), "loss": loss, "trained_on": result.trained_on, **report.as_json()}


def _print_table(corpus: str, results: list[Evaluation], report: Report) -> None:
    heading = (tr("tokenizer"), *map(tr, COLUMNS))
    names = [label_of(result.tokenizer, [other.tokenizer for other in results]) for result in results]
    rows = [(name, *in_columns(result.metrics)) for name, result in zip(names, results, strict=True)]
    say(headed(corpus, characters_text(results[0].metrics.characters)), *split_lines(report))
    say(*table_lines([heading, *rows]))
    for name, result in zip(names, results, strict=True):
        if result.loss and (difference := result.metrics.first_difference):
            text, decoded = difference["text"], difference["decoded"]
            say(tr("{name} decodes {text!r} as {decoded!r}", name=name, text=text, decoded=decoded))
            say("  " + result.loss.describe())
    say("")


def main(arguments: list[str]) -> None:
    args = _parse(arguments)
    selection = selection_from(args, HELD_OUT)
    check_reports(args, [selection])
    tokenizers = [opened(name) for name in args.tokenizer]
    with progress_bar() as progress:
        results, report = evaluate(tokenizers, selection, Monitor(progress))
    for warning in report.all_warnings():
        warn(warning)
    for name, corpus, _, trained_on, *_ in results:
        if trained_on:
            warn(tr("{name} was trained on {corpus}, which flatters it. Use held-out text.", name=name, corpus=corpus))
    if args.json:
        print_json([_as_json(result, report.of_source(result.corpus)) for result in results])
    else:
        for corpus, group in groupby(results, lambda result: result.corpus):
            _print_table(corpus, list(group), report.of_source(corpus))
        say(*map(tr, LEGEND))
    if args.reports:
        from tokui.reports.comparison import evaluation_page

        write_reports(args, evaluation_page(tokenizers, results))
