"""Patterns that people bring. The engine of `tokenizers` reads them, as it will in the export."""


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
