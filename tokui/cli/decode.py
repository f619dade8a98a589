"""`tokui decode` turns ids, or a stretch of a data file, back into text."""

import sys
from argparse import Namespace
from pathlib import Path

from tokui.cli.output import label_of, opened
from tokui.cli.parser import TOKENIZER_HELP, command_parser
from tokui.cli.streams import read_standard_input
from tokui.core.atomic import recover
from tokui.core.disk import is_same_file
from tokui.core.errors import TokuiError
from tokui.core.i18n import sentences, tr
from tokui.formats.load import open_prepared, tokenizer_in
from tokui.formats.prepared import open_ids, read_record
from tokui.tokenizer.pasted_ids import parse_ids
from tokui.tokenizer.tokenizer import Tokenizer

LENGTH = 200


def _parse(arguments: list[str]) -> Namespace:
    parser = command_parser("decode")
    parser.add_argument("ids", nargs="*", metavar="ID", help=tr("As 1 2, 1,2 or [1, 2]. By default, standard input."))
    parser.add_argument(
        "-t", "--tokenizer", help=sentences(tr(TOKENIZER_HELP), tr("With --bin, by default the file's folder."))
    )
    parser.add_argument("--bin", type=Path, metavar="FILE", help=tr("Show a stretch of a data file from prepare."))
    parser.add_argument(
        "--start", type=int, metavar="N", help=tr("Its first token, from 0. Below 0 counts from the end.")
    )
    parser.add_argument("--length", type=int, metavar="N", help=tr("Its number of tokens ({default}).", default=LENGTH))
    parser.add_argument("--pretty", action="store_true", help=tr("Draw the tokens even into a pipe."))
    args = parser.parse_intermixed_args(arguments)
    if args.bin is None and (args.tokenizer is None or (args.start, args.length) != (None, None)):
        parser.error(tr("-t is required, and --start and --length are for --bin"))
    if args.bin and (args.ids or (args.length or 0) < 0):
        parser.error(tr("--bin takes no ID, and no --length below 0"))
    return args


def _stretch(path: Path, args: Namespace) -> tuple[Tokenizer, list[int], str]:
    recover(path.parent)
    path.stat()  # A missing file is the first thing to say.
    record = read_record(path.parent)
    if args.tokenizer is None and not tokenizer_in(path.parent):
        raise TokuiError(tr("The folder of {path} does not say which tokenizer made it. Name that with -t.", path=path))
    # An export in the data's own folder need not be the tokenizer that made the data.
    if record and (args.tokenizer is None or is_same_file(Path(args.tokenizer).expanduser(), path.parent)):
        tokenizer = open_prepared(path.parent, args.tokenizer or str(path.parent))
    else:
        tokenizer = opened(args.tokenizer or str(path.parent))
    file = open_ids(path, record, tokenizer.vocab_size)
    total, start = file.tokens, args.start or 0
    if start and not -total <= start < total:
        raise TokuiError(
            tr("{path} has {total:,} tokens, so --start {start} is outside it.", path=path, total=total, start=start)
        )
    if start < 0:
        start += total
    count = min(LENGTH if args.length is None else args.length, total - start)
    ids = file.read(start, count)
    return (
        tokenizer,
        ids,
        tr("{path}: {count:,} tokens from {start:,}, of {total:,}", path=path, count=count, start=start, total=total),
    )


def main(arguments: list[str]) -> None:
    args = _parse(arguments)
    if args.bin:
        tokenizer, ids, caption = _stretch(args.bin.expanduser(), args)
    else:
        tokenizer = opened(args.tokenizer)
        ids, caption = parse_ids(" ".join(args.ids) if args.ids else read_standard_input()), label_of(tokenizer.name)
    text = tokenizer.decode_labels(ids)
    if args.pretty or (args.bin and sys.stdout.isatty()):
        from tokui.cli.tables import draw_tokens

        draw_tokens(tokenizer.tokens_of(ids), tokenizer.vocabulary, text, caption)
    elif sys.stdout.isatty():
        from tokui.cli.tables import draw_text

        draw_text(text)
    else:
        sys.stdout.write(text)
