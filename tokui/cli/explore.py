"""The explorer's arguments, and the top-level help."""

from argparse import RawDescriptionHelpFormatter

from tokui import __version__
from tokui.cli.flags import CORPUS_HELP, add_training_flags, launch_from
from tokui.cli.parsing import COMMANDS, Parser
from tokui.launch import Launch

_COMMAND_LIST = "\n".join(f"  tokui {name:9}{description}" for name, description in COMMANDS.items())
_DESCRIPTION = f"""Watch a BPE tokenizer being trained, steer it, and export it.
Try: tokui samples/chinese.txt

commands (each has its own --help):
{_COMMAND_LIST}"""


def parse(arguments: list[str]) -> Launch:
    parser = Parser(
        prog="tokui",
        usage="tokui [CORPUS...] [options]\n       tokui COMMAND ...",
        description=_DESCRIPTION,
        formatter_class=RawDescriptionHelpFormatter,
        allow_abbrev=False,
    )
    parser.add_argument("corpus", nargs="*", metavar="CORPUS", help=CORPUS_HELP)
    parser.add_argument("--version", action="version", version=f"tokui {__version__}")
    add_training_flags(parser)
    launch = launch_from(parser.parse_intermixed_args(arguments))
    if not launch.resume:
        _ = launch.recipe  # An impossible option is refused before the screen is taken over.
    return launch
