"""Say in words why a merge was made, and how a token came about."""

from collections.abc import Callable, Iterator

from tokui.core.display import counted, token_label
from tokui.tokenizer.vocabulary import Pair, Vocabulary
from tokui.training.snapshot import Snapshot


def pair_label(vocabulary: Vocabulary, pair: Pair, limit: int = 200) -> str:
    return " + ".join(token_label(vocabulary.data(token), limit=limit) for token in pair)


def explain_step(snapshot: Snapshot, limit: int = 200) -> str:
    """One line about the last merge. `limit` shortens the tokens in it."""
    vocabulary = snapshot.vocabulary
    if not snapshot.step:
        return f"The corpus starts as {counted(snapshot.tokens, 'token')}. Each step joins the commonest pair."
    merge = snapshot.history[snapshot.step - 1]
    winner = pair_label(vocabulary, merge[:2], limit)
    rival = merge.rival and pair_label(vocabulary, merge.rival, limit)
    outcome = f"{counted(merge.saved, 'token')} fewer."
    if merge.picked:
        return f"You picked {winner} with {merge.count:,}{f', over {rival}' if rival else ''}. {outcome}"
    if merge.rival is None:
        return f"{winner} won with {merge.count:,}, no tie. {outcome}"
    is_shorter = sum(map(vocabulary.length, merge[:2])) < sum(map(vocabulary.length, merge.rival))
    rule = "shorter wins" if is_shorter and snapshot.recipe.tie_break == "shortest" else "lower ids win"
    return f"{winner} won with {merge.count:,}, tied with {rival}{' etc.' * merge.more_rivals}: {rule}. {outcome}"


def merges_behind(snapshot: Snapshot, token: int) -> list[tuple[int, Pair]]:
    """The step and the pair of each merge that went into a token, in order."""
    found: dict[int, Pair] = {}
    pending, vocabulary = [token], snapshot.vocabulary
    while pending:
        if (token := pending.pop()) not in found and (parts := vocabulary.parts(token)):
            found[token] = parts
            pending += parts
    return [(token - vocabulary.base_size + 1, found[token]) for token in sorted(found)]


def merge_tree(parts_of: Callable[[int], Pair | None], token: int) -> Iterator[tuple[str, int]]:
    """The branch drawing and the token of each line of a tree."""
    pending = [("", "", token)]
    while pending:
        branch, indent, token = pending.pop()
        yield branch, token
        if parts := parts_of(token):
            pending += [(indent + "└ ", indent + "  ", parts[1]), (indent + "├ ", indent + "│ ", parts[0])]
