"""Change a decision in the past of a run, and train back up to the same step."""

from tokui.core.display import token_label
from tokui.core.errors import TokuiError
from tokui.core.messages import tr
from tokui.core.progress import Monitor
from tokui.training.bpe.history import Pick
from tokui.training.bpe.trainer import BpeTrainer


def _picks_after(trainer: BpeTrainer, start: int) -> list[Pick]:
    data = trainer.whole_vocabulary().data
    numbered = enumerate(trainer.history[start:], start + 1)
    return [Pick(step, data(merge.left), data(merge.right)) for step, merge in numbered if merge.picked]


def _forget_after(trainer: BpeTrainer, step: int, monitor: Monitor) -> None:
    """The later merges are then decided again. Their picks wait for their turn."""
    if step < len(trainer.history):
        trainer.ranking.reset()
        trainer.travel(min(step, trainer.step), monitor)
        trainer.waiting = sorted(trainer.waiting + _picks_after(trainer, step))
        del trainer.history[step:]


def ban(trainer: BpeTrainer, data: bytes, monitor: Monitor) -> None:
    now, whole = trainer.step, trainer.whole_vocabulary()
    token = whole.find(data)
    made_at = None if token is None else whole.step_of(token)
    if not data or (token is not None and made_at is None):
        raise TokuiError(tr("'{text}' cannot be banned: only tokens that merges make can be.", text=token_label(data)))
    if made_at:
        _forget_after(trainer, made_at - 1, monitor)
    trainer.rules.bans[data] = None
    if trainer.engine:
        trainer.ranking.forget_best()
    trainer.waiting = [pick for pick in trainer.waiting if pick.left + pick.right != data]
    trainer.travel(now, monitor)


def unban(trainer: BpeTrainer, data: bytes, monitor: Monitor) -> None:
    if data not in trainer.rules.bans:
        raise TokuiError(tr("'{text}' is not banned.", text=token_label(data)))
    # The ban can have mattered only since two tokens that spell it both existed.
    now, whole = trainer.step, trainer.whole_vocabulary()
    halves = ((whole.find(data[:cut]), whole.find(data[cut:])) for cut in range(1, len(data)))
    newer = [max(left, right) for left, right in halves if left is not None and right is not None]
    if newer:
        _forget_after(trainer, whole.step_of(min(newer)) or 0, monitor)
    del trainer.rules.bans[data]
    if trainer.engine:
        trainer.ranking.forget_refusals()
    trainer.travel(now, monitor)


def unpick(trainer: BpeTrainer, pick: Pick, monitor: Monitor) -> None:
    now = trainer.step
    if pick in _picks_after(trainer, 0):
        _forget_after(trainer, pick.step - 1, monitor)
    if pick not in trainer.waiting:
        raise TokuiError(tr("There is no such pick."))
    trainer.waiting.remove(pick)
    trainer.travel(now, monitor)
