"""`tokui prepare` writes a corpus as token ids for a model's trainer."""

from argparse import Namespace
from dataclasses import asdict
from pathlib import Path
from typing import Any

from tokui.cli.flags import (
    CORPUS_HELP,
    add_cluster_flag,
    add_option,
    add_reading_flags,
    add_recipe_flag,
    given_options,
    parse_with_recipe,
    selection_from,
)
from tokui.cli.output import opened, print_json, progress_bar, say, warn
from tokui.cli.parser import TOKENIZER_HELP, command_parser
from tokui.cli.summary import labelled, reading_lines
from tokui.core.i18n import tr
from tokui.core.options import options_of
from tokui.core.progress import Monitor
from tokui.executor.run import workers_for
from tokui.tasks.prepare.options import PrepareOptions
from tokui.tasks.prepare.run import Prepared, prepare
from tokui.tasks.prepare.summary import notices, summary
from tokui.tasks.prepare.tape_writer import Count
from tokui.tasks.prepare.tokenize import CUT, NOTHING_LEFT
from tokui.tokenizer.chat_template.omissions import omissions_as_json


def _parse(arguments: list[str]) -> Namespace:
    parser = command_parser("prepare")
    parser.add_argument("corpus", nargs="*", metavar="CORPUS", help=tr(CORPUS_HELP))
    parser.add_argument(
        "-t", "--tokenizer", required=True,
        help=tr("char, for one id a character. Or: {others}", others=tr(TOKENIZER_HELP)),
    )  # fmt: skip
    parser.add_argument("-o", "--output", required=True, metavar="DIR", help=tr("The folder to write in."))
    add_recipe_flag(parser)
    for option in options_of(PrepareOptions).values():
        add_option(parser, option)
    parser.add_argument("--force", action="store_true", help=tr("Replace the data that is there."))
    parser.add_argument("--json", action="store_true", help=tr("Print the summary as JSON."))
    add_cluster_flag(parser)
    add_reading_flags(parser)
    args = parse_with_recipe(parser, arguments)
    if not args.corpus:
        parser.error(tr("name a CORPUS, or a --recipe that has sources"))
    return args


def _as_json(done: Prepared) -> dict[str, Any]:
    figures = {name: getattr(done.record, name) for name in ("train_tokens", "val_tokens", "vocab_size", "dtype")}
    counts = {"records": done.report.records, "skipped": done.report.skipped, **done.report.as_json()}
    left_out = {
        "rejected": done.counts[Count.REJECTED],
        "template": done.counts[Count.SPOILED],
        "unanswered": done.counts[Count.UNANSWERED],
        "max_length": done.counts[NOTHING_LEFT],
    }
    decisions = {
        "left_out": left_out,
        "cut": done.counts[CUT],
        "special_text": done.special_text,
        "rendered": done.rendered,
    }
    sources = [asdict(tokens) for tokens in done.sources]
    dropped = omissions_as_json(done.losses)
    return {**figures, **counts, **decisions, "sources": sources, "files": done.files, "dropped": dropped}


def main(arguments: list[str]) -> None:
    args = _parse(arguments)
    selection, folder = selection_from(args), Path(args.output).expanduser()
    options = PrepareOptions(**given_options(args, PrepareOptions))
    tokenizer = None if args.tokenizer == "char" else opened(args.tokenizer)
    with progress_bar() as progress, workers_for(args.cluster, selection, Monitor(progress), [folder]) as workers:
        done = prepare(
            selection, tokenizer, folder, Monitor(progress), options=options, force=args.force, workers=workers
        )
    for warning in (*done.report.all_warnings(), *notices(done)):
        warn(warning)
    if args.json:
        print_json(_as_json(done))
    else:
        say(*reading_lines(selection.full_name, [], done.report), *(labelled(*line) for line in summary(done)))
