"""Say in words how a token of the typed text came about."""

from functools import reduce

from tokui.analysis.explanation import pair_label
from tokui.core.messages import tr
from tokui.tokenizer.tokens import Pair
from tokui.training.snapshot import Snapshot


def _merges_behind(snapshot: Snapshot, token: int) -> list[tuple[int, Pair]]:
    """The step and the pair of each of the run's merges that went into a token, in order."""
    found: dict[int, Pair] = {}
    pending = [token]
    while pending:
        token = pending.pop()
        if (step := snapshot.step_of(token)) and step not in found and (parts := snapshot.vocabulary.parts(token)):
            found[step] = parts
            pending += parts
    return sorted(found.items())


def explain_token(snapshot: Snapshot, token: int) -> str:
    """How a token of ordinary text came about."""
    vocabulary = snapshot.vocabulary
    if merges := _merges_behind(snapshot, token)[:60]:
        steps = (tr("step {step}: {pair}", step=step, pair=pair_label(vocabulary, pair, 12)) for step, pair in merges)
        return reduce(lambda earlier, later: tr("{earlier},  {later}", earlier=earlier, later=later), steps)
    if vocabulary.kind(token) == "byte":
        return tr("A byte of a character that is not in the alphabet.")
    if vocabulary.kind(token) == "added":
        return tr("An added token: it is never split.")
    if snapshot.recipe.algorithm == "unigram":
        return ""
    if snapshot.recipe.algorithm == "wordpiece":
        return tr("A base symbol: the run began with it.")
    if snapshot.tokenizer.is_new(token):
        return tr("A new character: the base spells it in bytes.")
    if snapshot.tokenizer.base:
        parts = vocabulary.parts(token)
        return (
            tr("A token of the base, from {pair}.", pair=pair_label(vocabulary, parts))
            if parts
            else tr("A token of the base.")
        )
    return tr("A base symbol: no merge so far takes it in here.")
