"""The store is what the handlers work with: the scene, the threads, and ways to speak to the user.

A handler never calls another. It posts a request instead.
"""

import asyncio
from collections import deque
from collections.abc import Callable, Iterator
from dataclasses import replace
from functools import partial
from pathlib import Path
from threading import Event
from typing import Any, TypeVar

from tokui.core.errors import Cancelled, explain
from tokui.core.i18n import tr
from tokui.core.progress import Monitor, Progress, listen
from tokui.model import TrainerModel
from tokui.runs.autosave import Autosaver
from tokui.tasks.launch import Launch
from tokui.training.saved_run import SavedRun
from tokui.training.trainer import Snapshot
from tokui.ui.state.requests import Effect, Notice, Question, Request
from tokui.ui.state.scene import Scene
from tokui.ui.state.worker import Background, ModelJob, Worker


class Store:
    def __init__(self, scene: Scene, wake: Callable[[], Any]) -> None:
        """`wake` has the event loop come and empty the inbox. Any thread may call it."""
        self.scene = scene
        self.inbox: deque[Request | Callable[[], Any]] = deque()
        self.effects: deque[Effect] = deque()
        self.worker = Worker(self.post, self._show, self.fail, scene.candidates_wanted)
        self.background = Background(self.post, self.fail)
        self.stored: SavedRun | None = None
        """This is the run as it was last exported or resumed."""
        self.set_aside: TrainerModel | None = None
        """The user's own model waits here while the worker has a lesson's."""
        self.saver = Autosaver(self._unsaved_run)
        """Use it only in the model's thread, or where the model is at rest."""
        self.enough_tuning = Event()
        """Setting this ends the tuning that is under way, with the best rows so far."""
        self.steps_asked = 0
        """The scene gets this count with the next snapshot, which spares the panes a change of its own."""
        self._wake = wake
        self._timers: dict[str, asyncio.TimerHandle] = {}
        listen(lambda news: self.post(partial(self.say, news, seconds=20)))

    def post(self, item: Request | Callable[[], Any]) -> None:
        """Give the controller a request to handle or a call to make, from any thread."""
        self.inbox.append(item)
        self._wake()

    def after(self, name: str, seconds: float, call: Callable[[], Any]) -> None:
        """Make a call later, in place of the one that waits under this name."""
        if waiting := self._timers.get(name):
            waiting.cancel()
        self._timers[name] = asyncio.get_running_loop().call_later(seconds, self.post, call)

    def change(self, **changes: Any) -> None:
        self.scene = replace(self.scene, **changes)

    def _show(self, run: Snapshot | None, progress: Progress | None) -> None:
        self.change(run=run or self.scene.run, progress=progress, steps_asked=self.steps_asked)

    def pause(self) -> None:
        if self.scene.playing:
            self.change(playing=False)

    def say(self, text: str, *, seconds: float = 6) -> None:
        self.effects.append(Notice(text, seconds, is_error=False))

    def fail(self, error: BaseException) -> None:
        if isinstance(error, Cancelled):
            self.say(tr("Stopped."), seconds=2)
        else:
            self.effects.append(Notice(explain(error), 20, is_error=True))

    def ask(self, question: str, verb: str, if_agreed: Request) -> None:
        self.effects.append(Question(question, verb, if_agreed))

    def submit(
        self,
        work: Callable[[TrainerModel, Monitor], Any],
        done: Callable[[Any], Any] | None = None,
        failed: Callable[[BaseException], Any] | None = None,
    ) -> None:
        """Give the worker a job. That is refused during long work, so that nothing unexpected happens when it ends."""
        self.scene.require_rest()

        def work_and_save(model: TrainerModel, monitor: Monitor) -> Any:
            return work(model, replace(monitor, on_progress=self.saver.watching(monitor.on_progress)))

        self.worker.submit(ModelJob(work_and_save, done, failed))

    def move(self, work: Callable[[TrainerModel, Monitor], str | None]) -> None:
        """Pause, and submit work that may return a notice."""
        self.pause()
        self.submit(work, lambda notice: self.say(notice) if notice else None)

    def _unsaved_run(self) -> SavedRun | None:
        model = self.set_aside or self.worker.model
        run = model.saved_run() if model.loaded else None
        return None if run == self.stored else run

    def save(self) -> Path | None:
        """Keep the run, unless it is in an export as it stands. Call it where the model is at rest."""
        return self.saver.keep()


Method = TypeVar("Method", bound=Callable[..., None])


def handles(kind: type[Request]) -> Callable[[Method], Method]:
    """Mark the method that carries out a class of requests. It refuses one by raising `TokuiError`."""

    def mark(method: Method) -> Method:
        vars(method)["handles"] = kind
        return method

    return mark


class Handler:
    def __init__(self, store: Store, launch: Launch) -> None:
        self.store, self.launch = store, launch

    @property
    def scene(self) -> Scene:
        return self.store.scene

    def routes(self) -> Iterator[tuple[type[Request], Callable[[Any], None]]]:
        for name, member in vars(type(self)).items():
            if kind := getattr(member, "handles", None):
                yield kind, getattr(self, name)

    def scene_changed(self, before: Scene) -> None:
        """Bring this handler's part of the scene up to date, before any pane sees it.

        The handlers do so in the order of `HANDLERS`, and each sees what the earlier ones have changed.
        """
