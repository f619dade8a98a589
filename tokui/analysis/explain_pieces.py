"""Say in words why a piece of Unigram stays or went."""

import math
from typing import TYPE_CHECKING

from tokui.core.i18n import sentences, tr, tr_n
from tokui.core.text import short_number, token_label
from tokui.training.unigram.phases import PruneReason
from tokui.training.unigram.snapshot import DroppedPiece, UnigramSnapshot

if TYPE_CHECKING:
    from tokui.training.unigram.pruning import PieceStats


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
