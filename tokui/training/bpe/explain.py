"""Say in words which pair a step merged, and why that one won."""

from collections.abc import Iterator

from tokui.core.i18n import tr, tr_n
from tokui.tokenizer.pipeline import WORD_END
from tokui.training.languages import language_names
from tokui.training.merges import Merge, TermMerge, pair_label, score_text
from tokui.training.trainer import Snapshot

LABEL_LIMITS = (40, 8, 3, 2)


def _start(run: Snapshot) -> str:
    if run.plain_merges == 0:
        return tr("Each step joins the commonest pair of the language that is worst off.")
    if run.plain_merges:
        return tr("The commonest pairs go first. After step {step:,} the languages take turns.", step=run.plain_merges)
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


def _score(run: Snapshot, merge: Merge) -> str:
    """Give the pair's score as it was before the merge."""
    if run.recipe.score == "count":
        return tr("{occurrences:,}", occurrences=merge.count)  # Chinese needs a word after the number.
    taken = merge.saved * (2 if merge.left == merge.right else 1)
    left, right = (run.token_counts[token] + taken for token in merge[:2])
    return f"{merge.count:,}/({left:,}x{right:,}) = {score_text(merge.count / (left * right))}"


def _length_decides(run: Snapshot) -> bool:
    return run.recipe.traits.takes("tie_break") and run.recipe.tie_break == "shortest"


def _tie_rule(run: Snapshot, merge: Merge) -> str:
    """Say in a clause how a tie was broken. The recorded rival came second, so any other is as long or longer."""
    assert merge.rival is not None
    if not _length_decides(run):
        return tr("lower ids win")
    ours, theirs = (sum(map(run.vocabulary.length, pair)) for pair in (merge[:2], merge.rival))
    if ours < theirs:
        return tr("shorter wins, {ours} symbols to {theirs}", ours=ours, theirs=theirs)
    if merge.more_rivals:
        return tr("shorter wins, then lower ids")
    return tr("both {length} symbols, so lower ids win", length=ours)


def _what_counts(run: Snapshot, merge: Merge) -> str:
    """Say what a symbol is, for a tie in which the lengths are not those that a reader would count."""
    if merge.rival is None or merge.picked or not _length_decides(run):
        return ""
    spelled = b"".join(map(run.vocabulary.data, (*merge[:2], *merge.rival)))
    if run.tokenizer.base:
        return tr("A symbol is a token of the base.")
    if run.tokenizer.pipeline.ends_words and WORD_END.encode() in spelled:
        return tr("</w> is one symbol.")
    return tr("A symbol is a byte.") if run.tokenizer.pipeline.is_byte_level and not spelled.isascii() else ""


def _why_this_language(run: Snapshot, language: int, winner: str, score: str) -> str:
    names = {"language": language_names(run.origin.selection)[language], "winner": winner, "score": score}
    costs = run.languages.costs_at(run.step - 1) if run.languages else None
    if costs is None:
        return tr("It was the turn of {language}, whose best pair was {winner} ({score}).", **names)
    if costs[language] < max(costs):
        return tr("Those worse off sat out, so {language} got {winner} ({score}).", **names)
    if run.recipe.parallel:
        return tr("{language} cost most, {cost:,} tokens, so it got {winner} ({score}).", cost=costs[language], **names)
    return tr("{language} was least compressed, so it got {winner} ({score}).", **names)


def _why(run: Snapshot, merge: Merge, limit: int) -> str:
    winner, score = pair_label(run.vocabulary, merge[:2], limit), _score(run, merge)
    if isinstance(merge, TermMerge):
        return tr("{winner} is joined for a term, with {score}.", winner=winner, score=score)
    if merge.language is not None:
        return _why_this_language(run, merge.language, winner, score)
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


def merge_wordings(run: Snapshot) -> Iterator[list[str]]:
    if not run.step:
        yield [_start(run)]
        return
    merge = run.history[run.step - 1]
    aside, outcome = _what_counts(run, merge), tr_n("{count:,} token fewer.", "{count:,} tokens fewer.", merge.saved)
    for limit in LABEL_LIMITS:
        why = _why(run, merge, limit)
        yield from ([why, aside, outcome], [why, aside], [why])
        if merge.rival and not merge.picked and limit != LABEL_LIMITS[0]:  # Rather the winner whole than the rival.
            winner, score = pair_label(run.vocabulary, merge[:2], limit), _score(run, merge)
            rule = _tie_rule(run, merge)
            yield [tr("{winner} won a tie at {score}: {rule}.", winner=winner, score=score, rule=rule)]
