"""Saves the run within a minute of each change. Long work saves it on the way, as it reports progress."""

from tokui.runs import autosave
from tokui.ui.state.handlers import Handler
from tokui.ui.state.scene import Scene
from tokui.ui.state.worker import Job


class Saving(Handler):
    _is_waiting = False

    def scene_changed(self, before: Scene) -> None:
        if self.scene.run is not before.run:
            self._save_later()

    def _save_later(self) -> None:
        if not self._is_waiting:
            self._is_waiting = True
            self.store.after("save", autosave.INTERVAL, self._save)

    def _save(self) -> None:
        self._is_waiting = False
        job = Job(
            lambda model, monitor: self.store.saver.checkpoint(),
            failed=lambda error: self._save_later(),  # Esc cancels all that waits.
            changes_model=False,
        )
        self.store.worker.submit(job)
