"""Split and quote words as the user's shell does, on Windows too."""

import re
import shlex
import sys
from collections.abc import Iterable

WINDOWS = sys.platform == "win32"
_BARE = re.compile(r"(?:--)?[\w./\\:+][\w./\\:+=-]*|-\w?")
_ACTIVE_IN_DOUBLE_QUOTES = '"“”„$`%!'  # cmd.exe acts on the last two, and PowerShell on the others.
_SINGLE_QUOTE = re.compile("['‘’‚‛]")  # PowerShell takes them all for the same.


def split_paths(typed: str) -> list[str]:
    """On Windows a backslash or an apostrophe is part of a path. An open quotation raises ValueError."""
    reader = shlex.shlex(typed, posix=True)
    reader.whitespace_split, reader.commenters = True, ""
    if WINDOWS:
        reader.escape, reader.quotes = "", '"'
    return list(reader)


def is_hard_to_quote(character: str) -> bool:
    """Tell whether no way of writing a character suits both cmd.exe and PowerShell."""
    return WINDOWS and character in _ACTIVE_IN_DOUBLE_QUOTES + "\\"


def _windows_word(word: str) -> str:
    """Double quotes suit both shells. Where they would change the word, it is written for PowerShell."""
    if _BARE.fullmatch(word):
        return word
    if set(word).isdisjoint(_ACTIVE_IN_DOUBLE_QUOTES) and not word.endswith("\\"):
        return f'"{word}"'
    return "'" + _SINGLE_QUOTE.sub(r"\g<0>\g<0>", word) + "'"


def command_line(words: Iterable[str]) -> str:
    return " ".join(map(_windows_word, words)) if WINDOWS else shlex.join(words)
