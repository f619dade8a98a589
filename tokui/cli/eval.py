"""tokui eval"""

from itertools import groupby

from tokui.analysis.metrics import COLUMNS, in_columns
from tokui.cli.drawing import table_lines
from tokui.cli.flags import CORPUS_HELP, add_reading_flags, selection_from
from tokui.cli.output import print_json, progress_bar, say, warn
from tokui.cli.parsing import command_parser
from tokui.core.display import counted
from tokui.core.messages import tr
from tokui.core.progress import Monitor
from tokui.corpus.documents import Report
from tokui.formats.opening import TOKENIZER_HELP, open_tokenizer
from tokui.tasks.evaluate import Evaluation, evaluate

LEGEND = (
    "unknown, cut: characters that became the unknown token, or were cut into bytes.",
    "bigram: bits per byte of a bigram model, a cheap stand-in for a language model.",
)


def _print_table(corpus: str, results: list[Evaluation]) -> None:
    rows = [(result.tokenizer, *in_columns(result.metrics)) for result in results]
    say(
        f"{corpus}: {counted(results[0].metrics.characters, 'character')}",
        *table_lines([("tokenizer", *COLUMNS), *rows]),
    )
    for result in results:
        if difference := result.metrics.first_difference:
            say(f"{result.tokenizer} decodes {difference['text']!r} as {difference['decoded']!r}")
    say("")


def main(arguments: list[str]) -> None:
    parser = command_parser("eval")
    parser.add_argument("corpus", nargs="+", metavar="CORPUS", help=tr(CORPUS_HELP))
    parser.add_argument("-t", "--tokenizer", required=True, action="append", help=f"{TOKENIZER_HELP} Repeat it.")
    parser.add_argument(
        "--json", action="store_true", help="Print a list with an object for each tokenizer and corpus."
    )
    add_reading_flags(parser)
    args = parser.parse_intermixed_args(arguments)
    options, report = selection_from(args).options, Report()
    tokenizers = [open_tokenizer(name) for name in args.tokenizer]
    with progress_bar() as progress:
        results = evaluate(tokenizers, args.corpus, options, report, Monitor(progress))
    for warning in report.all_warnings():
        warn(warning)
    for result in results:
        if result.trained_on:
            warn(f"{result.tokenizer} was trained on {result.corpus}, which flatters it. Use held-out text.")
    if args.json:
        print_json(
            [
                {"tokenizer": tokenizer, "corpus": corpus, **metrics._asdict(), "trained_on": trained_on}
                for tokenizer, corpus, metrics, trained_on in results
            ]
        )
        return
    for corpus, group in groupby(results, lambda result: result.corpus):
        _print_table(corpus, list(group))
    say(*LEGEND)
