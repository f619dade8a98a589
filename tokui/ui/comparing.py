"""Intentions about tokenizers other than the one that is being stepped."""

from functools import partial

from tokui.encoders.base import Encoder
from tokui.errors import TokuiError
from tokui.formats.opening import open_tokenizer
from tokui.model import TrainerModel
from tokui.progress import Monitor
from tokui.recipe import ALGORITHMS
from tokui.ui.session import Session, watched


class Comparing:
    def __init__(self, session: Session) -> None:
        self._session = session

    def _arrive(self, encoder: Encoder, use: bool = False) -> None:
        scene = self._session.scene
        others = [other for other in scene.others if other.name != encoder.name]
        replaces_active = scene.active is not None and scene.active.name == encoder.name
        self._session.change(others=(*others, encoder), active=encoder if use or replaces_active else scene.active)

    def open(self, names: tuple[str, ...]) -> None:
        """One after the other, so that they keep their order and one failure spoils nothing else."""

        def go_on(encoder: Encoder) -> None:
            self._arrive(encoder)
            self.open(names[1:])

        def failed(error: BaseException) -> None:
            self._session.fail(error)
            self.open(names[1:])

        if names:
            self._session.errands.start(f"open {names[0]}", lambda _: open_tokenizer(names[0]), go_on, failed)

    def add(self, name: str, use: bool = False) -> None:
        def fit(model: TrainerModel, monitor: Monitor) -> Encoder:
            return model.fit(name, **watched(monitor))

        if name in ALGORITHMS[1:]:
            self._session.submit(fit, partial(self._arrive, use=use))
            self._session.say(f"{name} trains in one go and does not step. The steps on the Train tab are BPE's.")
        else:
            self._session.say(f"Opening {name}", seconds=1.5)
            self.open((name,))

    def use(self, encoder: Encoder) -> None:
        self._session.change(active=encoder if encoder in self._session.scene.others else None, ids=())

    def use_next(self) -> None:
        scene = self._session.scene
        if len(scene.encoders) < 2 or scene.encoder is None:
            raise TokuiError("There is no other tokenizer. Add one on the Compare tab: 3, then a.")
        self.use(scene.encoders[(scene.encoders.index(scene.encoder) + 1) % len(scene.encoders)])

    def remove(self, encoder: Encoder) -> None:
        scene = self._session.scene
        if encoder not in scene.others:
            raise TokuiError("That is the tokenizer being trained, which stays.")
        others = tuple(other for other in scene.others if other is not encoder)
        self._session.change(others=others, active=None if scene.active is encoder else scene.active, ids=())
