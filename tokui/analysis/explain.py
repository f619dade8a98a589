"""Say in words what a step did, and how a token came about."""

from tokui.core.i18n import tr
from functools import reduce
from tokui.tokenizer.spelling import spelling_of
from tokui.tokenizer.vocab import Pair
from tokui.core.text import short_number
from tokui.core.i18n import sentences
from tokui.core.text import token_label
from tokui.training.merges import Merge
from tokui.tokenizer.pipeline import WORD_END
from collections.abc import Iterator
from tokui.training.bpe.snapshot import BpeSnapshot
from tokui.training.merges import TermMerge
from typing import TYPE_CHECKING
from tokui.training.unigram.snapshot import UnigramSnapshot
from tokui.training.unigram.phases import DropReason
from collections.abc import Callable
from tokui.tokenizer.vocab import Vocabulary
from tokui.training.unigram.snapshot import DroppedPiece
from tokui.core.i18n import tr_n
from tokui.training.trainer import Snapshot
import math

if TYPE_CHECKING:
    from tokui.training.unigram.pruning import PieceStats


LABEL_LIMITS = (40, 8, 3, 2)


def pair_label(vocabulary: Vocabulary, pair: Pair, limit: int = 200) -> str:
    return " + ".join(token_label(vocabulary.marked(token), limit=limit) for token in pair)


def score_text(score: float) -> str:
    """Write a likelihood or a probability in six or seven cells."""
    if score >= 0.001:
        return f"{score:.4f}"
    digits, exponent = f"{score:.1e}".split("e")
    return f"{digits}e{int(exponent)}"


def merge_tree(parts_of: Callable[[int], Pair | None], token: int) -> Iterator[tuple[str, int]]:
    """Yield the drawn branch and the token of each line of a token's merge tree."""
    pending = [("", "", token)]
    while pending:
        branch, indent, token = pending.pop()
        yield branch, token
        if parts := parts_of(token):
            pending += [(indent + "└ ", indent + "  ", parts[1]), (indent + "├ ", indent + "│ ", parts[0])]


def _start(run: BpeSnapshot) -> str:
    if run.tokenizer.base:
        return tr_n(
            "The base makes {count:,} token of the corpus. Each step joins the commonest pair.",
            "The base makes {count:,} tokens of the corpus. Each step joins the commonest pair.",
            run.tokens,
        )
    if run.recipe.score == "likelihood":
        return tr("Each step joins the pair with the best score: count(ab) / (count(a) x count(b)).")
    return tr_n(
        "The corpus starts as {count:,} token. Each step joins the commonest pair.",
        "The corpus starts as {count:,} tokens. Each step joins the commonest pair.",
        run.tokens,
    )


def _score(run: BpeSnapshot, merge: Merge) -> str:
    """Write the pair's score as it was before the merge."""
    if run.recipe.score == "count":
        return tr("{occurrences:,}", occurrences=merge.count)  # Chinese needs a word after the number.
    taken = merge.saved * (2 if merge.left == merge.right else 1)
    left, right = (run.token_counts[token] + taken for token in merge[:2])
    return f"{merge.count:,}/({left:,}x{right:,}) = {score_text(merge.count / (left * right))}"


def _length_decides(run: BpeSnapshot) -> bool:
    return run.recipe.algorithm == "bpe" and run.recipe.tie_break == "shortest"


def _tie_rule(run: BpeSnapshot, merge: Merge) -> str:
    """Say in a clause what broke the tie. The recorded rival came second, so no other is shorter than it."""
    assert merge.rival is not None
    if not _length_decides(run):
        return tr("lower ids win")
    ours, theirs = (sum(map(run.vocabulary.length, pair)) for pair in (merge[:2], merge.rival))
    if ours < theirs:
        return tr("shorter wins, {ours} symbols to {theirs}", ours=ours, theirs=theirs)
    if merge.more_rivals:
        return tr("shorter wins, then lower ids")
    return tr("both {length} symbols, so lower ids win", length=ours)


def _what_counts(run: BpeSnapshot, merge: Merge) -> str:
    """Say what a symbol is, for a tie in which the lengths are not those that a reader would count."""
    if merge.rival is None or merge.picked or not _length_decides(run):
        return ""
    spelled = b"".join(map(run.vocabulary.data, (*merge[:2], *merge.rival)))
    if run.tokenizer.base:
        return tr("A symbol is a token of the base.")
    if run.tokenizer.pipeline.ends_words and WORD_END.encode() in spelled:
        return tr("</w> is one symbol.")
    return tr("A symbol is a byte.") if run.tokenizer.pipeline.is_byte_level and not spelled.isascii() else ""


