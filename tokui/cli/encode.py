"""tokui encode"""

import sys

from tokui.cli.output import print_json
from tokui.cli.parsing import command_parser, read_standard_input, text_argument
from tokui.display import counted, token_text
from tokui.formats.opening import open_tokenizer


def main(arguments: list[str]) -> None:
    parser = command_parser("encode")
    parser.add_argument("text", nargs="?", type=text_argument, metavar="TEXT", help="By default, standard input.")
    parser.add_argument("-t", "--tokenizer", required=True, help="An exported folder, or a tokenizer.json.")
    shape = parser.add_mutually_exclusive_group()
    shape.add_argument("--json", action="store_true", help="Print ids, tokens and offsets as JSON.")
    shape.add_argument("--pretty", action="store_true", help="Draw the tokens even into a pipe.")
    args = parser.parse_args(arguments)
    encoder = open_tokenizer(args.tokenizer)
    text = read_standard_input() if args.text is None else args.text
    if args.json:
        tokens = encoder.tokenize(text)
        print_json(
            {
                "ids": [token.id for token in tokens],
                "tokens": [token_text(encoder.token_bytes(token.id) or b"") for token in tokens],
                "offsets": [(token.start, token.end) for token in tokens],
            }
        )
    elif args.pretty or sys.stdout.isatty():
        from tokui.cli.drawing import draw_tokens

        tokens = encoder.tokenize(text)
        draw_tokens(tokens, f"{counted(len(text), 'character')}, {counted(len(tokens), 'token')}")
    else:
        print(*encoder.encode(text))
