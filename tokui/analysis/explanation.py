"""Say in words why a merge was made."""

from collections.abc import Callable, Iterator

from tokui.core.display import token_label
from tokui.core.messages import tr, tr_n, translatable
from tokui.tokenizer.tokens import Pair
from tokui.tokenizer.vocabulary import Vocabulary
from tokui.training.bpe.history import Merge, TermMerge
from tokui.training.bpe.snapshot import BpeSnapshot

# By whether the shorter result decided, and whether there were more rivals.
_TIES = {
    (False, False): translatable("{winner} won with {count:,}, tied with {rival}: lower ids win."),
    (False, True): translatable("{winner} won with {count:,}, tied with {rival} etc.: lower ids win."),
    (True, False): translatable("{winner} won with {count:,}, tied with {rival}: shorter wins."),
    (True, True): translatable("{winner} won with {count:,}, tied with {rival} etc.: shorter wins."),
}


def pair_label(vocabulary: Vocabulary, pair: Pair, limit: int = 200) -> str:
    return " + ".join(token_label(vocabulary.data(token), limit=limit) for token in pair)


def _why(snapshot: BpeSnapshot, merge: Merge, limit: int) -> str:
    vocabulary = snapshot.vocabulary
    winner, count = pair_label(vocabulary, merge[:2], limit), merge.count
    if isinstance(merge, TermMerge):
        return tr("{winner} is joined for a term, with {count:,}.", winner=winner, count=count)
    if merge.rival is None:
        if merge.picked:
            return tr("You picked {winner} with {count:,}.", winner=winner, count=count)
        return tr("{winner} won with {count:,}, no tie.", winner=winner, count=count)
    rival = pair_label(vocabulary, merge.rival, limit)
    if merge.picked:
        return tr("You picked {winner} with {count:,}, over {rival}.", winner=winner, count=count, rival=rival)
    is_shorter = sum(map(vocabulary.length, merge[:2])) < sum(map(vocabulary.length, merge.rival))
    message = _TIES[is_shorter and snapshot.recipe.tie_break == "shortest", merge.more_rivals]
    return tr(message, winner=winner, count=count, rival=rival)


def explain_step(snapshot: BpeSnapshot, limit: int = 200) -> str:
    """One line about the last merge. `limit` shortens the tokens in it."""
    if not snapshot.step and snapshot.tokenizer.base:
        return tr_n(
            "The base makes {count:,} token of the corpus. Each step joins the commonest pair.",
            "The base makes {count:,} tokens of the corpus. Each step joins the commonest pair.",
            snapshot.tokens,
        )
    if not snapshot.step:
        return tr_n(
            "The corpus starts as {count:,} token. Each step joins the commonest pair.",
            "The corpus starts as {count:,} tokens. Each step joins the commonest pair.",
            snapshot.tokens,
        )
    merge = snapshot.history[snapshot.step - 1]
    outcome = tr_n("{count:,} token fewer.", "{count:,} tokens fewer.", merge.saved)
    return f"{_why(snapshot, merge, limit)} {outcome}"


def merge_tree(parts_of: Callable[[int], Pair | None], token: int) -> Iterator[tuple[str, int]]:
    """The branch drawing and the token of each line of a tree."""
    pending = [("", "", token)]
    while pending:
        branch, indent, token = pending.pop()
        yield branch, token
        if parts := parts_of(token):
            pending += [(indent + "└ ", indent + "  ", parts[1]), (indent + "├ ", indent + "│ ", parts[0])]
