"""`tokui peek` shows the fields of a corpus that are read, and its first documents."""

from argparse import Namespace

from rich.cells import cell_len, set_cell_size

from tokui.cli.flags import CORPUS_HELP, add_option, given_options
from tokui.cli.output import print_json, progress_bar, say, warn
from tokui.cli.parser import command_parser
from tokui.cli.summary import split_lines
from tokui.cli.tables import table_lines
from tokui.core.errors import TokuiError
from tokui.core.i18n import clauses, headed, sentences, tr, translatable
from tokui.core.options import options_of
from tokui.core.progress import Monitor
from tokui.core.text import well_formed
from tokui.corpus.coverage import ESTIMATED, Coverage
from tokui.corpus.options import PARSING, ReadOptions
from tokui.corpus.peek import Peek, peek
from tokui.corpus.report import Report, characters_text, documents_text
from tokui.corpus.selection import Selection

PARTIAL = translatable("That is only a part of the corpus, and these figures are for that part.")
LISTED_FIELDS = 30
SHOWN_LINES, SHOWN_CELLS = 6, 220  # A document shows this many lines, and a line this many cells.


def _parse(arguments: list[str]) -> Namespace:
    parser = command_parser("peek")
    parser.add_argument("corpus", nargs="+", metavar="CORPUS", help=tr(CORPUS_HELP))
    parser.add_argument("-n", dest="count", type=int, default=3, metavar="N", help=tr("Show this many documents (3)."))
    parser.add_argument("--json", action="store_true", help=tr("Print JSON, with the documents whole."))
    for name in PARSING:
        add_option(parser, options_of(ReadOptions)[name])
    args = parser.parse_intermixed_args(arguments)
    if args.count < 0:
        parser.error(tr("-n cannot be negative"))
    return args


def _account_lines(account: Coverage) -> list[str]:
    if not account.paths:
        return []
    largest = dict((account.read + account.left).most_common(LISTED_FIELDS))
    rows = [(tr("field"), tr("read"), tr("unread"))]
    for path in filter(largest.__contains__, account.paths):
        figures = (account.figure(path, side[path]) if path in side else "" for side in (account.read, account.left))
        rows.append((path, next(figures), next(figures)))
    lines = ["", *table_lines(rows)]
    if others := len(account.paths) - len(largest):
        lines.append(tr("Smaller fields: {count}. --json lists them.", count=others))
    return [*lines, tr(ESTIMATED)] if account.estimated else lines


def _example_lines(number: int, text: str) -> list[str]:
    lines = text.removesuffix("\n").split("\n", SHOWN_LINES)
    starts = (line[:SHOWN_CELLS] + line[SHOWN_CELLS:][:1] for line in lines[:SHOWN_LINES])
    shown = [line if cell_len(line) <= SHOWN_CELLS else set_cell_size(line, SHOWN_CELLS) + "..." for line in starts]
    heading = tr("Document {number}, {characters}:", number=number, characters=characters_text(len(text)))
    return ["", heading, *(f"  {line}" for line in shown), *(["  ..."] if len(lines) > SHOWN_LINES else [])]


def _print(selection: Selection, seen: Peek, report: Report) -> None:
    facts = [documents_text(seen.documents), characters_text(seen.characters), *report.encodings]
    say(headed(selection.full_name, clauses(*facts)), *split_lines(report))
    if seen.is_partial:
        say(tr(PARTIAL))
    examples = (line for number, text in enumerate(seen.examples, 1) for line in _example_lines(number, text))
    say(*_account_lines(report.coverage), *examples)


def main(arguments: list[str]) -> None:
    args = _parse(arguments)
    selection = Selection(tuple(args.corpus), ReadOptions(**given_options(args, ReadOptions)))
    report = Report()
    with progress_bar() as progress:
        seen = peek(selection, report, Monitor(progress), args.count)
    warnings = report.all_warnings()
    if not seen.documents:
        raise TokuiError(sentences(tr("There is no text in {name}.", name=selection.full_name), *warnings[:1]))
    if args.json:
        examples = list(map(well_formed, seen.examples))
        print_json({**report.as_json(), "examples": examples, "partial": seen.is_partial})
        if seen.is_partial:
            warn(tr(PARTIAL))
    else:
        _print(selection, seen, report)
    for warning in warnings:
        warn(warning)
