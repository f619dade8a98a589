"""Intentions about tokenizers other than the one that is being stepped."""

from functools import partial

from tokui.core.errors import TokuiError
from tokui.core.progress import Monitor
from tokui.formats.opening import open_tokenizer
from tokui.model import TrainerModel
from tokui.tokenizer.recipe import ALGORITHMS
from tokui.tokenizer.value import Tokenizer
from tokui.ui.state.session import Session


class Comparing:
    def __init__(self, session: Session) -> None:
        self._session = session

    def _arrive(self, tokenizer: Tokenizer, use: bool = False) -> None:
        scene = self._session.scene
        others = [other for other in scene.others if other.name != tokenizer.name]
        replaces_active = scene.active is not None and scene.active.name == tokenizer.name
        self._session.change(others=(*others, tokenizer), active=tokenizer if use or replaces_active else scene.active)

    def open(self, names: tuple[str, ...]) -> None:
        """One after the other, so that they keep their order and one failure spoils nothing else."""

        def go_on(tokenizer: Tokenizer) -> None:
            self._arrive(tokenizer)
            self.open(names[1:])

        def failed(error: BaseException) -> None:
            self._session.fail(error)
            self.open(names[1:])

        if names:
            self._session.errands.start(f"open {names[0]}", lambda _: open_tokenizer(names[0]), go_on, failed)

    def add(self, name: str, use: bool = False) -> None:
        def fit(model: TrainerModel, monitor: Monitor) -> Tokenizer:
            return model.fit(name, **monitor.keywords)

        if name in ALGORITHMS[1:]:
            self._session.submit(fit, partial(self._arrive, use=use))
            self._session.say(f"{name} trains in one go and does not step. The steps on the Train tab are BPE's.")
        else:
            self._session.say(f"Opening {name}", seconds=1.5)
            self.open((name,))

    def use(self, tokenizer: Tokenizer) -> None:
        self._session.change(active=tokenizer if tokenizer in self._session.scene.others else None, ids=())

    def use_next(self) -> None:
        scene = self._session.scene
        if len(scene.tokenizers) < 2 or scene.tokenizer is None:
            raise TokuiError("There is no other tokenizer. Add one on the Compare tab: 3, then a.")
        self.use(scene.tokenizers[(scene.tokenizers.index(scene.tokenizer) + 1) % len(scene.tokenizers)])

    def remove(self, tokenizer: Tokenizer) -> None:
        scene = self._session.scene
        if tokenizer not in scene.others:
            raise TokuiError("That is the tokenizer being trained, which stays.")
        others = tuple(other for other in scene.others if other is not tokenizer)
        self._session.change(others=others, active=None if scene.active is tokenizer else scene.active, ids=())
