"""Parse and check the values of --split-regex, --ban-regex and --term."""

import os
import shlex
from typing import Any

from tokui.core.errors import TokuiError
from tokui.core.i18n import tr
from tokui.core.options import OptionType, TextList
from tokui.core.paths import locate
from tokui.core.regexes import Search
from tokui.tokenizer.pipeline import compile_problem

LONGEST_TERM = 100


def is_text(text: str) -> bool:
    return bool(text) and not any("\ud800" <= character <= "\udfff" for character in text)


class SplitPattern(OptionType):
    def checked(self, value: Any, flag: str) -> str:
        pattern: str = super().checked(value, flag)
        if not is_text(pattern):
            raise TokuiError(tr("{flag} {text!r} is not a pattern.", flag=flag, text=pattern))
        if problem := compile_problem(pattern):
            raise TokuiError(tr("{flag} does not compile: {problem}.", flag=flag, problem=problem))
        return pattern


class TokenPatterns(TextList):
    def parse(self, text: str) -> tuple[str, ...]:
        """A backslash is the pattern's own."""
        words = shlex.shlex(text, posix=True)
        words.whitespace_split, words.commenters, words.escape = True, "", ""
        try:
            return tuple(words)
        except ValueError:
            raise TokuiError(tr("A quotation mark is left open.")) from None

    def checked(self, value: Any, flag: str) -> tuple[str, ...]:
        patterns = super().checked([value] if isinstance(value, str) else value, flag)
        for pattern in patterns:
            if not pattern:
                raise TokuiError(tr("{flag} is empty, and would ban every token.", flag=flag))
            Search(pattern, flag)
        return tuple(dict.fromkeys(patterns))


class TermTexts(TextList):
    def parse(self, text: str) -> tuple[str, ...]:
        """The text is typed terms, or the name of a file of them."""
        if text and os.path.isfile(locate(text)):
            from tokui.corpus.readers.decoding import read_term_list

            return read_term_list(text)
        return super().parse(text)

    def checked(self, value: Any, flag: str) -> tuple[str, ...]:
        terms = super().checked(value, flag)
        for term in terms:
            if not is_text(term):
                raise TokuiError(tr("{flag} {text!r} is not text.", flag=flag, text=term))
            if len(term) > LONGEST_TERM:
                message = tr(
                    "The term {text!r}... has over {limit} characters. A term is a word or a short phrase.",
                    text=term[:20],
                    limit=LONGEST_TERM,
                )
                raise TokuiError(message)
        return tuple(dict.fromkeys(terms))
