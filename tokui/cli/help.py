"""argparse's help and errors in the reader's language. It would wrap by characters, and a Chinese one is two cells."""

import argparse
import shutil
from collections.abc import Iterable
from typing import Any

from tokui.core.messages import tr, translatable, translated
from tokui.core.wrapping import wrap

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
"""Those that tokui's flags can cause, in argparse's exact words."""

# Otherwise it asks gettext for a compiled catalogue on disk, in the system's language.
vars(argparse)["_"] = translated


def _wrapped(text: str, width: int, indent: int = 0) -> list[str]:
    from rich.cells import cell_len

    return wrap(text, width, cell_len, indent)


class Formatter(argparse.HelpFormatter):
    def add_usage(self, usage: str | None, actions: Iterable[argparse.Action], groups: Any, prefix: Any = None) -> None:
        """Only what must be given, since all the flags are listed below."""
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
