"""Parse the arguments of `tokui view`, which opens the explorer as a pager."""

import os

from tokui.cli.flags import add_option, given_options
from tokui.cli.output import opened, progress_bar
from tokui.cli.parser import TOKENIZER_HELP, command_parser
from tokui.core.i18n import sentences, tr
from tokui.core.options import options_of
from tokui.core.progress import Monitor
from tokui.corpus.options import PARSING, ReadOptions
from tokui.corpus.selection import STANDARD_INPUT, Selection
from tokui.corpus.splits import ALL
from tokui.tasks.launch import Launch
from tokui.tasks.view.opening import files_to_view, knows_its_tokenizer


def parse(arguments: list[str]) -> Launch:
    """What is missing is refused before the screen is taken over."""
    parser = command_parser("view")
    about = tr("A text, a dataset, prepared data, a folder or a URL. By default, standard input.")
    parser.add_argument("files", nargs="*", metavar="FILE", help=about)
    about = sentences(tr(TOKENIZER_HELP), tr("Repeat it for more."), tr("Prepared data names its own."))
    parser.add_argument("-t", "--tokenizer", action="append", default=[], help=about)
    for name in PARSING:
        add_option(parser, options_of(ReadOptions)[name])
    args = parser.parse_intermixed_args(arguments)
    if not args.files and os.isatty(0):
        parser.error(tr("name a FILE, or pipe a text in"))
    options = ReadOptions(**{"dataset_split": ALL, **given_options(args, ReadOptions)})
    selection = Selection(tuple(args.files or [STANDARD_INPUT]), options)
    with progress_bar() as progress:
        files = files_to_view(selection, Monitor(progress))
    if not args.tokenizer and not all(map(knows_its_tokenizer, selection.sources)):
        parser.error(tr("name a tokenizer, as in -t gpt-4o"))
    return Launch(selection=selection, paged=tuple(files), opened=tuple(map(opened, args.tokenizer)))
