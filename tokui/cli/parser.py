"""All commands' parsers start from here. They give argparse's help and errors in the reader's language.

argparse has no public way to translate its words or to wrap by cells, and a Chinese character is two. So this sets its
`_` and overrides two private methods, and tests/test_private_names.py checks that each still works.
"""

import argparse
import os
import shutil
from collections.abc import Iterable
from typing import Any, NoReturn

from tokui.core.i18n import sentences, tr, translatable, translated
from tokui.core.locales import locales
from tokui.core.redaction import masked_message
from tokui.core.text import visible, wrap

# These are the messages that tokui's flags can cause, in argparse's exact words.
ARGPARSE_MESSAGES = (
    translatable("positional arguments"),
    translatable("options"),
    translatable("show this help message and exit"),
    translatable("argument %(argument_name)s: %(message)s"),
    translatable("unrecognized arguments: %s"),
    translatable("not allowed with argument %s"),
    translatable("ignored explicit argument %r"),
    translatable("the following arguments are required: %s"),
    translatable("one of the arguments %s is required"),
    translatable("expected one argument"),
    translatable("expected at least one argument"),
    translatable("ambiguous option: %(option)s could match %(matches)s"),
    translatable("invalid %(type)s value: %(value)r"),
    translatable("invalid choice: %(value)r (choose from %(choices)s)"),
)
COMMANDS = {
    "learn": translatable("Take a short lesson in the explorer."),
    "train": translatable("Train a tokenizer and export it."),
    "check": translatable("Find what is wrong with a model's tokenizer."),
    "extend": translatable("Add tokens to a published tokenizer, and rows to its model."),
    "shrink": translatable("Cut a published tokenizer and its model down to a corpus."),
    "convert": translatable("Write a tokenizer for llama.cpp, nanochat and others."),
    "diff": translatable("Show how two tokenizers differ."),
    "view": translatable("Page a file as tokens, with the keys of less."),
    "encode": translatable("Show the tokens and ids of a text."),
    "decode": translatable("Turn ids back into text."),
    "vocab": translatable("List a tokenizer's tokens, or sum up their scripts."),
    "count": translatable("Count the tokens in each file, as wc counts words."),
    "chunk": translatable("Cut text into chunks of at most so many tokens."),
    "eval": translatable("Measure how well tokenizers suit a corpus."),
    "peek": translatable("Show the fields that are read, and the first documents."),
    "prepare": translatable("Write a corpus as ids, for nanoGPT, Megatron or llm.c."),
    "clean": translatable("Drop copies and junk from a corpus."),
}
TOKENIZER_HELP = translatable("A tokenizer's folder or file, a tiktoken name such as gpt-4o, or a Hub id (org/name).")
BASE_OR_LIKE = translatable(
    "--base keeps a published vocabulary and adds to it, so its model still works. "
    "--like keeps only its split and special tokens, for a new model."
)
COUNT_OR_EVAL = translatable("count says how many tokens a text has. eval says how well a tokenizer suits it.")
ADVICE = {"train": BASE_OR_LIKE, "extend": BASE_OR_LIKE, "count": COUNT_OR_EVAL, "eval": COUNT_OR_EVAL}

# Otherwise argparse asks gettext for a compiled catalogue on disk, in the system's language.
vars(argparse)["_"] = translated


def _wrapped(text: str, width: int, indent: int = 0) -> list[str]:
    from rich.cells import cell_len

    return wrap(text, width, cell_len, indent)


class Formatter(argparse.HelpFormatter):
    def add_usage(self, usage: str | None, actions: Iterable[argparse.Action], groups: Any, prefix: Any = None) -> None:
        """The usage names only what must be given, since all the flags are listed below it."""
        needed = [action for action in actions if action.required or not action.option_strings]
        super().add_usage(usage, needed, [], tr("usage:") + " " if prefix is None else prefix)

    def _split_lines(self, text: str, width: int) -> list[str]:
        return _wrapped(text, width)

    def _fill_text(self, text: str, width: int, indent: str) -> str:
        """Line ends are kept. In an indented row of a list, what follows the last gap stays in its column."""
        lines = []
        for line in text.splitlines():
            column = line.rfind("  ") + 2 if line.startswith("  ") else 0
            lines += _wrapped(line, width - len(indent), column)
        return "\n".join(indent + line for line in lines)

    def format_help(self) -> str:
        """argparse never breaks a flag's list of choices."""
        columns = shutil.get_terminal_size().columns
        lines = super().format_help().split("\n")
        return "\n".join(row for line in lines for row in _wrapped(line, columns, indent=4))


def without_locale(arguments: list[str]) -> tuple[str | None, list[str]]:
    """The language is needed before any parser is built, since that is when its help is written."""
    locale, others = None, list(arguments)
    place = 0
    while place < len(others) and others[place] != "--":
        if others[place].startswith("--locale="):
            locale = others.pop(place).partition("=")[2]
        elif others[place] == "--locale" and others[place + 1 : place + 2] and not others[place + 1].startswith("-"):
            locale = others[place + 1]
            del others[place : place + 2]
        else:
            place += 1
    return locale, others


class Parser(argparse.ArgumentParser):
    def __init__(self, formatter_class: type[Formatter] = Formatter, **options: Any) -> None:
        # An abbreviation that works today could be ambiguous in the next release.
        super().__init__(formatter_class=formatter_class, allow_abbrev=False, **options)
        self.color = False  # Python 3.14 colours the help, and its escapes would count as cells.
        about = tr("The language of messages. By default TOKUI_LOCALE, the app's last choice, or the system's.")
        self.add_argument("--locale", metavar="|".join(locales()), help=about)

    def error(self, message: str) -> NoReturn:
        advice = tr("See `{command} --help`.", command=self.prog)
        self.exit(2, f"{self.prog}: {visible(masked_message(message))}\n{advice}\n")


def command_parser(name: str) -> Parser:
    return Parser(
        prog=f"tokui {name}",
        description=tr(COMMANDS[name]),
        epilog=tr(ADVICE[name]) if name in ADVICE else None,
    )


def add_tokenizers_flag(parser: Parser) -> None:
    about = sentences(tr(TOKENIZER_HELP), tr("Repeat it for more."))
    parser.add_argument("-t", "--tokenizer", required=True, action="append", help=about)


def text_argument(value: str) -> str:
    """Arguments are UTF-8 even where the locale says ASCII."""
    try:
        value.encode()
    except UnicodeEncodeError:
        try:
            return os.fsencode(value).decode()
        except UnicodeError:
            raise argparse.ArgumentTypeError(tr("that is not UTF-8 text")) from None
    return value
