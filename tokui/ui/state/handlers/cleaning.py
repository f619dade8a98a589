"""Trains on the text as it was before cleaning, to compare with."""

from tokui.tasks.unfiltered import UnfilteredRun
from tokui.training.snapshot import Snapshot
from tokui.ui.state.handlers import Handler, handles
from tokui.ui.state.requests.cleaning import TrainUnfiltered

QUICK_BYTES = 2_000_000


class Cleaning(Handler):
    _under_way: UnfilteredRun | None = None
    _failed: UnfilteredRun | None = None
    """It is tried again only if the user asks."""

    def _is_quick(self, run: Snapshot) -> bool:
        return run.origin.bytes <= QUICK_BYTES and not run.origin.selection.is_piped and not self.scene.progress

    @handles(TrainUnfiltered)
    def train_unfiltered(self, request: TrainUnfiltered) -> None:
        run = self.scene.require_run()
        wanted = UnfilteredRun.like(run)
        if self.scene.unfiltered or wanted == self._under_way:
            return
        if request.only_if_quick and (wanted == self._failed or not self._is_quick(run)):
            return

        def done(unfiltered: Snapshot) -> None:
            self._under_way = None
            self.store.change(last_unfiltered=(wanted, unfiltered))

        def failed(error: BaseException) -> None:
            self._under_way, self._failed = None, wanted
            self.store.fail(error)

        # In the model's thread, so that it shows its progress and Esc stops it.
        self.store.submit(lambda model, monitor: wanted.train(monitor), done, failed)
        self._under_way = wanted
