"""`tokui eval` measures how well tokenizers suit a corpus."""

import shutil
from argparse import Namespace
from collections.abc import Iterable, Iterator

from rich.cells import cell_len

from tokui.analysis.costs import CostMatrix
from tokui.analysis.metrics import COLUMNS, FIELDS, LEGEND, RARE_FIELDS, in_columns
from tokui.cli.flags import CORPUS_HELP, add_reading_flags, selection_from
from tokui.cli.output import label_of, opened, print_json, progress_bar, say, warn
from tokui.cli.parser import add_tokenizers_flag, command_parser
from tokui.cli.report import add_report_flag, check_reports, write_reports
from tokui.cli.summary import split_lines
from tokui.cli.tables import table_lines
from tokui.core.i18n import headed, tr
from tokui.core.options import Whole, whole_number
from tokui.core.progress import Monitor
from tokui.core.text import distinct_name
from tokui.corpus.report import Report, characters_text
from tokui.corpus.splits import HELD_OUT
from tokui.tasks.evaluate import MODELS_CAPTION, Evaluation, cost_matrix, evaluate, evaluation_rows, model_figures
from tokui.tasks.evaluate_models import models_of, with_models
from tokui.tuning.passages import MEASURED

MOST_ROWS = 200
NAME_WIDTH = 32


def _parse(arguments: list[str]) -> Namespace:
    parser = command_parser("eval")
    parser.add_argument("corpus", nargs="+", metavar="CORPUS", help=tr(CORPUS_HELP))
    add_tokenizers_flag(parser)
    parser.add_argument(
        "--json", action="store_true", help=tr("Print a list with an object for each tokenizer and corpus.")
    )
    about = tr("Give each text's cost as a multiple of this one's, such as en. The texts should say the same.")
    parser.add_argument("--relative-to", metavar="NAME", help=about)
    about = tr("Show a table of every measure for each corpus, with Rényi efficiency and the bigram figure.")
    parser.add_argument("--all-measures", action="store_true", help=about)
    about = tr("Also run each tokenizer's model, for its real bits per byte.")
    parser.add_argument("--with-model", action="store_true", help=about)
    about = tr("Run the models on this many passages of each corpus. The default is {count}.", count=MEASURED)
    parser.add_argument("--passages", metavar="N", help=about)
    add_report_flag(parser, with_force=True)
    add_reading_flags(parser)
    return parser.parse_intermixed_args(arguments)


def _print_losses(names: list[str], results: Iterable[Evaluation], *, by_corpus: bool) -> None:
    for name, result in zip(names, results, strict=True):
        if result.loss and (difference := result.metrics.first_difference):
            text, decoded = difference["text"], difference["decoded"]
            said = tr("{name} decodes {text!r} as {decoded!r}", name=name, text=text, decoded=decoded)
            say(headed(result.corpus, said) if by_corpus else said, "  " + result.loss.describe())


def _print_measures(names: list[str], results: list[Evaluation], report: Report, has_all: bool) -> None:
    shown = [place for place, field in enumerate(FIELDS) if has_all or field not in RARE_FIELDS]
    heading = [tr("tokenizer"), *(tr(COLUMNS[place]) for place in shown)]
    figures = [in_columns(result.metrics) for result in results]
    rows = [[name, *(own[place] for place in shown)] for name, own in zip(names, figures, strict=True)]
    say(headed(results[0].corpus, characters_text(results[0].metrics.characters)), *split_lines(report))
    say(*table_lines([heading, *rows]))
    _print_losses(names, results, by_corpus=False)
    say("")


def _column_groups(rows: list[list[str]]) -> Iterator[range]:
    """Part the tokenizers' columns into runs that fit the terminal beside the texts' names."""
    name_width, *widths = (max(map(cell_len, column)) for column in zip(*rows, strict=True))
    room = shutil.get_terminal_size().columns - min(name_width, NAME_WIDTH)
    first = 0
    for last in range(1, len(widths) + 1):
        if last == len(widths) or sum(width + 2 for width in widths[first : last + 1]) > room:
            yield range(first + 1, last + 1)
            first = last


