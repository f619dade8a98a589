"""Two kinds of thread work behind the screen: the one that changes the model, and those that only read snapshots."""

import logging
import time
from collections import deque
from collections.abc import Callable
from dataclasses import dataclass, field
from functools import partial
from threading import Condition, Event, Thread, Timer
from typing import Any, NamedTuple, TypeVar

from tokui.core.errors import Cancelled, TokuiError, without_panics
from tokui.core.progress import Monitor, Progress, Stage
from tokui.model import TrainerModel
from tokui.training.trainer import Snapshot

FRAME = 0.1  # Pictures of long work are this many seconds apart, since each may cross a network.
SLOW = 0.3  # After this many seconds, work that has reported only its start shows that.
QUICK = 1.0  # After this many seconds a job is long work, even if it reports no progress.
Result = TypeVar("Result")
Work = Callable[[TrainerModel, Monitor], Any]
Post = Callable[[Callable[[], Any]], Any]
"""A `Post` has the event loop make a call."""

log = logging.getLogger(__name__)


def _to_hand_over(error: Exception) -> Exception:
    """Drop an error's frames, since those of a failed load hold gigabytes. A bug's are logged first."""
    if not isinstance(error, TokuiError | Cancelled | OSError | MemoryError):
        log.debug(type(error).__name__, exc_info=error)
    return error.with_traceback(None)


@dataclass
class ModelJob:
    work: Work
    done: Callable[[Any], Any] | None = None
    failed: Callable[[BaseException], Any] | None = None
    changes_model: bool = True
    cancel: Event = field(default_factory=Event)
    submitted_at: float = field(default_factory=time.monotonic)
    shows_progress: bool = False
    reminder: Timer | None = None
    has_ended: bool = False


class Worker:
    """This is the only thread that touches the model. It does jobs in order, and shows a snapshot after them."""

    def __init__(
        self,
        post: Post,
        show: Callable[[Snapshot | None, Progress | None], None],
        fail: Callable[[BaseException], None],
        candidates_wanted: int,
    ) -> None:
        self.model = TrainerModel()
        self._candidates = candidates_wanted, ""
        self._post, self._show, self._fail = post, show, fail
        self._jobs: deque[ModelJob] = deque()
        self._wake = Condition()
        self._unsettled = 0
        self._shown_at = 0.0
        Thread(target=self._serve, name="model", daemon=True).start()

    @property
    def idle(self) -> bool:
        """It is idle once every job has ended and been shown."""
        return not self._unsettled

    def submit(self, job: ModelJob) -> None:
        self._unsettled += 1
        with self._wake:
            self._jobs.append(job)
            self._wake.notify_all()

    def list_candidates(self, wanted: int, containing: str) -> None:
        self._candidates = wanted, containing
        self.submit(ModelJob(lambda model, monitor: None))

    def stop(self, wait: float = 0) -> bool:
        """Cancel the running job and the waiting ones, and say whether the model has come to rest."""
        with self._wake:
            for job in self._jobs:
                job.cancel.set()
        return self.wait(wait)

    def wait(self, seconds: float) -> bool:
        with self._wake:
            return self._wake.wait_for(lambda: not self._jobs, seconds)

    def wait_for_quick_changes(self) -> None:
        """Return once no job is left that changes the model, or one has turned out to be long work."""

        def is_over() -> bool:
            return not any(job.changes_model for job in self._jobs) or self._jobs[0].shows_progress

        with self._wake:
            if not is_over():
                self._wake.wait_for(is_over, self._jobs[0].submitted_at + QUICK - time.monotonic())

    @without_panics()
    def _snapshot(self) -> Snapshot | None:
        return self.model.snapshot(*self._candidates) if self.model.loaded else None

    def _report(self, job: ModelJob, progress: Progress) -> None:
        is_one_long_call = progress.stage in (Stage.OPENING_BASE, Stage.OPENING_MODEL, Stage.LOADING_MODEL)
        if is_one_long_call or time.monotonic() > self._shown_at + FRAME:
            began = time.monotonic()
            moving = progress.stage in (Stage.MERGING, Stage.GOING_BACK, Stage.TRAINING)
            self._post(partial(self._show, self._snapshot() if moving else None, progress))
            self._shown_at = began + 4 * (time.monotonic() - began)  # Pictures get a quarter of the time at most.
            self._mark_as_long(job)
        elif job.reminder is None:
            job.reminder = Timer(SLOW, self._remind, (job, progress))
            job.reminder.start()

    def _mark_as_long(self, job: ModelJob) -> None:
        with self._wake:
            job.shows_progress = True
            self._wake.notify_all()

    def _remind(self, job: ModelJob, progress: Progress) -> None:
        """A first report comes too early to be shown, and a phase of Unigram makes no other for seconds."""
        if not job.shows_progress:
            self._post(lambda: None if job.has_ended else self._show(None, progress))
            self._mark_as_long(job)

    def _show_outcome(self, job: ModelJob) -> None:
        """A run of steps is shown at its end, and now and then on the way."""
        is_followed = len(self._jobs) > 1 and self._jobs[1].changes_model
        if is_followed and not job.done and time.monotonic() <= self._shown_at + FRAME:
            return
        run = None
        try:
            run = self._snapshot()
        finally:  # Even with no snapshot the progress must go, or every key would be refused as busy.
            self._post(partial(self._show, run, None))
            self._shown_at = time.monotonic()

    def _settle(self, job: ModelJob, result: Any, error: BaseException | None) -> None:
        self._unsettled -= 1
        if error is not None:
            (job.failed or self._fail)(error)
        elif job.done:
            job.done(result)

    def _perform(self, job: ModelJob) -> None:
        result, error = None, None
        try:
            try:
                if job.cancel.is_set():
                    raise Cancelled
                with without_panics():
                    result = job.work(self.model, Monitor(partial(self._report, job), job.cancel))
            finally:
                job.has_ended = True
                if job.reminder:
                    job.reminder.cancel()
                if job.changes_model:
                    self._show_outcome(job)
        except Exception as caught:
            error = _to_hand_over(caught)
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


class _BackgroundTask(NamedTuple):
    cancel: Event
    interruptible: bool


class Background:
    """This does slow reading that needs no model, in a thread for each task. A task replaces one of the same name."""

    def __init__(self, post: Post, fail: Callable[[BaseException], None]) -> None:
        self._post, self._fail = post, fail
        self._running: dict[str, _BackgroundTask] = {}

    @property
    def idle(self) -> bool:
        return not self._running

    def start(
        self,
        name: str,
        work: Callable[[Monitor], Result],
        done: Callable[[Result], Any],
        failed: Callable[[BaseException], Any] | None = None,
        *,
        interruptible: bool = False,
    ) -> None:
        self.cancel(name)
        task = self._running[name] = _BackgroundTask(Event(), interruptible)

        def settle(outcome: Callable[[], Any]) -> None:
            if not task.cancel.is_set():
                del self._running[name]
                outcome()

        def run() -> None:
            try:
                with without_panics():
                    outcome = partial(done, work(Monitor(cancel=task.cancel)))
            except Exception as error:
                outcome = partial(failed or self._fail, _to_hand_over(error))
            self._post(partial(settle, outcome))

        Thread(target=run, name=name, daemon=True).start()

    def cancel(self, name: str) -> None:
        if task := self._running.pop(name, None):
            task.cancel.set()

    def interrupt(self) -> None:
        """End the tasks that the user is waiting for, and say so."""
        for name, task in list(self._running.items()):
            if task.interruptible:
                self.cancel(name)
                self._fail(Cancelled())
