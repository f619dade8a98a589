"""tokui decode"""

import sys

from tokui.cli.parsing import command_parser, read_standard_input
from tokui.display import visible_lines
from tokui.encoders.ids import parse_ids
from tokui.formats.opening import TOKENIZER_HELP, open_tokenizer


def main(arguments: list[str]) -> None:
    parser = command_parser("decode")
    parser.add_argument("ids", nargs="*", metavar="ID", help="As 1 2, 1,2 or [1, 2]. By default, standard input.")
    parser.add_argument("-t", "--tokenizer", required=True, help=TOKENIZER_HELP)
    args = parser.parse_intermixed_args(arguments)
    encoder = open_tokenizer(args.tokenizer)
    text = encoder.decode(parse_ids(" ".join(args.ids) if args.ids else read_standard_input()))
    sys.stdout.write(visible_lines(text) + "\n" if sys.stdout.isatty() else text)
