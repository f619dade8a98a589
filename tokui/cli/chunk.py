"""`tokui chunk` cuts texts into chunks of at most so many tokens, or cuts one text short."""

import sys
from argparse import Namespace
from collections.abc import Iterator

from tokui.cli.flags import CORPUS_HELP, add_option
from tokui.cli.output import opened, print_json, warn
from tokui.cli.parser import TOKENIZER_HELP, command_parser
from tokui.cli.streams import say_if_waiting_for_input
from tokui.core.errors import TokuiError
from tokui.core.i18n import sentences, tr, translatable
from tokui.core.options import Option, Whole, options_of
from tokui.core.text import visible_lines
from tokui.corpus.options import ReadOptions, WholeFiles
from tokui.corpus.report import Report
from tokui.corpus.selection import STANDARD_INPUT
from tokui.corpus.splits import ALL
from tokui.tasks.chunk import ChunkPlan, SourcedText, texts_in

SIZE = Option("size", "--size", None, Whole(), translatable("The most tokens that a chunk may have."), frozenset())
OVERLAP = Option(
    "overlap", "--overlap", None, Whole(), translatable("Repeat up to so many tokens of the chunk before."), frozenset()
)


def _parse(arguments: list[str]) -> Namespace:
    parser = command_parser("chunk")
    about = sentences(tr(CORPUS_HELP), tr("By default, standard input."))
    parser.add_argument("files", nargs="*", metavar="FILE", help=about)
    parser.add_argument("-t", "--tokenizer", required=True, help=tr(TOKENIZER_HELP))
    add_option(parser, SIZE)
    either = parser.add_mutually_exclusive_group()
    add_option(either, OVERLAP)
    either.add_argument("--first", action="store_true", help=tr("Print only the start that fits, as text."))
    parser.add_argument("--ordinary", action="store_true", help=tr("Encode special-token text as ordinary text."))
    parser.add_argument("--field", metavar="PATH", help=tr("Cut this field of each record, and not the file's text."))
    add_option(parser, options_of(ReadOptions)["encoding"])
    args = parser.parse_intermixed_args(arguments)
    if args.size is None or args.size < 1:
        parser.error(tr("give a --size of 1 or more"))
    if not 0 <= (args.overlap or 0) < args.size:
        parser.error(tr("--overlap must be from 0 to one less than --size"))
    if args.first and (len(args.files) > 1 or args.field):
        parser.error(tr("--first takes one text, so give one FILE and no --field"))
    return args


def _print_first(plan: ChunkPlan, texts: Iterator[SourcedText]) -> None:
    text = next(texts, None)
    if text and text.is_one_of_many:
        raise TokuiError(tr("--first takes one text. Name one file, such as {name}.", name=text.file))
    first = next(plan.chunks(text.blocks), None) if text else None
    start = first.text if first else ""
    sys.stdout.write(visible_lines(start) + "\n" if sys.stdout.isatty() else start)


def _print_rows(plan: ChunkPlan, texts: Iterator[SourcedText]) -> None:
    for text in texts:
        origin = {"file": text.file} if text.record is None else {"file": text.file, "record": text.record}
        for chunk in plan.chunks(text.blocks):
            print_json({**chunk._asdict(), **origin})


def main(arguments: list[str]) -> None:
    args = _parse(arguments)
    options = WholeFiles(
        field=args.field, encoding=args.encoding, format=None if args.field else "text", dataset_split=ALL
    )
    tokenizer, report = opened(args.tokenizer), Report()
    plan = ChunkPlan(tokenizer.ordinary() if args.ordinary else tokenizer, args.size, args.overlap or 0, args.first)
    if not args.files:
        say_if_waiting_for_input()
    texts = texts_in(args.files or [STANDARD_INPUT], options, report)
    if args.first:
        _print_first(plan, texts)
    else:
        _print_rows(plan, texts)
    for warning in report.all_warnings():
        warn(warning)
