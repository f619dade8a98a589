"""tokui prepare"""

from pathlib import Path

from tokui.cli.flags import CORPUS_HELP, add_reading_flags, selection_from
from tokui.cli.output import print_json, progress_bar, say, warn
from tokui.cli.parsing import command_parser
from tokui.cli.summary import labelled, reading_lines
from tokui.core.messages import tr
from tokui.core.progress import Monitor
from tokui.corpus.reading import documents_of
from tokui.corpus.report import Report
from tokui.formats.opening import TOKENIZER_HELP, open_tokenizer
from tokui.tasks.prepare.summary import notices, summary
from tokui.tasks.prepare.writing import prepare


def main(arguments: list[str]) -> None:
    parser = command_parser("prepare")
    parser.add_argument("corpus", nargs="+", metavar="CORPUS", help=tr(CORPUS_HELP))
    parser.add_argument("-t", "--tokenizer", required=True, help=f"char, for one id a character. Or: {TOKENIZER_HELP}")
    parser.add_argument("-o", "--output", required=True, metavar="DIR", help="The folder to write in.")
    parser.add_argument(
        "--val-fraction", type=float, default=0.1, metavar="SHARE", help="The end's share, for val.bin."
    )
    parser.add_argument("--force", action="store_true", help="Replace data or another tokenizer that is there.")
    parser.add_argument("--json", action="store_true", help="Print the summary as JSON.")
    add_reading_flags(parser)
    args = parser.parse_intermixed_args(arguments)
    selection, report, folder = selection_from(args), Report(), Path(args.output).expanduser()
    tokenizer = None if args.tokenizer == "char" else open_tokenizer(args.tokenizer)
    with progress_bar() as progress:
        monitor = Monitor(progress)
        documents = documents_of(selection, report, monitor)
        done = prepare(documents, tokenizer, folder, report, monitor, val_fraction=args.val_fraction, force=args.force)
    for warning in (*report.all_warnings(), *notices(done)):
        warn(warning)
    if args.json:
        figures = {name: getattr(done.record, name) for name in ("train_tokens", "val_tokens", "vocab_size", "dtype")}
        print_json({**figures, "records": done.records, "skipped": report.skipped, "files": done.files})
    else:
        say(*reading_lines(selection.full_name, [], report), *(labelled(label, text) for label, text in summary(done)))
