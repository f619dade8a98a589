"""Say in words how a token came about, and why a piece of Unigram stays or went."""

import math
from collections.abc import Callable, Iterator
from functools import reduce
from typing import TYPE_CHECKING

from tokui.core.i18n import sentences, tr, tr_n
from tokui.core.suspects import character_name, code_points
from tokui.core.text import is_partial, short_number, token_label
from tokui.tokenizer.labels import Label
from tokui.tokenizer.vocab import Pair, Token
from tokui.training.merges import pair_label
from tokui.training.trainer import Snapshot
from tokui.training.unigram.phases import PruneReason
from tokui.training.unigram.snapshot import DroppedPiece, UnigramSnapshot

if TYPE_CHECKING:
    from tokui.training.unigram.pruning import PieceStats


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


def odds(probability: float) -> str:
    """Write a probability as 1/N, in eight cells at most."""
    among = 1 / probability
    if among < 9.95:
        return f"1/{among:.1f}"
    return f"1/{among:,.0f}" if among < 99_999.5 else f"1/{short_number(among)}"


def loss_in_bits(run: UnigramSnapshot, loss: float) -> str:
    """Write a piece's loss over the whole corpus. The trainer's figure is for one word, and too small to read."""
    sign, bits = "-" if loss < 0 else "", abs(loss) * run.word_count / math.log(2)
    return sign + (f"{bits:.1f}" if bits < 999.95 else short_number(bits))


def fallback_label(run: UnigramSnapshot, standing: "PieceStats") -> str:
    return "+".join(token_label(run.vocabulary.data(token)) for token in standing.fallback)


def explain_standing(run: UnigramSnapshot, standing: "PieceStats") -> str:
    if standing.loss == math.inf:
        return tr("A single symbol has no other split, so it always stays.")
    if not standing.uses:
        return tr("No word's best split uses it, so nothing is lost without it.")
    uses = tr_n("Used {count:,} time.", "Used {count:,} times.", standing.uses)
    fallback, bits = fallback_label(run, standing), loss_in_bits(run, abs(standing.loss))
    if standing.loss < 0:
        effect = tr("Splitting it as {fallback} would save the corpus {bits} bits.", fallback=fallback, bits=bits)
    else:
        effect = tr("Splitting it as {fallback} would cost the corpus {bits} bits.", fallback=fallback, bits=bits)
    return sentences(uses, effect)


def reason_label(reason: PruneReason) -> str:
    return {
        PruneReason.BANNED: tr("banned"),
        PruneReason.RARE: tr("too rare"),
        PruneReason.UNUSED: tr("unused"),
        PruneReason.CHEAP: tr("low loss"),
        PruneReason.UNLIKELY: tr("unlikely"),
    }[reason]


def explain_fate(run: UnigramSnapshot, fate: DroppedPiece) -> str:
    step = fate.step
    if fate.reason == PruneReason.BANNED:
        return tr("Left out of the seed: a ban or the recipe rules it out.")
    if fate.reason == PruneReason.UNUSED:
        return tr("Pruned at step {step}: no word's best split used it.", step=step)
    if fate.reason == PruneReason.RARE:
        return tr(
            "Dropped at step {step}: EM expected it {count:.2f} times, and a piece needs {least}.",
            step=step,
            count=math.floor(100 * fate.figure) / 100,  # Rounding could make it seem enough.
            least=fate.line,
        )
    if not math.isfinite(fate.line):
        return tr("Cut at step {step}: the symbols and the pins left no room.", step=step)
    if fate.reason == PruneReason.CHEAP:
        loss, line = loss_in_bits(run, fate.figure), loss_in_bits(run, fate.line)
        return tr(
            "Pruned at step {step}: its loss was {loss} bits, and the cut fell at {line}.",
            step=step,
            loss=loss,
            line=line,
        )
    chance, line = odds(math.exp(fate.figure)), odds(math.exp(fate.line))
    return tr("Cut at the finish: its probability was {chance}, and the cut fell at {line}.", chance=chance, line=line)
