"""Holds the scene, and carries intentions from the panes to the model."""

from collections.abc import Callable
from dataclasses import replace
from pathlib import Path
from typing import Any

from textual.app import App

from tokui.core.display import visible_lines
from tokui.core.errors import Cancelled, TokuiError, explain
from tokui.core.paths import state_folder
from tokui.core.progress import Monitor, Progress
from tokui.model import TrainerModel
from tokui.runs.autosave import save_run
from tokui.runs.runfile import Run
from tokui.tokenizer.fitted import Fitted
from tokui.training.snapshot import Snapshot
from tokui.ui.state.scene import Scene
from tokui.ui.state.worker import FRAME, Errands, Job, Worker

NO_RUN = "Open a corpus first: press o."


class Session:
    def __init__(self, app: App[None], scene: Scene) -> None:
        self.app, self.scene = app, scene
        self.watchers: list[Callable[[], None]] = []
        self.worker = Worker(app.call_later, self._show, self.fail)
        self.errands = Errands(app.call_later, self.fail)
        self.stored: Run | None = None
        """The run as it was last exported or resumed."""

    def change(self, **changes: Any) -> None:
        self.scene = replace(self.scene, **changes)
        self.redraw()

    def redraw(self) -> None:
        scene = self.scene
        for watcher in tuple(self.watchers):
            if self.scene is scene:  # Otherwise a watcher has changed it, and all have followed that already.
                watcher()

    def _show(self, run: Snapshot | None, progress: Progress | None) -> None:
        changes: dict[str, Any] = {"progress": progress}
        if run is not None:
            before = self.scene.run
            changes["run"] = run
            if before is None or before.recipe != run.recipe:
                changes["recipe"] = run.recipe
            if before is None or before.corpus is not run.corpus:
                changes |= {"place": 0, "found": None, "options": run.origin.selection.options}
                others = tuple(other for other in self.scene.others if not isinstance(other, Fitted))
                changes |= {"others": others, "active": self.scene.active if self.scene.active in others else None}
            if before is None or before.vocabulary != run.vocabulary:
                changes["ids"] = ()
        self.change(**changes)

    def wait_briefly(self) -> None:
        """A small corpus is then in the very first picture, which spares drawing the screen twice."""
        if self.worker.wait(2 * FRAME):
            self._show(self.worker.snapshot(), None)

    def say(self, message: str, *, seconds: float = 6, error: bool = False) -> None:
        self.app.clear_notifications()
        severity: Any = "error" if error else "information"
        self.app.notify(visible_lines(message), markup=False, severity=severity, timeout=seconds)

    def fail(self, error: BaseException) -> None:
        if isinstance(error, Cancelled):
            self.say("Stopped.", seconds=2)
        else:
            self.say(explain(error), seconds=20, error=True)

    @property
    def run(self) -> Snapshot:
        """For actions. The app turns the error into a notice."""
        if self.scene.run is None:
            self.require_rest()
            raise TokuiError(NO_RUN)
        return self.scene.run

    def require_rest(self) -> None:
        if self.scene.progress:
            raise TokuiError(f"Busy: {self.scene.progress.stage.lower()}. Esc stops that.")

    def submit(
        self,
        work: Callable[[TrainerModel, Monitor], Any],
        done: Callable[[Any], Any] | None = None,
        failed: Callable[[BaseException], Any] | None = None,
    ) -> None:
        """Refused during long work, so that nothing unexpected happens when that ends."""
        self.require_rest()
        self.worker.submit(Job(work, done, failed))

    def stop(self) -> None:
        self.worker.stop()
        if self.errands.stop("jump"):
            self.fail(Cancelled())

    def list_pairs(self, wanted: int, containing: str) -> None:
        self.worker.pairs_wanted, self.worker.pair_filter = wanted, containing
        self.worker.submit(Job(lambda model, monitor: None))

    def copy(self, text: str, what: str) -> None:
        """A terminal may ignore the request and cannot say so, so the text goes to a file too."""
        self.app.copy_to_clipboard(text)
        path = state_folder() / "copied.txt"
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_text(text, "utf-8", "replace")
        self.say(f"Sent {what} to the terminal's clipboard. If pasting gives nothing, see {path}")

    def save(self) -> Path | None:
        """Keep the run, unless it is in an export as it stands. Call it where the model is at rest."""
        model = self.worker.model
        return save_run(run) if model.loaded and (run := model.saved_run()) != self.stored else None
