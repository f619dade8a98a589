"""Name pairs and scores, and draw how a token came about."""

from collections.abc import Callable, Iterator

from tokui.core.display import token_label
from tokui.tokenizer.tokens import Pair
from tokui.tokenizer.vocabulary import Vocabulary


def pair_label(vocabulary: Vocabulary, pair: Pair, limit: int = 200) -> str:
    return " + ".join(token_label(vocabulary.marked(token), limit=limit) for token in pair)


def score_text(score: float) -> str:
    """A likelihood or a probability, in six or seven cells."""
    if score >= 0.001:
        return f"{score:.4f}"
    digits, exponent = f"{score:.1e}".split("e")
    return f"{digits}e{int(exponent)}"


def merge_tree(parts_of: Callable[[int], Pair | None], token: int) -> Iterator[tuple[str, int]]:
    """The branch drawing and the token of each line of a tree."""
    pending = [("", "", token)]
    while pending:
        branch, indent, token = pending.pop()
        yield branch, token
        if parts := parts_of(token):
            pending += [(indent + "└ ", indent + "  ", parts[1]), (indent + "├ ", indent + "│ ", parts[0])]
