"""Search short texts with a pattern from anyone, within a limit of time."""

import re
import time
from functools import lru_cache
from typing import Any

from tokui.core.errors import TokuiError
from tokui.core.i18n import tr
from tokui.core.text import token_text

SECONDS = 2.0
SECONDS_PER_TEXT = 0.0002  # An honest pattern takes a hundredth of that.
MOST_PARTS = 100_000
_PART = re.compile(r"\\[pPN]\{[^}]*\}|\\.|\[\^?\]?(?:\\.|[^\]\\])*\]|\{(?P<least>\d+)(?:,\d*)?\}|.", re.DOTALL)


def _unrolled_size(pattern: str) -> int:
    """`regex` compiles `x{1000}` as a thousand copies, so nested counts would take all memory."""
    groups, last = [0], 0
    for part in _PART.finditer(pattern):
        if part["least"]:
            more = last * max(int(part["least"]) - 1, 0)
            groups[-1] += more
            last += more
        elif part[0] == "(":
            groups.append(0)
        else:
            last = groups.pop() if part[0] == ")" and len(groups) > 1 else 1
            groups[-1] += last
    return sum(groups)


@lru_cache(maxsize=256)
def compiled(pattern: str) -> Any:
    import regex  # Python's own has no scripts, and no time limit.

    return regex.compile(pattern)


class Search:
    """A search tells whether a text holds a match.

    `name` says where the pattern came from, and `shown` how it was written there. Each text adds to an allowance of
    time, so a pattern that is slow on many texts runs out too.
    """

    def __init__(self, pattern: str, name: str, shown: str | None = None) -> None:
        import regex

        self._names = {"flag": name, "pattern": shown or pattern}
        self._allowance = SECONDS
        try:
            if _unrolled_size(pattern) > MOST_PARTS + len(pattern):
                raise TokuiError(tr("{flag} '{pattern}' has repeat counts that are too large.", **self._names))
            self._pattern = compiled(pattern)
        except (regex.error, ValueError, KeyError, OverflowError, RecursionError) as error:
            message = tr("{flag} '{pattern}' is no regular expression: {error}.", **self._names, error=error)
            raise TokuiError(message) from None

    def __call__(self, text: str) -> bool:
        began = time.thread_time()  # It stands still while the process is suspended, or waits for a core.
        try:
            found = self._pattern.search(text, timeout=SECONDS, concurrent=False)
        except TimeoutError:
            raise self._too_slow() from None
        self._allowance = min(SECONDS, self._allowance + SECONDS_PER_TEXT - (time.thread_time() - began))
        if self._allowance < 0:
            raise self._too_slow()
        return found is not None

    def _too_slow(self) -> TokuiError:
        self._allowance = SECONDS
        return TokuiError(tr("{flag} '{pattern}' takes too long. Look for a repeat within a repeat.", **self._names))


class TokenSearch(Search):
    """A pattern sees part of a character as one character, U+FFFD, unless it asks for a byte by writing `0x`."""

    def matches(self, data: bytes) -> bool:
        return self(token_text(data) if "0x" in self._pattern.pattern else data.decode(errors="replace"))
