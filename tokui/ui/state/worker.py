"""The threads behind the screen: the one that changes the model, and errands that only read snapshots."""

import time
from collections import deque
from collections.abc import Callable
from dataclasses import dataclass, field
from functools import partial
from threading import Condition, Event, Thread
from typing import Any, TypeVar

from tokui.core.errors import Cancelled
from tokui.core.progress import Monitor, Progress, Stage
from tokui.model import TrainerModel
from tokui.training.snapshot import Snapshot

FRAME = 0.1  # Seconds between pictures of long work. Each one crosses the network.
Result = TypeVar("Result")
Post = Callable[[Callable[[], Any]], Any]
"""Has the event loop make a call."""


@dataclass
class Job:
    work: Callable[[TrainerModel, Monitor], Any]
    done: Callable[[Any], Any] | None = None
    failed: Callable[[BaseException], Any] | None = None
    changes_model: bool = True
    cancel: Event = field(default_factory=Event)


class Worker:
    def __init__(
        self,
        post: Post,
        show: Callable[[Snapshot | None, Progress | None], None],
        fail: Callable[[BaseException], None],
    ) -> None:
        self.model = TrainerModel()
        self.pairs_wanted, self.pair_filter = 60, ""
        self._post, self._show, self._fail = post, show, fail
        self._jobs: deque[Job] = deque()
        self._wake = Condition()
        self._unsettled = 0
        self._shown_at = 0.0
        Thread(target=self._serve, name="model", daemon=True).start()

    @property
    def idle(self) -> bool:
        """Whether every job has ended and been shown."""
        return not self._unsettled

    def submit(self, job: Job) -> None:
        self._unsettled += 1
        with self._wake:
            self._jobs.append(job)
            self._wake.notify_all()

    def stop(self, wait: float = 0) -> bool:
        """Cancel the running job and the waiting ones. True once the model is at rest."""
        with self._wake:
            for job in self._jobs:
                job.cancel.set()
        return self.wait(wait)

    def wait(self, seconds: float) -> bool:
        with self._wake:
            return self._wake.wait_for(lambda: not self._jobs, seconds)

    def snapshot(self) -> Snapshot | None:
        return self.model.snapshot(self.pairs_wanted, self.pair_filter) if self.model.loaded else None

    def _report(self, progress: Progress) -> None:
        if time.monotonic() > self._shown_at + FRAME:
            began = time.monotonic()
            moving = progress.stage in (Stage.MERGING, Stage.GOING_BACK)
            self._post(partial(self._show, self.snapshot() if moving else None, progress))
            self._shown_at = began + 4 * (time.monotonic() - began)  # Pictures get a quarter of the time at most.

    def _settle(self, job: Job, result: Any, error: BaseException | None) -> None:
        self._unsettled -= 1
        if error is None and job.done:
            job.done(result)
        elif error is not None:
            (job.failed or self._fail)(error)

    def _perform(self, job: Job) -> None:
        result, error = None, None
        try:
            try:
                if job.cancel.is_set():
                    raise Cancelled
                result = job.work(self.model, Monitor(self._report, job.cancel))
            finally:
                followed = len(self._jobs) > 1 and self._jobs[1].changes_model
                if job.changes_model and (job.done or not followed or time.monotonic() > self._shown_at + FRAME):
                    self._post(partial(self._show, self.snapshot(), None))
                    self._shown_at = time.monotonic()
        except Exception as caught:
            error = caught.with_traceback(None)  # The frames of a failed load hold gigabytes.
        self._post(partial(self._settle, job, result, error))

    def _serve(self) -> None:
        while True:
            with self._wake:
                if not self._jobs:
                    self._wake.wait_for(lambda: self._jobs)
                    self._shown_at = time.monotonic()
            self._perform(self._jobs[0])
            with self._wake:
                self._jobs.popleft()
                self._wake.notify_all()


class Errands:
    """Slow reading that needs no model. A new errand replaces the one of the same name."""

    def __init__(self, post: Post, fail: Callable[[BaseException], None]) -> None:
        self._post, self._fail = post, fail
        self._running: dict[str, Event] = {}

    @property
    def idle(self) -> bool:
        return not self._running

    def start(
        self,
        name: str,
        work: Callable[[Monitor], Result],
        done: Callable[[Result], Any],
        failed: Callable[[BaseException], Any] | None = None,
    ) -> None:
        self.stop(name)
        cancel = self._running[name] = Event()

        def settle(outcome: Callable[[], Any]) -> None:
            if not cancel.is_set():
                del self._running[name]
                outcome()

        def run() -> None:
            try:
                outcome = partial(done, work(Monitor(cancel=cancel)))
            except Exception as error:
                outcome = partial(failed or self._fail, error)
            self._post(partial(settle, outcome))

        Thread(target=run, name=name, daemon=True).start()

    def stop(self, name: str) -> bool:
        if cancel := self._running.pop(name, None):
            cancel.set()
        return cancel is not None
