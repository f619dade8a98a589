"""tiktoken's ranks, seen as merges."""

from collections.abc import Mapping

from tokui.tokenizer.tokens import Pair


def parts_by_rank(data: bytes, ranks: Mapping[bytes, int]) -> Pair | None:
    """The two tokens that tiktoken joins last to make this one. None where its joins never get that far.

    Joins within a token come in the same order whatever surrounds it, so that is the only way it is ever made.
    """
    parts = [data[place : place + 1] for place in range(len(data))]
    while len(parts) > 2:
        joins = [
            (rank, place)
            for place in range(len(parts) - 1)
            if (rank := ranks.get(parts[place] + parts[place + 1])) is not None
        ]
        if not joins:
            return None
        _, place = min(joins)
        parts[place : place + 2] = [parts[place] + parts[place + 1]]
    return (ranks[parts[0]], ranks[parts[1]]) if len(parts) == 2 else None
