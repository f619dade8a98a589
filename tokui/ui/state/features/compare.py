"""The run is compared with other tokenizers, and with a run on the text as it was before cleaning."""

from functools import partial
from typing import TYPE_CHECKING

from tokui.core.errors import TokuiError
from tokui.core.i18n import on_lines, tr
from tokui.core.progress import Monitor
from tokui.core.redaction import masked
from tokui.model import TrainerModel
from tokui.tasks.compare import Fitted, UnfilteredRun, fit
from tokui.tokenizer.recipe import ALGORITHMS, Recipe
from tokui.tokenizer.tokenizer import Tokenizer
from tokui.training.trainer import Snapshot
from tokui.ui.state.features.typed_text import FillRequest
from tokui.ui.state.requests import Request
from tokui.ui.state.scene import Scene
from tokui.ui.state.store import Handler, handles

if TYPE_CHECKING:
    from tokui.analysis.metrics import Metrics
    from tokui.tasks.compare import Trial


QUICK_BYTES = 2_000_000


class NamedTokenizersRequest(Request):
    names: tuple[str, ...]


class NewTokenizerRequest(Request):
    name: str
    """It names a tokenizer to open, or an algorithm to train with."""
    use: bool = False


class ActiveTokenizerRequest(Request):
    tokenizer: Tokenizer


class NextTokenizerRequest(Request):
    """Use the next of `Scene.tokenizers`."""


class TokenizerRemovalRequest(Request):
    tokenizer: Tokenizer


class MetricsRequest(Request):
    """Add to `Scene.figures` a row that it lacks, unless the run is moving."""


class ChatViewRequest(Request):
    """Show the typed text as a conversation, or stop doing so."""


class ChatFileRequest(Request):
    """Put a file's first conversation in the Tokenize pane, and show it as one."""

    name: str
    most_characters: int


class UnfilteredRunRequest(Request):
    """Train once more without the filters, unless `Scene.unfiltered` has that run already."""

    only_if_quick: bool
    """This is set when a pane wants the run, and the user has not asked for it."""


