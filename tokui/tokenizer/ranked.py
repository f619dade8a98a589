"""tiktoken's ranks, seen as merges."""

from collections.abc import Mapping

from tokui.tokenizer.tokens import Pair

_NEVER = 1 << 62


def parts_by_rank(data: bytes, ranks: Mapping[bytes, int]) -> Pair | None:
    """The two tokens that tiktoken joins last to make this one. None where its joins never get that far.

    Joins within a token come in the same order whatever surrounds it, so that is the only way it is ever made.
    """
    parts = [data[place : place + 1] for place in range(len(data))]
    joins = [ranks.get(data[place : place + 2], _NEVER) for place in range(len(data) - 1)]
    while len(parts) > 2:
        if (best := min(joins)) == _NEVER:
            return None
        place = joins.index(best)
        parts[place] += parts.pop(place + 1)
        del joins[place]
        if place > 0:
            joins[place - 1] = ranks.get(parts[place - 1] + parts[place], _NEVER)
        if place < len(joins):
            joins[place] = ranks.get(parts[place] + parts[place + 1], _NEVER)
    return (ranks[parts[0]], ranks[parts[1]]) if len(parts) == 2 else None
