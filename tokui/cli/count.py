"""`tokui count` counts the tokens in each file."""

from argparse import Namespace

from rich.cells import cell_len

from tokui.cli.flags import CORPUS_HELP, add_cluster_flag, add_reading_flags, selection_from
from tokui.cli.output import label_of, opened, print_json, progress_bar, say, warn
from tokui.cli.parser import add_tokenizers_flag, command_parser
from tokui.core.i18n import headed, tr
from tokui.core.progress import Monitor
from tokui.corpus.options import WholeFiles
from tokui.corpus.splits import ALL
from tokui.executor.run import workers_for
from tokui.tasks.count import FileCount, count_files


def _parse(arguments: list[str]) -> Namespace:
    parser = command_parser("count")
    parser.add_argument("corpus", nargs="+", metavar="CORPUS", help=tr(CORPUS_HELP))
    add_tokenizers_flag(parser)
    parser.add_argument(
        "--json", action="store_true", help=tr("Print a list with an object for each tokenizer and file.")
    )
    add_cluster_flag(parser)
    add_reading_flags(parser)
    return parser.parse_intermixed_args(arguments)


def _to_the_right(text: str, width: int) -> str:
    return " " * (width - cell_len(text)) + text


def _lines(tokenizers: list[str], counts: list[FileCount]) -> list[str]:
    """The lines are like `wc`'s: bare numbers and then the name, and a total for more than one file."""
    if len(counts) != 1:
        totals = [sum(count.tokens[column] for count in counts) for column in range(len(tokenizers))]
        counts = [*counts, FileCount(tr("total"), totals)]
    rows = [(list(map(str, tokens)), name) for name, tokens in counts]
    if len(tokenizers) > 1:
        rows.insert(0, (tokenizers, ""))
    widths = [max(cell_len(cells[column]) for cells, _ in rows) for column in range(len(tokenizers))]
    return [" ".join([*map(_to_the_right, cells, widths), name]).rstrip() for cells, name in rows]


def main(arguments: list[str]) -> None:
    args = _parse(arguments)
    selection = selection_from(args, ALL, WholeFiles)
    tokenizers = [opened(name) for name in args.tokenizer]
    with progress_bar() as progress, workers_for(args.cluster, selection, Monitor(progress)) as workers:
        counts, report = count_files(tokenizers, selection, Monitor(progress), workers)
    for warning in report.all_warnings():
        warn(warning)
    for line in report.split_lines():
        warn(headed(tr("Splits"), line))
    names = [tokenizer.name for tokenizer in tokenizers]
    if args.json:
        print_json(
            [
                {"tokenizer": name, "corpus": count.name, "tokens": tokens}
                for count in counts
                for name, tokens in zip(names, count.tokens, strict=True)
            ]
        )
    else:
        say(*_lines([label_of(name, names) for name in names], counts))
