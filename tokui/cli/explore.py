"""The explorer's arguments, and the top-level help."""

from argparse import RawDescriptionHelpFormatter
from dataclasses import replace
from pathlib import Path

from tokui import __version__
from tokui.cli.flags import CORPUS_HELP
from tokui.cli.parsing import COMMANDS, Parser
from tokui.cli.training_flags import add_training_flags, launch_from
from tokui.core.messages import tr
from tokui.core.paths import locate
from tokui.core.recovery import recover
from tokui.formats.opening import TOKENIZER_HELP, is_tokenizer_folder
from tokui.tasks.launch import Launch


def _description() -> str:
    commands = [f"  tokui {name:9}{tr(description)}" for name, description in COMMANDS.items()]
    purpose = tr("Watch a BPE tokenizer being trained, steer it, and export it.")
    return "\n".join(
        [purpose, tr("Try: tokui samples/chinese.txt"), "", tr("commands (each has its own --help):"), *commands]
    )


def _is_tokenizer(folder: Path) -> bool:
    recover(folder)
    return is_tokenizer_folder(folder)


def parse(arguments: list[str]) -> Launch:
    parser = Parser(
        prog="tokui",
        usage="tokui [CORPUS...] [options]\n       tokui COMMAND ...",
        description=_description(),
        formatter_class=RawDescriptionHelpFormatter,
        allow_abbrev=False,
    )
    parser.add_argument("corpus", nargs="*", metavar="CORPUS", help=tr(CORPUS_HELP))
    parser.add_argument(
        "-t", "--tokenizer", action="append", default=[], help=tr("One to compare.") + " " + tr(TOKENIZER_HELP)
    )
    parser.add_argument("--version", action="version", version=f"tokui {__version__}")
    add_training_flags(parser)
    if arguments and arguments[0].isalpha() and not locate(arguments[0]).exists():
        from difflib import get_close_matches

        for command in get_close_matches(arguments[0], COMMANDS, 1):
            parser.error(
                tr(
                    "there is no command or file {name!r}. Did you mean `tokui {command}`?",
                    name=arguments[0],
                    command=command,
                )
            )
    args = parser.parse_intermixed_args(arguments)
    if len(args.corpus) == 1 and not args.resume and _is_tokenizer(locate(args.corpus[0])):
        args.tokenizer.insert(0, args.corpus.pop())
    launch = replace(launch_from(args), tokenizers=tuple(args.tokenizer))
    if not launch.resume:
        launch.recipe.check_add()  # An impossible option is refused before the screen is taken over.
    return launch
