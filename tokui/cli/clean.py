"""`tokui clean` drops copies and junk from a corpus, and writes what stays as JSONL."""

from argparse import Namespace
from contextlib import ExitStack
from pathlib import Path
from typing import Any

from tokui.cli.flags import CORPUS_HELP, add_cluster_flag, add_reading_flags, selection_from
from tokui.cli.output import print_json, progress_bar, say, warn
from tokui.cli.parser import command_parser
from tokui.cli.summary import labelled, reading_lines
from tokui.core.i18n import tr, tr_n
from tokui.core.progress import Monitor
from tokui.corpus.report import documents_text
from tokui.executor.run import workers_for
from tokui.tasks.clean.outputs import Cleaned
from tokui.tasks.clean.run import check_for_cluster, clean

MAX_WORKERS = 256


def _parse(arguments: list[str]) -> Namespace:
    parser = command_parser("clean")
    parser.add_argument("corpus", nargs="+", metavar="CORPUS", help=tr(CORPUS_HELP))
    parser.add_argument(
        "-o", "--output", required=True, metavar="OUT.jsonl", help=tr("It may end in .gz, .xz or .zst.")
    )
    parser.add_argument("--rejected", metavar="FILE", help=tr("Keep what was dropped, with the reason, as JSONL."))
    parser.add_argument(
        "--filter", action="append", default=[], metavar="MODULE:FUNCTION",
        help=tr("Your own function. It takes a list of texts, and gives True for each one that stays."),
    )  # fmt: skip
    parser.add_argument("--workers", type=int, metavar="N", help=tr("By default, one for each core."))
    add_cluster_flag(parser)
    parser.add_argument("--force", action="store_true", help=tr("Replace files that are there."))
    parser.add_argument("--json", action="store_true", help=tr("Print the summary as JSON."))
    add_reading_flags(parser, cleans=True)
    args = parser.parse_intermixed_args(arguments)
    if args.workers is not None and not 1 <= args.workers <= MAX_WORKERS:
        parser.error(tr("--workers must be from 1 to {most}", most=MAX_WORKERS))
    return args


def _as_json(done: Cleaned) -> dict[str, Any]:
    removed = done.report.removed.items()
    return {
        "documents": done.documents,
        "kept": done.kept,
        "removed": {name: removal.documents for name, removal in removed},
        "characters_removed": {name: removal.characters for name, removal in removed},
        "skipped": done.report.skipped,
        **done.report.as_json(),
    }


def main(arguments: list[str]) -> None:
    args = _parse(arguments)
    selection, output = selection_from(args), Path(args.output).expanduser()
    if args.cluster:
        check_for_cluster(selection, args.filter)
    with ExitStack() as stack:
        monitor = Monitor(stack.enter_context(progress_bar()))
        workers = stack.enter_context(workers_for(args.cluster, selection.without_filters(), monitor, [output.parent]))
        done = clean(
            selection,
            output,
            monitor,
            rejected=None if args.rejected is None else Path(args.rejected).expanduser(),
            custom=args.filter,
            force=args.force,
            workers=workers._replace(number=args.workers or workers.number),
        )
    for warning in done.report.all_warnings():
        warn(warning)
    if args.json:
        print_json(_as_json(done))
        return
    kept = tr_n("{count:,} document, in {path}", "{count:,} documents, in {path}", done.kept, path=output)
    say(*reading_lines(selection.full_name, [documents_text(done.documents)], done.report), labelled(tr("Kept"), kept))
