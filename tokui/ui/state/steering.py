"""Intentions that move along the run or change its course."""

from collections.abc import Callable
from functools import partial

from textual.timer import Timer

from tokui.analysis.passages import next_occurrence
from tokui.core.display import counted, token_label
from tokui.core.errors import TokuiError
from tokui.core.progress import Monitor
from tokui.model import TrainerModel
from tokui.training.bpe.history import Pick
from tokui.training.bpe.trainer import NO_CORPUS
from tokui.training.snapshot import stop_text
from tokui.ui.state.session import NO_RUN, Session
from tokui.ui.state.worker import FRAME, Job
from tokui.ui.widgets.dialogs import Confirm

SPEEDS = (1, 2, 5, 10, 50, 200, 1000)


def _why_stopped(model: TrainerModel) -> str:
    advice = {
        "min_frequency": " Enter still merges a dimmed pair.",
        "vocab_size": " g goes on to a larger size.",
        "merges": " g goes on to a later step.",
    }
    reason = model.stopped or ""
    return f"Training ends here: {stop_text(reason, model.recipe)}.{advice.get(reason, '')}"


def _steps(count: int, model: TrainerModel, monitor: Monitor) -> None:
    if not model.loaded:
        raise TokuiError(NO_RUN)
    if count < 0 and model.undo() is None:
        raise TokuiError("This is the start: there is no merge to take back.")
    for _ in range(count):
        monitor.check()
        if model.step() is None:
            raise TokuiError(_why_stopped(model))


def _run(model: TrainerModel, monitor: Monitor) -> str:
    if not model.loaded:
        raise TokuiError(NO_RUN)
    model.run(**monitor.keywords)
    return _why_stopped(model)


class Steering:
    def __init__(self, session: Session) -> None:
        self._session = session
        self._clock: Timer | None = None

    def step(self, count: int) -> None:
        self.pause()
        self._queue_steps(count)

    def _queue_steps(self, count: int) -> None:
        self._session.worker.submit(Job(partial(_steps, count), failed=self._halt))

    def _halt(self, error: BaseException) -> None:
        self.pause()
        if isinstance(error, TokuiError):
            self._session.say(str(error))
        else:
            self._session.fail(error)

    def pause(self) -> None:
        if self._clock:
            self._clock.stop()
            self._clock = None
            self._session.change(playing=False)

    def play(self) -> None:
        session = self._session
        session.require_rest()
        self.pause()
        interval = max(FRAME, 1 / session.scene.speed)

        def tick() -> None:
            if session.worker.idle:
                self._queue_steps(round(session.scene.speed * interval))

        self._clock = session.app.set_interval(interval, tick)
        session.change(playing=True)
        tick()

    def change_speed(self, by: int) -> None:
        session = self._session
        session.change(speed=SPEEDS[max(0, min(len(SPEEDS) - 1, SPEEDS.index(session.scene.speed) + by))])
        if session.scene.playing:
            self.play()

    def _submit(self, work: Callable[[TrainerModel, Monitor], str | None]) -> None:
        """The work may return a notice."""
        self.pause()
        self._session.submit(work, lambda notice: self._session.say(notice) if notice else None)

    def run(self) -> None:
        self._submit(_run)

    def go_to(self, step: int) -> None:
        def work(model: TrainerModel, monitor: Monitor) -> str | None:
            limit = model.recipe.vocab_size
            model.go_to(step, **monitor.keywords)
            now = model.snapshot()
            return (
                _why_stopped(model) if now.step < step else now.alphabet_note if now.vocabulary.size > limit else None
            )

        self._submit(work)

    async def pick(self, left: int, right: int) -> None:
        run = self._session.run

        def work(model: TrainerModel, monitor: Monitor) -> None:
            if model.tokenizer.vocabulary.at(run.step) != run.vocabulary:
                raise TokuiError("The table has changed since. Choose the pair again.")
            model.merge(left, right)

        future = run.history[run.step :]
        lost = sum(merge.picked for merge in future) if future and future[0][:2] != (left, right) else 0
        if lost:
            question = f"Merging this pair starts a new future, without {counted(lost, 'later pick')}."
            await Confirm(question, "Merge it", partial(self._submit, work)).show(self._session.app)
        else:
            self._submit(work)

    def ban(self, data: bytes) -> None:
        def work(model: TrainerModel, monitor: Monitor) -> str:
            existed = model.tokenizer.vocabulary.find(data) is not None
            model.ban(data, **monitor.keywords)
            again = " Training went back to its merge, and on without it." * existed
            return f"Banned {token_label(data, limit=20)}.{again} l on the Train tab lists the bans."

        self._submit(work)

    def take_back(self, choice: Pick | bytes) -> None:
        if isinstance(choice, Pick):
            self._submit(lambda model, monitor: model.unpick(choice, **monitor.keywords))
        else:
            self._submit(lambda model, monitor: model.unban(choice, **monitor.keywords))

    def jump(self) -> None:
        """Scroll the corpus to the next place where the subject stands."""
        session = self._session
        run, scene, subject = session.run, session.scene, session.scene.known_subject
        if run.corpus is None:
            raise TokuiError(NO_CORPUS)
        if not subject:
            raise TokuiError("Put the cursor on a pair or a token first.")

        def arrive(place: int | None) -> None:
            if place is None:
                session.say("It stands nowhere in the corpus as that is written.")
            else:
                session.change(found=place)

        if len(subject) == 1 and not run.token_counts[subject[0]]:
            raise TokuiError("That token stands nowhere in the corpus at this step.")
        after = scene.place - 1 if scene.found is None else scene.found
        session.errands.start("jump", partial(next_occurrence, run.corpus.spool, run.tokenizer, subject, after), arrive)
