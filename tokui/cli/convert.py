"""`tokui convert` writes a tokenizer in another format."""

from argparse import Namespace
from pathlib import Path

from tokui.cli.output import opened, print_json, progress_bar, say, warn
from tokui.cli.parser import TOKENIZER_HELP, command_parser
from tokui.cli.summary import labelled
from tokui.core.i18n import tr
from tokui.core.progress import Monitor
from tokui.formats.convert import convert
from tokui.formats.registry import TARGETS


def _parse(arguments: list[str]) -> Namespace:
    parser = command_parser("convert")
    parser.add_argument("-t", "--tokenizer", required=True, help=tr(TOKENIZER_HELP))
    parser.add_argument(
        "--to", required=True, choices=TARGETS, type=str.lower, help=tr("The format. gguf is llama.cpp's.")
    )
    parser.add_argument(
        "-o", "--output", required=True, metavar="DIR", help=tr("The folder to write in. It may be the tokenizer's.")
    )
    parser.add_argument("--force", action="store_true", help=tr("Replace files of this format that are there."))
    parser.add_argument("--json", action="store_true", help=tr("Print the summary as JSON."))
    return parser.parse_args(arguments)


def main(arguments: list[str]) -> None:
    args = _parse(arguments)
    tokenizer, folder = opened(args.tokenizer), Path(args.output).expanduser()
    with progress_bar() as progress:
        done = convert(folder, tokenizer, TARGETS[args.to], args.force, Monitor(progress))
    if args.json:
        print_json({"format": args.to, "vocab_size": tokenizer.vocab_size, "files": done.files, "notes": done.notes})
    else:
        written = labelled(tr("Wrote"), f"{folder}: {', '.join(done.files)}")
        say(written, *(labelled(tr("Checked"), check) for check in done.checks))
    for note in done.notes:
        warn(note)
