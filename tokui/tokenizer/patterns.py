"""Patterns that people bring. The engine of `tokenizers` reads them, as it will in the export."""

import re

_REPEATED_GROUP = re.compile(r"\)[*+{]")


def may_backtrack(text: str) -> bool:
    """Whether a pattern, or JSON with patterns in it, repeats a group. Then a few words may take it a second."""
    return _REPEATED_GROUP.search(text) is not None


def compile_problem(pattern: str) -> str | None:
    """In the engine's words."""
    from tokenizers import Regex

    try:
        Regex(pattern)
    except Exception as error:  # The library raises nothing narrower.
        return str(error)
    return None


def covering(pattern: str) -> str:
    """One whose matches are all the pieces, for tiktoken. That drops other text, and cannot take an empty match."""
    return rf"(?>{pattern})(?!\G)|[\s\S](?:(?!{pattern})[\s\S])*"
