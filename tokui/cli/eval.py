"""`tokui eval` measures how well tokenizers suit a corpus."""

from argparse import Namespace
from itertools import groupby
from typing import Any

from tokui.analysis.metrics import COLUMNS, in_columns
from tokui.cli.flags import CORPUS_HELP, add_reading_flags, selection_from
from tokui.cli.output import label_of, opened, print_json, progress_bar, say, warn
from tokui.cli.parser import add_tokenizers_flag, command_parser
from tokui.cli.summary import split_lines
from tokui.cli.tables import table_lines
from tokui.core.i18n import headed, tr, translatable
from tokui.core.progress import Monitor
from tokui.corpus.report import Report, characters_text
from tokui.corpus.splits import HELD_OUT
from tokui.tasks.evaluate import Evaluation, evaluate

LEGEND = (
    translatable("unknown, cut: characters that became the unknown token, or were cut into bytes."),
    translatable("bigram: bits per byte of a bigram model, a cheap stand-in for a language model."),
)


def _parse(arguments: list[str]) -> Namespace:
    parser = command_parser("eval")
    parser.add_argument("corpus", nargs="+", metavar="CORPUS", help=tr(CORPUS_HELP))
    add_tokenizers_flag(parser)
    parser.add_argument(
        "--json", action="store_true", help=tr("Print a list with an object for each tokenizer and corpus.")
    )
    add_reading_flags(parser)
    return parser.parse_intermixed_args(arguments)


def _as_json(result: Evaluation, report: Report) -> dict[str, Any]:
    names = {"tokenizer": result.tokenizer, "corpus": result.corpus}
    return {**names, **result.metrics._asdict(), "trained_on": result.trained_on, **report.as_json()}


def _print_table(corpus: str, results: list[Evaluation], report: Report) -> None:
    heading = (tr("tokenizer"), *map(tr, COLUMNS))
    names = [result.tokenizer for result in results]
    rows = [(label_of(result.tokenizer, names), *in_columns(result.metrics)) for result in results]
    say(headed(corpus, characters_text(results[0].metrics.characters)), *split_lines(report))
    say(*table_lines([heading, *rows]))
    for result in results:
        if difference := result.metrics.first_difference:
            text, decoded = difference["text"], difference["decoded"]
            say(tr("{name} decodes {text!r} as {decoded!r}", name=result.tokenizer, text=text, decoded=decoded))
    say("")


def main(arguments: list[str]) -> None:
    args = _parse(arguments)
    selection = selection_from(args, HELD_OUT)
    tokenizers = [opened(name) for name in args.tokenizer]
    with progress_bar() as progress:
        results, report = evaluate(tokenizers, selection, Monitor(progress))
    for warning in report.all_warnings():
        warn(warning)
    for name, corpus, _, trained_on in results:
        if trained_on:
            warn(tr("{name} was trained on {corpus}, which flatters it. Use held-out text.", name=name, corpus=corpus))
    if args.json:
        print_json([_as_json(result, report.of_source(result.corpus)) for result in results])
        return
    for corpus, group in groupby(results, lambda result: result.corpus):
        _print_table(corpus, list(group), report.of_source(corpus))
    say(*map(tr, LEGEND))
