"""Replay BPE within one token, to learn which merge makes it."""

from collections.abc import Callable
from typing import AnyStr

NEVER = 1 << 62


def last_join(parts: list[AnyStr], rank_of: Callable[[AnyStr, AnyStr], int]) -> tuple[AnyStr, AnyStr] | None:
    """The two parts that are left at the end. None where the joins never get that far.

    Joins within a token come in the same order whatever surrounds it, so that is the only way it is ever made.
    """
    ranks = list(map(rank_of, parts, parts[1:]))
    while len(parts) > 2:
        if (best := min(ranks)) == NEVER:
            return None
        place = ranks.index(best)
        parts[place] += parts.pop(place + 1)
        del ranks[place]
        if place > 0:
            ranks[place - 1] = rank_of(parts[place - 1], parts[place])
        if place < len(ranks):
            ranks[place] = rank_of(parts[place], parts[place + 1])
    return (parts[0], parts[1]) if len(parts) == 2 and ranks[0] != NEVER else None
