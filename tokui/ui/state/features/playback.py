"""Move along the run, whatever its algorithm: by single steps, by playing, or straight to a step."""

from functools import partial

from tokui.core.errors import TokuiError
from tokui.core.i18n import sentences, tr, translatable
from tokui.core.progress import Monitor, Stage
from tokui.model import TrainerModel
from tokui.training.trainer import stop_text
from tokui.ui.state.requests import Request
from tokui.ui.state.scene import NO_RUN
from tokui.ui.state.store import Handler, handles
from tokui.ui.state.worker import FRAME, ModelJob, Work

SPEEDS = (1, 2, 5, 10, 50, 200, 1000)
WAYS_ON = {
    "min_frequency": translatable("Enter still merges a dimmed pair."),
    "vocab_size": translatable("g goes on to a larger size."),
    "merges": translatable("g goes on to a later step."),
}


class NextStepRequest(Request):
    """Make one step."""


class PreviousStepRequest(Request):
    """Take one step back."""


class PlaybackRequest(Request):
    """Step by the clock, or stop doing so."""


class SpeedRequest(Request):
    by: int


class TargetRequest(Request):
    """Step until a limit of the recipe is reached."""


class StepRequest(Request):
    step: int


class SizeRequest(Request):
    """Go to Unigram's first step with no more tokens than this. A size under the recipe's takes its place."""

    size: int


class CandidatesRequest(Request):
    """Have each snapshot hold this many candidates for the next step."""

    wanted: int
    containing: str


def _why_stopped(model: TrainerModel) -> str:
    reason = model.stopped or ""
    said = [tr("Training ends here: {reason}.", reason=stop_text(reason, model.recipe))]
    if not model.recipe.traits.merges and reason != "no_corpus":
        said.append(tr("g goes on to a smaller size."))
    elif reason in WAYS_ON:
        said.append(tr(WAYS_ON[reason]))
    return sentences(*said)


def _require_corpus(model: TrainerModel) -> None:
    """The model is asked and not the scene, since a key may be pressed while the corpus loads."""
    if not model.loaded:
        raise TokuiError(tr(NO_RUN))


def _forward(count: int, model: TrainerModel, monitor: Monitor) -> None:
    _require_corpus(model)
    for _ in range(count):
        monitor.check()
        if not model.recipe.traits.merges and not model.stopped:
            monitor.report(Stage.TRAINING)
        if model.step(cancel=monitor.cancel) is None:
            raise TokuiError(_why_stopped(model))


def _back(model: TrainerModel, monitor: Monitor) -> None:
    _require_corpus(model)
    if model.undo() is None:
        raise TokuiError(tr("This is the start: there is no step to take back."))


def _run(model: TrainerModel, monitor: Monitor) -> str:
    _require_corpus(model)
    model.run(**monitor.keywords)
    return _why_stopped(model)


def _run_in_lesson(model: TrainerModel, monitor: Monitor) -> None:
    """The page says why it ends, and needs the room."""
    _run(model, monitor)


def _go_to(step: int, model: TrainerModel, monitor: Monitor) -> str | None:
    limit = model.recipe.vocab_size
    model.go_to(step, **monitor.keywords)
    now = model.snapshot()
    if now.step < step:
        return _why_stopped(model)
    return sentences(*now.notes) if now.notes and model.recipe.vocab_size > limit else None


def _prune_to(size: int, model: TrainerModel, monitor: Monitor) -> str | None:
    if size < model.recipe.vocab_size:
        model.set_limits(vocab_size=size)
    now = model.snapshot()
    model.go_to(min(now.step_at(size), now.known_steps), **monitor.keywords)
    while model.vocab_size > size and not model.stopped:
        _forward(1, model, monitor)
    if size == model.recipe.vocab_size:
        return _run(model, monitor)
    return None


class PlaybackHandler(Handler):
    @handles(NextStepRequest)
    def forward(self, request: NextStepRequest) -> None:
        self._step(partial(_forward, 1))

    @handles(PreviousStepRequest)
    def back(self, request: PreviousStepRequest) -> None:
        self._step(_back)

    def _step(self, work: Work) -> None:
        if active := self.scene.active:
            self.store.say(tr("{name} does not step. v returns to the run that does.", name=active.name))
        self.store.pause()
        self.store.steps_asked += 1
        self.store.worker.submit(ModelJob(work, failed=self._halt))

    def _halt(self, error: BaseException) -> None:
        self.store.pause()
        if isinstance(error, TokuiError):
            self.store.say(str(error))
        else:
            self.store.fail(error)

    @handles(PlaybackRequest)
    def play_or_pause(self, request: PlaybackRequest) -> None:
        if self.scene.playing:
            self.store.pause()
        else:
            self.scene.require_rest()
            self.store.change(playing=True)
            self._tick()

    def _tick(self) -> None:
        if not self.scene.playing:
            return
        interval = max(FRAME, 1 / self.scene.speed)
        count = round(self.scene.speed * interval) if self.scene.require_run().recipe.traits.merges else 1
        if self.store.worker.idle:
            self.store.worker.submit(ModelJob(partial(_forward, count), failed=self._halt))
        self.store.after("play", interval, self._tick)

    @handles(SpeedRequest)
    def change_speed(self, request: SpeedRequest) -> None:
        index = SPEEDS.index(self.scene.speed) + request.by
        self.store.change(speed=SPEEDS[max(0, min(len(SPEEDS) - 1, index))])
        self._tick()

    @handles(TargetRequest)
    def run_to_target(self, request: TargetRequest) -> None:
        self.store.move(_run_in_lesson if self.scene.bookmark else _run)

    @handles(StepRequest)
    def go_to(self, request: StepRequest) -> None:
        self.store.move(partial(_go_to, request.step))

    @handles(SizeRequest)
    def prune_to(self, request: SizeRequest) -> None:
        if request.size < (least := self.scene.require_run().least_size):
            raise TokuiError(tr("Unigram keeps every single symbol, so this run needs {least:,} tokens.", least=least))
        self.store.move(partial(_prune_to, request.size))

    @handles(CandidatesRequest)
    def list_candidates(self, request: CandidatesRequest) -> None:
        if (request.wanted, request.containing) != (self.scene.candidates_wanted, self.scene.candidate_filter):
            self.store.change(candidates_wanted=request.wanted, candidate_filter=request.containing)
            self.store.worker.list_candidates(request.wanted, request.containing)