def _why(run: BpeSnapshot, merge: Merge, limit: int) -> str:
    winner, score = pair_label(run.vocabulary, merge[:2], limit), _score(run, merge)
    if isinstance(merge, TermMerge):
        return tr("{winner} is joined for a term, with {score}.", winner=winner, score=score)
    if merge.rival is None:
        if merge.picked:
            return tr("You picked {winner} with {score}.", winner=winner, score=score)
        return tr("{winner} won with {score}, no tie.", winner=winner, score=score)
    names = {"winner": winner, "score": score, "rival": pair_label(run.vocabulary, merge.rival, limit)}
    if merge.picked:
        return tr("You picked {winner} with {score}, over {rival}.", **names)
    if merge.more_rivals:
        return tr("{winner} won with {score}, tied with {rival} etc.: {rule}.", rule=_tie_rule(run, merge), **names)
    return tr("{winner} won with {score}, tied with {rival}: {rule}.", rule=_tie_rule(run, merge), **names)


def _merge_wordings(run: BpeSnapshot) -> Iterator[list[str]]:
    if not run.step:
        yield [_start(run)]
        return
    merge = run.history[run.step - 1]
    aside, outcome = _what_counts(run, merge), tr_n("{count:,} token fewer.", "{count:,} tokens fewer.", merge.saved)
    for limit in LABEL_LIMITS:
        why = _why(run, merge, limit)
        yield from ([why, aside, outcome], [why, aside], [why])
        # It is better to drop the rival than to shorten the winner.
        if merge.rival and not merge.picked and limit != LABEL_LIMITS[0]:
            winner, score = pair_label(run.vocabulary, merge[:2], limit), _score(run, merge)
            rule = _tie_rule(run, merge)
            yield [tr("{winner} won a tie at {score}: {rule}.", winner=winner, score=score, rule=rule)]


def _phase_sentences(run: UnigramSnapshot) -> list[str]:
    """The sentence that matters most comes first."""
    size, bits = run.phase.size, run.bits_per_character(run.step)
    cost = tr("The corpus costs {bits:.2f} bits a character.", bits=bits)
    if run.phase.kind == "seed":
        return [tr("Seed: {size:,} tokens, from each symbol and what repeats within words.", size=size), cost]
    gone = run.size_at(run.step - 1) - size
    stay = tr("{size:,} tokens stay.", size=size)
    if run.phase.kind == "em":
        before = run.bits_per_character(run.step - 1)
        refit = tr("EM refits the odds: {before:.2f} to {bits:.2f} bits a character.", before=before, bits=bits)
        return [refit, tr_n("{count:,} rare piece goes.", "{count:,} rare pieces go.", gone) if gone else "", stay]
    if run.phase.kind == "prune":
        return [
            tr_n(
                "Prune: the {count:,} piece that the corpus misses least goes.",
                "Prune: the {count:,} pieces that the corpus misses least go.",
                gone,
            ),
            stay,
            cost,
        ]
    if not gone:
        return [tr("Finish: all {size:,} tokens fit the vocabulary.", size=size), cost]
    finish = tr_n(
        "Finish: the {count:,} least likely piece goes.", "Finish: the {count:,} least likely pieces go.", gone
    )
    return [finish, stay, cost]


def step_wordings(run: Snapshot) -> Iterator[str]:
    """Describe the last step in one line, in ways that say less and less. Show the first that fits."""
    if isinstance(run, UnigramSnapshot):
        parts = _phase_sentences(run)
        wordings = (parts[:count] for count in range(len(parts), 0, -1))
        return (sentences(*filter(None, wording)) for wording in wordings)
    return (sentences(*filter(None, wording)) for wording in _merge_wordings(run))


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


def id_of_piece(run: UnigramSnapshot, data: bytes) -> int | None:
    """`Vocabulary.find` would first list all pieces, of which there may be a million."""
    listed = run.vocabulary.listed
    return listed.ids.get(spelling_of(data, listed.spelling))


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


def reason_label(reason: DropReason) -> str:
    return {
        DropReason.BANNED: tr("banned"),
        DropReason.RARE: tr("too rare"),
        DropReason.UNUSED: tr("unused"),
        DropReason.CHEAP: tr("low loss"),
        DropReason.UNLIKELY: tr("unlikely"),
    }[reason]


def explain_fate(run: UnigramSnapshot, fate: DroppedPiece) -> str:
    step = fate.step
    if fate.reason == DropReason.BANNED:
        return tr("Left out of the seed: a ban or the recipe rules it out.")
    if fate.reason == DropReason.UNUSED:
        return tr("Pruned at step {step}: no word's best split used it.", step=step)
    if fate.reason == DropReason.RARE:
        return tr(
            "Dropped at step {step}: EM expected it {count:.2f} times, and a piece needs {least}.",
            step=step,
            count=math.floor(100 * fate.figure) / 100,  # Rounding could make it seem enough.
            least=fate.line,
        )
    if not math.isfinite(fate.line):
        return tr("Cut at step {step}: the symbols and the pins left no room.", step=step)
    if fate.reason == DropReason.CHEAP:
        loss, line = loss_in_bits(run, fate.figure), loss_in_bits(run, fate.line)
        return tr(
            "Pruned at step {step}: its loss was {loss} bits, and the cut fell at {line}.",
            step=step,
            loss=loss,
            line=line,
        )
    chance, line = odds(math.exp(fate.figure)), odds(math.exp(fate.line))
    return tr("Cut at the finish: its probability was {chance}, and the cut fell at {line}.", chance=chance, line=line)
