"""Parse the arguments of `tokui` and `tokui learn`, which open the explorer. The top-level help is here too."""

import os
import re
from argparse import Action
from dataclasses import replace
from pathlib import Path

from tokui.cli.flags import CORPUS_HELP, parse_with_recipe
from tokui.cli.parser import BASE_OR_LIKE, COMMANDS, COUNT_OR_EVAL, TOKENIZER_HELP, Formatter, Parser, command_parser
from tokui.cli.training_flags import add_training_flags, launch_from
from tokui.core.atomic import recover
from tokui.core.i18n import sentences, tr, translatable
from tokui.core.paths import locate
from tokui.core.version import __version__
from tokui.tasks.launch import Launch

JOBS = {
    translatable("new to tokenizers"): ("learn",),
    translatable("make a tokenizer"): ("train", "extend", "shrink", "convert"),
    translatable("ask about one"): ("view", "encode", "decode", "count", "eval", "vocab", "diff", "check"),
    translatable("work on a corpus"): ("peek", "clean", "chunk", "prepare"),
}
SHOWN = ("help", "locale", "corpus", "tokenizer", "version", "preset", "vocab_size", "base", "add", "recipe", "resume")


class _ShortHelp(Formatter):
    """The explorer takes every flag of `train`, and its help lists only the commonest."""

    def add_argument(self, action: Action) -> None:
        if action.dest in SHOWN:
            super().add_argument(action)


def _description() -> str:
    lines = [tr("Watch a tokenizer being trained, steer it, and export it."), tr("Try: tokui samples/chinese.txt")]
    for job, names in JOBS.items():
        lines += ["", f"{tr(job)}:", *(f"  tokui {name:7}  {tr(COMMANDS[name])}" for name in names)]
    return "\n".join(lines)


def _epilog() -> str:
    more = tr("The explorer also takes every flag of `tokui train --help`. Each command has its own --help.")
    return "\n".join([tr(COUNT_OR_EVAL), tr(BASE_OR_LIKE), more])


def _refuse_unknown_word(parser: Parser, word: str) -> None:
    """A missing path, unlike a word, opens the Corpus tab to choose another."""
    if not re.fullmatch(r"\w[\w-]*", word) or locate(word).exists():
        return
    from difflib import get_close_matches

    for command in get_close_matches(word, COMMANDS, 1):
        parser.error(
            tr("there is no command or file {name!r}. Did you mean `tokui {command}`?", name=word, command=command)
        )
    parser.error(
        tr("there is no command or file {name!r}. The commands are {all}.", name=word, all=", ".join(COMMANDS))
    )


def _is_tokenizer(folder: Path) -> bool:
    recover(folder)
    if not os.path.isdir(folder):
        return False
    from tokui.formats.load import is_tokenizer_folder

    return is_tokenizer_folder(folder)


def parse(arguments: list[str]) -> Launch:
    parser = Parser(
        prog="tokui",
        usage="tokui [CORPUS...] [OPTIONS]  |  tokui COMMAND ...",
        description=_description(),
        epilog=_epilog(),
        formatter_class=_ShortHelp,
    )
    parser.add_argument("corpus", nargs="*", metavar="CORPUS", help=tr(CORPUS_HELP))
    parser.add_argument(
        "-t", "--tokenizer", action="append", default=[], help=sentences(tr("One to compare."), tr(TOKENIZER_HELP))
    )
    parser.add_argument("--version", action="version", version=f"tokui {__version__}", help=tr("Show the version."))
    add_training_flags(parser)
    if arguments:
        _refuse_unknown_word(parser, arguments[0])
    args = parse_with_recipe(parser, arguments)
    if len(args.corpus) == 1 and not args.resume and _is_tokenizer(locate(args.corpus[0])):
        args.tokenizer.insert(0, args.corpus.pop())
    launch = replace(launch_from(args), tokenizers=tuple(args.tokenizer))
    if not launch.resume:
        launch.recipe.check_add()  # An impossible option is refused before the screen is taken over.
    return launch


def parse_learn(arguments: list[str]) -> Launch:
    from tokui.tasks.lessons.lesson_file import NAMES, find_lesson

    parser = command_parser("learn")
    about = tr("One of {names}; or a TOML file of your own. Without it, choose from a list.", names=", ".join(NAMES))
    parser.add_argument("lesson", nargs="?", metavar="LESSON", help=about)
    name = parser.parse_args(arguments).lesson
    return Launch(learns=True, lesson=None if name is None else find_lesson(name))
