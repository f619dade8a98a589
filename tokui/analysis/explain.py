"""Say in words how a token came about."""

from collections.abc import Callable, Iterator
from functools import reduce

from tokui.core.i18n import tr
from tokui.core.suspects import character_name, code_points
from tokui.core.text import is_partial, token_label
from tokui.tokenizer.labels import Label
from tokui.tokenizer.vocab import Pair, Token
from tokui.training.merges import pair_label
from tokui.training.trainer import Snapshot


def merge_tree(parts_of: Callable[[int], Pair | None], token: int) -> Iterator[tuple[str, int]]:
    """Yield the drawn branch and the token of each line of a token's merge tree."""
    pending = [("", "", token)]
    while pending:
        branch, indent, token = pending.pop()
        yield branch, token
        if parts := parts_of(token):
            pending += [(indent + "└ ", indent + "  ", parts[1]), (indent + "├ ", indent + "│ ", parts[0])]


def _merges_behind(snapshot: Snapshot, token: int) -> list[tuple[int, Pair]]:
    """List the step and the pair of each of the run's merges that went into a token, in order."""
    found: dict[int, Pair] = {}
    pending = [token]
    while pending:
        token = pending.pop()
        if (step := snapshot.step_of(token)) and step not in found and (parts := snapshot.vocabulary.parts(token)):
            found[step] = parts
            pending += parts
    return sorted(found.items())


def token_facts(token: Token, label: Label) -> str:
    """Give a token's id, bytes and code points."""
    spelled = code_points(label.characters[:40])
    if is_partial(label.characters.encode("utf-8", "surrogateescape")):
        spelled = tr("part of a character")
    elif label.is_cut:
        spelled = tr("part of {text} ({code_points})", text=token_label(label.characters.encode()), code_points=spelled)
    data = token.data[:80].hex(" ").upper()
    return tr("id {id}   bytes {bytes}   {code_points}", id=token.id, bytes=data, code_points=spelled)


def character_names(label: Label) -> list[str]:
    """Name the token's characters beyond ASCII, where Unicode has a name that says something."""
    named = (character for character in dict.fromkeys(label.characters[:40]) if not character.isascii())
    return [name for character in named if (name := character_name(character)) != code_points(character)]


def explain_token(snapshot: Snapshot, token: int) -> str:
    """Say how a token of ordinary text came about."""
    vocabulary = snapshot.vocabulary
    if merges := _merges_behind(snapshot, token)[:60]:
        steps = (tr("step {step}: {pair}", step=step, pair=pair_label(vocabulary, pair, 12)) for step, pair in merges)
        return reduce(lambda earlier, later: tr("{earlier},  {later}", earlier=earlier, later=later), steps)
    if vocabulary.kind(token) == "byte":
        return tr("A byte of a character that is not in the alphabet.")
    if vocabulary.kind(token) == "added":
        return tr("An added token: it is never split.")
    if not snapshot.recipe.traits.merges:
        return ""
    if not snapshot.recipe.traits.keeps_merges:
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