def _print_matrix(names: list[str], results: list[Evaluation], costs: CostMatrix, report: Report) -> None:
    by_tokenizer = [results[column :: len(names)] for column in range(len(names))]
    worst = [next((result for result in own if result.loss), own[0]) for own in by_tokenizer]
    body = costs.shown_rows()
    footer = [
        *costs.shown_footer(),
        [tr("vocab"), *(f"{result.metrics.vocab_size:,}" for result in worst)],
        [tr("lossless"), *(tr("no") if result.loss else tr("yes") for result in worst)],
    ]
    rows = [[tr("text"), *(distinct_name(name, names) for name in names)], *body[:MOST_ROWS], *footer]
    say(costs.caption, *split_lines(report))
    for columns in _column_groups(rows):
        lines = table_lines([[row[0], *(row[column] for column in columns)] for row in rows])
        rule = "─" * max(map(cell_len, lines))
        say(*lines[: -len(footer)], rule, *lines[-len(footer) :], "")
    if len(body) > MOST_ROWS:
        say(tr("These are the first {shown} of {count:,}. --json has them all.", shown=MOST_ROWS, count=len(body)))
    _print_losses(names, worst, by_corpus=True)


def _print_models(names: list[str], figures: list[tuple[str, list[float]]]) -> None:
    rows = [[tr("text"), *(distinct_name(name, names) for name in names)]]
    rows += [[corpus, *(f"{bits:.3f}" for bits in own)] for corpus, own in figures]
    say("", tr(MODELS_CAPTION))
    for columns in _column_groups(rows):
        say(*table_lines([[row[0], *(row[column] for column in columns)] for row in rows]))


def _print(results: list[Evaluation], costs: CostMatrix, report: Report, has_all: bool) -> None:
    given = [result.tokenizer for result in results[: len(costs.totals)]]
    names, is_matrix = [label_of(name, given) for name in given], len(costs.texts) > 1
    if has_all or not is_matrix:
        for first in range(0, len(results), len(names)):
            own = results[first : first + len(names)]
            _print_measures(names, own, report.of_source(own[0].corpus), has_all)
        say(*map(tr, LEGEND if has_all else LEGEND[:1]))
    if is_matrix:
        _print_matrix(names, results, costs, report)
    if figures := model_figures(results, len(names)):
        _print_models(names, figures)


def _passages(args: Namespace) -> int:
    if args.passages is None:
        return MEASURED if args.with_model else 0
    return Whole(least=1).checked(whole_number(args.passages), "--passages")


def main(arguments: list[str]) -> None:
    args = _parse(arguments)
    selection = selection_from(args, HELD_OUT)
    check_reports(args, [selection])
    tokenizers = [opened(name) for name in args.tokenizer]
    with progress_bar() as progress:
        with_bigrams = bool(args.json or args.all_measures or args.reports)
        monitor, passages = Monitor(progress), _passages(args)
        models = models_of(tokenizers, monitor) if passages else []
        results, report = evaluate(tokenizers, selection, monitor, with_bigrams=with_bigrams, passages=passages)
        if models:
            results = with_models(results, tokenizers, models, monitor)
    costs = cost_matrix(results, len(tokenizers), args.relative_to)
    for warning in report.all_warnings():
        warn(warning)
    for name, corpus, _, trained_on, *_ in results:
        if trained_on:
            warn(tr("{name} was trained on {corpus}, which flatters it. Use held-out text.", name=name, corpus=corpus))
    if args.reports:
        from tokui.reports.comparison import evaluation_page

        write_reports(args, evaluation_page(tokenizers, results, costs))
    if args.json:
        print_json(evaluation_rows(results, report, costs))
    else:
        _print(results, costs, report, args.all_measures)
