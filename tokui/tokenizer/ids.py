"""Read ids as people paste them: `1 2`, `1,2`, `[1, 2]`, `tensor([[1, 2]])`."""

import re

from tokui.core.errors import TokuiError
from tokui.core.messages import tr

_BETWEEN = re.compile(r"(?:\b(?:tensor|array)\(|[\s,，;\[\]()])+")


def parse_ids(text: str) -> list[int]:
    words = [word for word in _BETWEEN.split(text) if word]
    for word in words:
        if not (word.isascii() and word.isdigit() and len(word) < 19):
            raise TokuiError(
                tr("{text!r} is not a token id. Ids are whole numbers, as in 12 34 or [12, 34].", text=word[:40])
            )
    return list(map(int, words))
