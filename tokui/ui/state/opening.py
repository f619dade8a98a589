"""Intentions that replace the run: another corpus, another recipe, a saved run."""

import time
from collections.abc import Callable
from dataclasses import replace
from functools import partial
from pathlib import Path

from tokui.core.display import counted
from tokui.core.errors import TokuiError
from tokui.core.memory import TooLarge
from tokui.core.paths import is_classroom_sample, locate
from tokui.core.progress import Monitor
from tokui.corpus.options import ReadOptions
from tokui.corpus.selection import Selection
from tokui.model import TrainerModel
from tokui.runs.autosave import last_run_on
from tokui.runs.runfile import is_saved_run, read_run
from tokui.tasks.launch import Launch
from tokui.tasks.starting import start
from tokui.tokenizer.recipe import LIMITS, Recipe
from tokui.ui.state.session import Session
from tokui.ui.widgets.dialogs import Confirm

SLOW = 2.0  # Seconds of loading that are worth a question.


class Opening:
    def __init__(self, session: Session, launch: Launch, on_open: Callable[[bool], None]) -> None:
        """`on_open` learns whether a corpus was opened."""
        self._session, self._on_open = session, on_open
        self._recipe_chosen = bool(launch.preset or launch.changes)
        self._load_seconds = 0.0
        self._offered: Path | None = None

    def _stake(self) -> str | None:
        """What starting again would throw away."""
        run = self._session.scene.run
        if run and run.steered:
            return f"{counted(len(run.picks), 'pick')} and {counted(len(run.bans), 'ban')}"
        return f"a load that took {self._load_seconds:.0f} seconds" if self._load_seconds > SLOW else None

    async def _if_agreed(self, verb: str, act: Callable[[], None]) -> None:
        self._session.require_rest()
        if stake := self._stake():
            await Confirm(f"This starts again, and discards {stake}.", verb, act).show(self._session.app)
        else:
            act()

    def _keep_steered_run(self, model: TrainerModel) -> None:
        if model.loaded and model.snapshot().steered:
            self._session.save()

    def _fail(self, error: BaseException, launch: Launch) -> None:
        if isinstance(error, TooLarge) and not launch.resume and "-" not in launch.selection.sources:
            smaller = replace(
                launch, selection=launch.selection.with_options(replace(launch.selection.options, sample=error.sample))
            )
            offer = Confirm(str(error), "Take that sample", partial(self.start, smaller))
            self._session.app.call_later(offer.show, self._session.app)
        else:
            self._session.fail(error)

    def start(self, launch: Launch, *, reloading: bool = False) -> None:
        session = self._session

        def work(model: TrainerModel, monitor: Monitor) -> list[str]:
            self._keep_steered_run(model)
            began = time.monotonic()
            problem = start(model, launch, monitor)
            self._load_seconds, now = time.monotonic() - began, model.snapshot()
            notices = list(now.corpus.report.warnings[:2]) if now.corpus else []
            if launch.resume:
                session.stored = read_run(Path(launch.resume).expanduser())
            if problem:
                notices.append(f"{problem} You can still browse its merges and tokenize.")
            self._offered = None if launch.resume else last_run_on(now.origin.sha256)
            return notices + ["An earlier run on this corpus was saved. u returns to it."] * bool(self._offered)

        def done(notices: list[str]) -> None:
            if not reloading:
                self._on_open(True)
            if notices:
                session.say("\n".join(notices), seconds=10)

        def failed(error: BaseException) -> None:
            self._on_open(False)
            self._fail(error, launch)

        session.submit(work, done, failed)

    async def open(self, sources: tuple[str, ...]) -> None:
        scene = self._session.scene
        launch = Launch(selection=Selection(sources, scene.options), changes=vars(scene.recipe))
        if len(sources) == 1 and is_saved_run(locate(sources[0])):
            launch = Launch(resume=sources[0])
        elif not self._recipe_chosen and (
            is_classroom_sample(sources[0]) or scene.recipe.nearest_preset == "classroom"
        ):
            launch = replace(launch, changes={})
        await self._if_agreed("Open it", partial(self.start, launch))

    async def return_to_saved_run(self) -> None:
        if self._offered is None:
            raise TokuiError("No earlier run on this corpus was saved.")
        act = partial(self.start, Launch(resume=str(self._offered)))
        if self._session.run.steered:
            await self._if_agreed("Return to it", act)
        else:
            act()

    def _keeps_merges(self, recipe: Recipe, options: ReadOptions) -> bool:
        """A new size before the first merge chooses a new alphabet. Later it only moves the end."""
        run = self._session.run
        same_alphabet = run.history or run.bans or recipe.level == "byte" or recipe.vocab_size == run.recipe.vocab_size
        same_reading = options == run.origin.selection.options and recipe.same_but_for_limits(run.recipe)
        return bool(same_reading and same_alphabet and recipe.vocab_size >= run.size_at(0))

    def choose(self, recipe: Recipe, options: ReadOptions) -> None:
        """Take effect now where that costs nothing. Otherwise wait for `apply`, so that changes can be collected."""
        session = self._session
        session.require_rest()
        self._recipe_chosen |= recipe != session.scene.recipe
        session.change(recipe=recipe, options=options)
        if session.scene.unapplied and (self._keeps_merges(recipe, options) or not self._stake()):
            applied = session.run.origin.selection.options
            # Other reading options may be meant for the next file, and so far only show in its preview.
            if replace(options, filters=applied.filters) == applied:
                self._apply(recipe, options)

    async def apply(self) -> None:
        scene = self._session.scene
        if not scene.unapplied:
            raise TokuiError("There is no change to apply.")
        if self._session.run.steered:
            await self._if_agreed("Apply", partial(self._apply, scene.recipe, scene.options))
        else:
            self._apply(scene.recipe, scene.options)

    async def flip_level(self) -> None:
        run = self._session.run
        recipe = run.recipe.but(level="byte" if run.recipe.level == "char" else "char")
        await self._if_agreed("Flip", partial(self._apply, recipe, run.origin.selection.options))

    def _apply(self, recipe: Recipe, options: ReadOptions) -> None:
        session, run = self._session, self._session.run
        keeps_merges = self._keeps_merges(recipe, options)
        if options != run.origin.selection.options:
            if "-" in run.origin.selection.sources:
                raise TokuiError("Standard input cannot be read again. Save it to a file, and open that.")
            self.start(
                Launch(selection=run.origin.selection.with_options(options), changes=vars(recipe)), reloading=True
            )
            return

        def work(model: TrainerModel, monitor: Monitor) -> None:
            if keeps_merges:
                model.set_limits(**{limit: getattr(recipe, limit) for limit in LIMITS})
                model.go_to(model.snapshot().last_allowed_step, **monitor.keywords)
            else:
                self._keep_steered_run(model)
                model.set_recipe(recipe, **monitor.keywords)

        def failed(error: BaseException) -> None:
            session.change(recipe=session.run.recipe)
            self._fail(error, Launch(selection=run.origin.selection.with_options(options), changes=vars(recipe)))

        session.submit(work, failed=failed)
