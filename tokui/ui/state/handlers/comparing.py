"""Tokenizers other than the one that is being stepped."""

from functools import partial
from typing import TYPE_CHECKING

from tokui.core.errors import TokuiError
from tokui.core.messages import tr
from tokui.core.privacy import masked
from tokui.core.progress import Monitor
from tokui.model import TrainerModel
from tokui.tasks.fitting import Fitted, fit
from tokui.tokenizer.recipe import ALGORITHMS
from tokui.tokenizer.value import Tokenizer
from tokui.ui.state.handlers import Handler, handles
from tokui.ui.state.requests.comparing import (
    AddTokenizer,
    LoadChat,
    MeasureTokenizers,
    OpenTokenizers,
    RemoveTokenizer,
    ToggleChat,
    UseNextTokenizer,
    UseTokenizer,
)
from tokui.ui.state.requests.text import FillText
from tokui.ui.state.scene import Scene

if TYPE_CHECKING:
    from tokui.analysis.metrics import Metrics
    from tokui.tasks.comparing import Trial


class Comparing(Handler):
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
        """It takes the place of one with the same name."""
        scene = self.scene
        others = [other for other in scene.others if other.name != tokenizer.name]
        replaces_active = scene.active is not None and scene.active.name == tokenizer.name
        self.store.change(others=(*others, tokenizer), active=tokenizer if use or replaces_active else scene.active)

    @handles(OpenTokenizers)
    def open(self, request: OpenTokenizers) -> None:
        """One after the other, so that they keep their order and one failure spoils nothing else."""
        names = request.names

        def go_on(tokenizer: Tokenizer) -> None:
            self._arrive(tokenizer)
            if tokenizer.warnings:
                self.store.say("\n".join(tokenizer.warnings), seconds=10)
            self.open(OpenTokenizers(names[1:]))

        def failed(error: BaseException) -> None:
            self.store.fail(error)
            self.open(OpenTokenizers(names[1:]))

        if names:
            from tokui.formats.opening import open_tokenizer

            self.store.background.start(f"open:{names[0]}", lambda _: open_tokenizer(names[0]), go_on, failed)

    @handles(AddTokenizer)
    def add(self, request: AddTokenizer) -> None:
        name = request.name

        def train(model: TrainerModel, monitor: Monitor) -> Tokenizer:
            return fit(model, name, monitor)

        if name in ALGORITHMS[1:]:
            self.store.submit(train, partial(self._arrive, use=request.use))
            self.store.say(tr("{name} trains in one go here, to compare with. To step through it, press A.", name=name))
        else:
            self.store.say(tr("Opening {name}", name=masked(name)), seconds=1.5)
            self.open(OpenTokenizers((name,)))

    @handles(UseTokenizer)
    def use(self, request: UseTokenizer) -> None:
        self.store.change(active=request.tokenizer if request.tokenizer in self.scene.others else None)

    @handles(UseNextTokenizer)
    def use_next(self, request: UseNextTokenizer) -> None:
        tokenizers, current = self.scene.tokenizers, self.scene.tokenizer
        if len(tokenizers) < 2 or current is None:
            raise TokuiError(tr("There is no other tokenizer. Add one on the Compare tab: 3, then a."))
        self.use(UseTokenizer(tokenizers[(tokenizers.index(current) + 1) % len(tokenizers)]))

    @handles(RemoveTokenizer)
    def remove(self, request: RemoveTokenizer) -> None:
        if request.tokenizer not in self.scene.others:
            raise TokuiError(tr("That is the tokenizer being trained, which stays."))
        self._keep([other for other in self.scene.others if other is not request.tokenizer])

    @handles(MeasureTokenizers)
    def measure(self, request: MeasureTokenizers) -> None:
        """One trial at a time: a trial cannot be stopped, so threads would pile up while the user steps."""
        from tokui.tasks.comparing import trials_of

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
        from tokui.tasks.comparing import trials_of

        self._is_measuring = False
        known = {**self.scene.figures, trial: metrics}
        wanted = trials_of(self.scene.tokenizers, self.scene.run)
        self.store.change(figures={trial: known[trial] for trial in wanted if trial in known})

    @handles(ToggleChat)
    def toggle_chat(self, request: ToggleChat) -> None:
        self.store.change(shows_chat=not self.scene.shows_chat)

    @handles(LoadChat)
    def load_chat(self, request: LoadChat) -> None:
        from tokui.corpus.chats.typed import chat_text, read_chat

        text, limit = chat_text(read_chat(request.name)), request.most_characters
        if len(text) > limit:
            raise TokuiError(
                tr("That conversation is over {limit:,} characters. `tokui encode --chat` takes it.", limit=limit)
            )
        self.store.post(FillText(text))
        self.store.change(shows_chat=True)
