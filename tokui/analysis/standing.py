"""How a piece of Unigram stands, or why it went, in words."""

import math
from typing import TYPE_CHECKING

from tokui.core.display import short_number, token_label
from tokui.core.messages import sentences, tr, tr_n
from tokui.tokenizer.spelling import spelling_of
from tokui.training.unigram.phases import Reason
from tokui.training.unigram.snapshot import Fate, UnigramSnapshot

if TYPE_CHECKING:
    from tokui.training.unigram.standings import Standing


def id_of_piece(run: UnigramSnapshot, data: bytes) -> int | None:
    """`Vocabulary.find` would first list all pieces, of which there may be a million."""
    listed = run.vocabulary.listed
    return listed.ids.get(spelling_of(data, listed.spelling))


def odds(probability: float) -> str:
    """Eight cells at most."""
    among = 1 / probability
    if among < 9.95:
        return f"1/{among:.1f}"
    return f"1/{among:,.0f}" if among < 99_999.5 else f"1/{short_number(among)}"


def loss_in_bits(run: UnigramSnapshot, loss: float) -> str:
    """Over the whole corpus. The trainer's loss is for one word, and too small to read."""
    sign, bits = "-" if loss < 0 else "", abs(loss) * run.word_count / math.log(2)
    return sign + (f"{bits:.1f}" if bits < 999.95 else short_number(bits))


def fallback_label(run: UnigramSnapshot, standing: "Standing") -> str:
    return "+".join(token_label(run.vocabulary.data(token)) for token in standing.fallback)


def explain_standing(run: UnigramSnapshot, standing: "Standing") -> str:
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


def reason_label(reason: Reason) -> str:
    return {
        Reason.BANNED: tr("banned"),
        Reason.RARE: tr("too rare"),
        Reason.UNUSED: tr("unused"),
        Reason.CHEAP: tr("low loss"),
        Reason.UNLIKELY: tr("unlikely"),
    }[reason]


def explain_fate(run: UnigramSnapshot, fate: Fate) -> str:
    step = fate.step
    if fate.reason == Reason.BANNED:
        return tr("Left out of the seed: a ban or the recipe rules it out.")
    if fate.reason == Reason.UNUSED:
        return tr("Pruned at step {step}: no word's best split used it.", step=step)
    if fate.reason == Reason.RARE:
        return tr(
            "Dropped at step {step}: EM expected it {count:.2f} times, and a piece needs {least}.",
            step=step,
            count=math.floor(100 * fate.figure) / 100,  # Rounding could make it seem enough.
            least=fate.line,
        )
    if not math.isfinite(fate.line):
        return tr("Cut at step {step}: the symbols and the pins left no room.", step=step)
    if fate.reason == Reason.CHEAP:
        loss, line = loss_in_bits(run, fate.figure), loss_in_bits(run, fate.line)
        return tr(
            "Pruned at step {step}: its loss was {loss} bits, and the cut fell at {line}.",
            step=step,
            loss=loss,
            line=line,
        )
    chance, line = odds(math.exp(fate.figure)), odds(math.exp(fate.line))
    return tr("Cut at the finish: its probability was {chance}, and the cut fell at {line}.", chance=chance, line=line)