class ComparisonHandler(Handler):
    _is_measuring = False

    def scene_changed(self, before: Scene) -> None:
        if self.scene.has_new_corpus(before):
            self._keep([other for other in self.scene.others if not isinstance(other, Fitted)])
        base, earlier = (scene.run and scene.run.tokenizer.base for scene in (self.scene, before))
        if base is not earlier:
            self._keep([other for other in self.scene.others if other is not earlier])
            if base:
                self._arrive(base)

    def _keep(self, others: list[Tokenizer]) -> None:
        self.store.change(others=tuple(others), active=self.scene.active if self.scene.active in others else None)

    def _arrive(self, tokenizer: Tokenizer, use: bool = False) -> None:
        """Add a tokenizer, in place of any that has the same name."""
        scene = self.scene
        others = [other for other in scene.others if other.name != tokenizer.name]
        replaces_active = scene.active is not None and scene.active.name == tokenizer.name
        self.store.change(others=(*others, tokenizer), active=tokenizer if use or replaces_active else scene.active)

    @handles(NamedTokenizersRequest)
    def open(self, request: NamedTokenizersRequest) -> None:
        """They open one after the other, so that they keep their order and one failure spoils nothing else."""
        names = request.names

        def go_on(tokenizer: Tokenizer) -> None:
            self._arrive(tokenizer)
            if tokenizer.warnings:
                self.store.say(on_lines(tokenizer.warnings), seconds=10)
            self.open(NamedTokenizersRequest(names[1:]))

        def failed(error: BaseException) -> None:
            self.store.fail(error)
            self.open(NamedTokenizersRequest(names[1:]))

        if names:
            from tokui.formats.load import open_tokenizer

            self.store.background.start(f"open:{names[0]}", lambda _: open_tokenizer(names[0]), go_on, failed)

    @handles(NewTokenizerRequest)
    def add(self, request: NewTokenizerRequest) -> None:
        name = request.name

        def train(model: TrainerModel, monitor: Monitor) -> Fitted:
            return fit(model, name, monitor)

        def done(fitted: Fitted) -> None:
            self._arrive(fitted, request.use)
            if fitted.vocab_size < (size := fitted.run.recipe.vocab_size):
                reached = fitted.vocab_size
                self.store.say(
                    tr(
                        "{name} finds only {reached:,} of the {size:,} tokens in this corpus.",
                        name=name,
                        reached=reached,
                        size=size,
                    )
                )

        if name in ALGORITHMS.keys() - {Recipe.algorithm}:
            self.scene.require_run()
            self.store.submit(train, done)
            self.store.say(tr("{name} trains in one go here, to compare with. To step through it, press A.", name=name))
        else:
            self.store.say(tr("Opening {name}", name=masked(name)), seconds=1.5)
            self.open(NamedTokenizersRequest((name,)))

    @handles(ActiveTokenizerRequest)
    def use(self, request: ActiveTokenizerRequest) -> None:
        self.store.change(active=request.tokenizer if request.tokenizer in self.scene.others else None)

    @handles(NextTokenizerRequest)
    def use_next(self, request: NextTokenizerRequest) -> None:
        tokenizers, current = self.scene.tokenizers, self.scene.tokenizer
        if len(tokenizers) < 2 or current is None:
            raise TokuiError(tr("There is no other tokenizer. Add one on the Compare tab: 3, then a."))
        self.use(ActiveTokenizerRequest(tokenizers[(tokenizers.index(current) + 1) % len(tokenizers)]))

    @handles(TokenizerRemovalRequest)
    def remove(self, request: TokenizerRemovalRequest) -> None:
        if request.tokenizer not in self.scene.others:
            raise TokuiError(tr("That is the tokenizer being trained, which stays."))
        self._keep([other for other in self.scene.others if other is not request.tokenizer])

    @handles(MetricsRequest)
    def measure(self, request: MetricsRequest) -> None:
        """Only one trial runs at a time. A trial cannot be stopped, so threads would pile up while the user steps."""
        from tokui.tasks.compare import trials_of

        scene = self.scene
        if self._is_measuring or scene.progress or scene.playing:
            return
        trial = next((trial for trial in trials_of(scene.tokenizers, scene.run) if trial not in scene.figures), None)
        if trial is None:
            return

        def failed(error: BaseException) -> None:
            self._record(trial, None)
            self.store.fail(error)

        self._is_measuring = True
        self.store.background.start("metrics", lambda _: trial.measure(), partial(self._record, trial), failed)

    def _record(self, trial: "Trial", metrics: "Metrics | None") -> None:
        """The figures of tokenizers and sources that have gone are dropped."""
        from tokui.tasks.compare import trials_of

        self._is_measuring = False
        known = {**self.scene.figures, trial: metrics}
        wanted = trials_of(self.scene.tokenizers, self.scene.run)
        self.store.change(figures={trial: known[trial] for trial in wanted if trial in known})

    @handles(ChatViewRequest)
    def toggle_chat(self, request: ChatViewRequest) -> None:
        self.store.change(shows_chat=not self.scene.shows_chat)

    @handles(ChatFileRequest)
    def load_chat(self, request: ChatFileRequest) -> None:
        from tokui.corpus.chat.parse import chat_text, read_chat

        text, limit = chat_text(read_chat(request.name)), request.most_characters
        if len(text) > limit:
            raise TokuiError(
                tr("That conversation is over {limit:,} characters. `tokui encode --chat` takes it.", limit=limit)
            )
        self.store.post(FillRequest(text))
        self.store.change(shows_chat=True)


class UnfilteredRunHandler(Handler):
    _under_way: UnfilteredRun | None = None
    _failed: UnfilteredRun | None = None
    """A run that failed is tried again only if the user asks."""

    def _is_quick(self, run: Snapshot) -> bool:
        return run.origin.bytes <= QUICK_BYTES and not run.origin.selection.is_piped and not self.scene.progress

    @handles(UnfilteredRunRequest)
    def train_unfiltered(self, request: UnfilteredRunRequest) -> None:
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

        # It runs in the model's thread, so that it shows its progress and Esc stops it.
        self.store.submit(lambda model, monitor: wanted.train(monitor), done, failed)
        self._under_way = wanted
