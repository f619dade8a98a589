"""Picks, pins and bans let the user steer a run."""

from dataclasses import replace

from tokui.core.errors import TokuiError
from tokui.core.i18n import sentences, tr, tr_n
from tokui.core.progress import Monitor
from tokui.core.text import token_label
from tokui.model import TrainerModel
from tokui.training.merges import Pick
from tokui.training.trainer import Snapshot
from tokui.ui.state.requests import Request
from tokui.ui.state.store import Handler, handles


class PickRequest(Request):
    left: int
    right: int
    seen: Snapshot
    """The pair was chosen in this snapshot."""
    agreed: bool = False
    """The user knows that later picks will be lost."""


class PinRequest(Request):
    data: bytes


class UnpinRequest(Request):
    data: bytes


class BanRequest(Request):
    data: bytes


class BulkBanRequest(Request):
    tokens: tuple[bytes, ...]
    pattern: str | None
    """If a pattern alone chose the tokens, it is banned in their place, so that none like them follows."""
    agreed: bool = False


class BulkUnbanRequest(Request):
    pass


class WithdrawalRequest(Request):
    choice: Pick | bytes | str
    """This is the pick, the banned token or the banned pattern to take back."""


def _picks_lost_by(request: PickRequest, run: Snapshot) -> int:
    future = run.history[run.step :]
    if not future or (future[0].left, future[0].right) == (request.left, request.right):
        return 0
    return sum(merge.picked for merge in future)


def _lift_pattern(model: TrainerModel, pattern: str, monitor: Monitor) -> None:
    model.set_ban_regex([kept for kept in model.recipe.ban_regex if kept != pattern], **monitor.keywords)


class PickAndBanHandler(Handler):
    _bulk_bans: tuple[BulkBanRequest, ...] = ()

    @handles(PickRequest)
    def merge_pair(self, request: PickRequest) -> None:
        """The model decides what would be lost, since the screen may be behind it."""
        seen = request.seen

        def work(model: TrainerModel, monitor: Monitor) -> int:
            now = model.snapshot()
            if now.recipe.algorithm != seen.recipe.algorithm:
                raise TokuiError(tr("The table has changed since. Choose the pair again."))
            if now.corpus is not seen.corpus or now.history[: seen.step] != seen.history[: seen.step]:
                raise TokuiError(tr("The table has changed since. Choose the pair again."))
            if now.step < seen.step or now.size_at(0) != seen.size_at(0):
                raise TokuiError(tr("The table has changed since. Choose the pair again."))
            lost = 0 if request.agreed else _picks_lost_by(request, now)
            if not lost:
                model.merge(request.left, request.right)
            return lost

        def done(lost: int) -> None:
            if lost:
                question = tr_n(
                    "Merging this pair starts a new future, without {count:,} later pick.",
                    "Merging this pair starts a new future, without {count:,} later picks.",
                    lost,
                )
                self.store.ask(question, tr("Merge it"), replace(request, agreed=True))

        self.store.pause()
        self.store.submit(work, done)

    @handles(BanRequest)
    def ban(self, request: BanRequest) -> None:
        def work(model: TrainerModel, monitor: Monitor) -> str:
            said = [tr("Banned {token}.", token=token_label(request.data, limit=20))]
            if not model.recipe.traits.merges:
                said.append(tr("Training began again from a seed without it."))
            elif model.snapshot().vocabulary.find(request.data) is not None:
                said.append(tr("Training went back to its merge, and on without it."))
            said.append(tr("l on the Train tab lists the bans."))
            model.ban(request.data, **monitor.keywords)
            return sentences(*said)

        self.store.move(work)

    @handles(PinRequest)
    def pin(self, request: PinRequest) -> None:
        def work(model: TrainerModel, monitor: Monitor) -> str:
            said = [tr("Pinned {token}: no cut will take it.", token=token_label(request.data, limit=20))]
            if model.snapshot().find(request.data) is None:
                said.append(tr("Training went back to the step that dropped it, and on with it."))
            model.pin(request.data, **monitor.keywords)
            return sentences(*said)

        self.store.move(work)

    @handles(UnpinRequest)
    def unpin(self, request: UnpinRequest) -> None:
        def work(model: TrainerModel, monitor: Monitor) -> str:
            model.unpin(request.data, **monitor.keywords)
            return tr("{token} is no longer pinned.", token=token_label(request.data, limit=20))

        self.store.move(work)

    @handles(BulkBanRequest)
    def ban_all(self, request: BulkBanRequest) -> None:
        count, pattern = len(request.tokens), request.pattern
        if not request.agreed:
            said = [tr_n("Ban {count:,} token, and train again?", "Ban {count:,} tokens, and train again?", count)]
            if pattern:
                said.append(tr("No later token will match {pattern} either.", pattern=pattern))
            self.store.ask(sentences(*said), tr("Ban all"), replace(request, agreed=True))
            return

        def work(model: TrainerModel, monitor: Monitor) -> str:
            if pattern:
                model.set_ban_regex([*model.recipe.ban_regex, pattern], **monitor.keywords)
            else:
                model.ban_all(request.tokens, **monitor.keywords)
            return tr_n(
                "Banned {count:,} token. z takes that back.", "Banned {count:,} tokens. z takes that back.", count
            )

        self.store.move(work)
        self._bulk_bans += (request,)

    @handles(BulkUnbanRequest)
    def take_back_ban_all(self, request: BulkUnbanRequest) -> None:
        run = self.scene.require_run()
        banned, patterns = set(run.bans), run.recipe.ban_regex
        in_force = [ban for ban in self._bulk_bans if ban.pattern in patterns or banned.intersection(ban.tokens)]
        if not in_force:
            raise TokuiError(tr("X has banned nothing to take back. l on the Train tab lists all bans."))
        last = in_force[-1]

        def work(model: TrainerModel, monitor: Monitor) -> str:
            if last.pattern:
                _lift_pattern(model, last.pattern, monitor)
            else:
                model.unban_all(banned.intersection(last.tokens), **monitor.keywords)
            return tr_n("Took back {count:,} ban.", "Took back {count:,} bans.", len(last.tokens))

        self.store.move(work)

    @handles(WithdrawalRequest)
    def take_back(self, request: WithdrawalRequest) -> None:
        def work(model: TrainerModel, monitor: Monitor) -> None:
            if isinstance(request.choice, Pick):
                model.unpick(request.choice, **monitor.keywords)
            elif isinstance(request.choice, str):
                _lift_pattern(model, request.choice, monitor)
            else:
                model.unban(request.choice, **monitor.keywords)

        self.store.move(work)
