"""Change a decision in the past of a run, and train back up to the same step."""

from collections.abc import Iterator, Sequence
from contextlib import contextmanager

from tokui.core.display import token_label, token_text
from tokui.core.errors import TokuiError
from tokui.core.messages import tr
from tokui.core.progress import Monitor
from tokui.core.regexes import Search
from tokui.training.bpe.history import Pick
from tokui.training.bpe.terms import Terms
from tokui.training.bpe.trainer import BpeTrainer
from tokui.training.rules import Rules


@contextmanager
def _training_again(trainer: BpeTrainer, kept: int | None, monitor: Monitor) -> Iterator[None]:
    """Around a change of the rules, after which only `kept` merges hold. None keeps them all."""
    goal = trainer.target if trainer.terms.all and trainer.stopped else trainer.step  # No term is left half built.
    if kept is not None:
        trainer.forget_after(kept, monitor)
    yield
    trainer.review_terms()
    trainer.travel(goal, monitor)


def _prefix_of(trainer: BpeTrainer) -> bytes:
    """In WordPiece, the right token of every pair has this mark."""
    return trainer.vocabulary.listed.spelling.prefix.encode()


def _after_banning(trainer: BpeTrainer) -> None:
    if trainer.engine:
        trainer.ranking.forget_best()
    prefix, is_banned = _prefix_of(trainer), trainer.rules.is_banned
    trainer.waiting = [pick for pick in trainer.waiting if not is_banned(pick.left + pick.right.removeprefix(prefix))]


def ban(trainer: BpeTrainer, tokens: Sequence[bytes], monitor: Monitor) -> None:
    whole, steps = trainer.whole_vocabulary(), []
    terms = {term.data for term in trainer.terms.all if not term.is_cut}
    for data in tokens:
        token = whole.find(data)
        made_at = None if token is None else whole.step_of(token)
        if not data or (token is not None and made_at is None):
            message = tr("'{text}' cannot be banned: only tokens that merges make can be.", text=token_label(data))
            raise TokuiError(message)
        if data in terms:
            raise TokuiError(tr("'{text}' cannot be banned: it is a term.", text=token_label(data)))
        if made_at:
            steps.append(made_at - 1)
    with _training_again(trainer, min(steps, default=None), monitor):
        trainer.rules.bans.update(dict.fromkeys(tokens))
        _after_banning(trainer)


def unban(trainer: BpeTrainer, tokens: Sequence[bytes], monitor: Monitor) -> None:
    whole, steps = trainer.whole_vocabulary(), []
    for data in tokens:
        # The ban can have mattered only since two tokens that spell it both existed.
        halves = ((whole.find(data[:cut]), whole.find(_prefix_of(trainer) + data[cut:])) for cut in range(1, len(data)))
        newer = [max(left, right) for left, right in halves if left is not None and right is not None]
        steps += [whole.step_of(token) or 0 for token in newer]
    with _training_again(trainer, min(steps, default=None), monitor):
        for data in set(tokens):
            del trainer.rules.bans[data]
        if trainer.engine:
            trainer.ranking.forget_refusals()


def set_ban_regex(trainer: BpeTrainer, patterns: Sequence[str], monitor: Monitor) -> None:
    recipe, whole = trainer.recipe.but(ban_regex=patterns), trainer.whole_vocabulary()
    Terms(recipe.terms, trainer.start, Rules(trainer.start, recipe)).check_rules()
    searches = [Search(pattern, "--ban-regex") for pattern in recipe.ban_regex]
    texts = (token_text(whole.data(token)) for token in whole.learned)
    first_match = next((step for step, text in enumerate(texts) if any(search(text) for search in searches)), None)
    lifts_one = not set(trainer.recipe.ban_regex) <= set(recipe.ban_regex)
    with _training_again(trainer, 0 if lifts_one else first_match, monitor):
        trainer.recipe = recipe
        trainer.rules.ban_matching(recipe.ban_regex)
        if lifts_one and trainer.engine:
            trainer.ranking.forget_refusals()
        _after_banning(trainer)


def unpick(trainer: BpeTrainer, pick: Pick, monitor: Monitor) -> None:
    is_made = pick in trainer.picks_after(0)
    if not is_made and pick not in trainer.waiting:
        raise TokuiError(tr("There is no such pick."))
    with _training_again(trainer, pick.step - 1 if is_made else None, monitor):
        trainer.waiting.remove(pick)
