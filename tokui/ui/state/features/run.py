"""Replace the run with one on another corpus or recipe, or with a saved one, and save it as it changes."""

import time
from dataclasses import replace
from pathlib import Path

from tokui.core.errors import TokuiError
from tokui.core.i18n import on_lines, sentences, tr, tr_n
from tokui.core.paths import is_classroom_sample, locate
from tokui.core.progress import Monitor
from tokui.core.redaction import masked
from tokui.core.shell import command_line
from tokui.core.system import NotEnoughMemory
from tokui.corpus.options import ReadOptions
from tokui.corpus.selection import Selection
from tokui.model import TrainerModel
from tokui.runs import autosave
from tokui.runs.autosave import last_run_on
from tokui.runs.run_file import is_saved_run, read_run
from tokui.runs.typed_texts import store_text
from tokui.tasks.launch import Launch, start
from tokui.tokenizer.recipe import LIMITS, Recipe
from tokui.training.trainer import NO_CORPUS
from tokui.ui.state.requests import Request
from tokui.ui.state.scene import Scene
from tokui.ui.state.store import Handler, handles
from tokui.ui.state.worker import ModelJob

SLOW = 2.0  # A load that took more seconds than this is not discarded without a question.


class LaunchRequest(Request):
    """Load or resume, with no question asked."""

    launch: Launch


class SourcesRequest(Request):
    """Open what the user has named: a corpus or a saved run."""

    sources: tuple[str, ...]


class SavedRunRequest(Request):
    """Return to the saved run that was offered when the corpus was opened."""


class SettingsRequest(Request):
    """Choose settings. They take effect now if that costs nothing, and else wait for `PendingSettingsRequest`."""

    recipe: Recipe
    options: ReadOptions


class PendingSettingsRequest(Request):
    """Apply the settings that are waiting."""


class LevelRequest(Request):
    """Start again from bytes, or from characters."""


class AlgorithmRequest(Request):
    """Start again on the same corpus."""

    algorithm: str
    score: str = "count"


class RestartRequest(Request):
    """Put these settings in force, with no question asked."""

    recipe: Recipe
    options: ReadOptions


class TypedCorpusRequest(Request):
    """Make this text the corpus."""

    text: str
    recipe: Recipe | None = None
    """Without a recipe, the one in force is used."""


class ClassroomRequest(Request):
    """Start again with the classroom recipe, or from that with the default one."""


class RunHandler(Handler):
    _recipe_changed_in_app = False
    _load_seconds = 0.0
    _offered: Path | None = None

    def scene_changed(self, before: Scene) -> None:
        run = self.scene.run
        if run and (before.run is None or before.run.recipe != run.recipe):
            self.store.change(recipe=run.recipe)
        if run and self.scene.has_new_corpus(before):
            self.store.change(options=run.origin.selection.options)

    def _warning_of_steering_lost(self, kept_pins: tuple[str, ...]) -> str | None:
        run, merging = self.scene.run, self.scene.merging
        if run is None:
            return None
        chosen = len(merging.picks) if merging else len(set(run.recipe.pins) - set(kept_pins))
        if not (chosen or run.bans):
            return None
        if merging:
            picks = tr_n("{count:,} pick", "{count:,} picks", chosen)
        else:
            picks = tr_n("{count:,} pin", "{count:,} pins", chosen)
        bans = tr_n("{count:,} ban", "{count:,} bans", len(run.bans))
        return tr("This starts again, and discards {picks} and {bans}.", picks=picks, bans=bans)

    def _warning_of_loss(self, kept_pins: tuple[str, ...] = ()) -> str | None:
        """Say what starting again would throw away, if that is worth a question."""
        if warning := self._warning_of_steering_lost(kept_pins):
            return warning
        if self._load_seconds > SLOW and not self.store.set_aside:
            seconds = self._load_seconds
            return tr("This starts again, and discards a load that took {seconds:.0f} seconds.", seconds=seconds)
        return None

    def _if_agreed(self, verb: str, request: Request) -> None:
        self.scene.require_rest()
        if warning := self._warning_of_loss(request.recipe.pins if isinstance(request, RestartRequest) else ()):
            self.store.ask(warning, verb, request)
        else:
            self.store.post(request)

    def _keep_steered_run(self, model: TrainerModel) -> None:
        if model.loaded and model.snapshot().steered:
            self.store.save()

    def _fail(self, error: BaseException, launch: Launch) -> None:
        selection = launch.selection
        if isinstance(error, NotEnoughMemory) and not launch.resume and not selection.is_piped:
            sampled = selection.with_options(replace(selection.options, sample=error.sample))
            self.store.ask(str(error), tr("Take that sample"), LaunchRequest(replace(launch, selection=sampled)))
        else:
            self.store.fail(error)

    @handles(LaunchRequest)
    def load(self, request: LaunchRequest) -> None:
        self._load(request.launch, is_new_corpus=True)

    def _load(self, launch: Launch, *, is_new_corpus: bool) -> None:
        def done(notices: list[str]) -> None:
            if is_new_corpus:
                self._show_what_was_opened()
            if notices:
                self.store.say(on_lines(notices), seconds=10)

        def failed(error: BaseException) -> None:
            if self.scene.run is None:
                self.store.change(tab="corpus")
            self._fail(error, launch)

        self.store.submit(lambda model, monitor: self._start(model, launch, monitor), done, failed)

    def _start(self, model: TrainerModel, launch: Launch, monitor: Monitor) -> list[str]:
        """Load or resume in the model's thread, and return what the user should know."""
        if launch.resume:
            self.store.saver.spared = Path(launch.resume).expanduser()
        self._keep_steered_run(model)
        began = time.monotonic()
        problem = start(model, launch, monitor)
        self._load_seconds = time.monotonic() - began
        now = model.snapshot()
        notices = now.warnings[:2]
        if launch.resume:
            self.store.stored = read_run(Path(launch.resume).expanduser())
        if problem:
            notices.append(sentences(problem, tr("You can still browse its tokens and tokenize.")))
        self._offered = None if launch.resume else last_run_on(now.origin.sha256)
        if self._offered:
            self.store.saver.spared = self._offered
            notices.append(tr("An earlier run on this corpus was saved. u returns to it."))
        if launch.tokenizers and launch.selection and not launch.selection.is_piped:
            flags = [word for name in launch.tokenizers for word in ("-t", masked(name))]
            command = command_line(["tokui", "view", *launch.selection.names, *flags])
            notices.append(tr("To read it as tokens, press V, or run: {command}", command=command))
        return notices

    def _show_what_was_opened(self) -> None:
        if self.scene.tab == "corpus":
            self.store.change(tab="train")

    @handles(SourcesRequest)
    def open(self, request: SourcesRequest) -> None:
        scene, sources = self.scene, request.sources
        recipe = scene.recipe.but(pins=()) if scene.run else scene.recipe  # Another corpus may lack the pinned pieces.
        launch = Launch(selection=Selection(sources, scene.options), changes=vars(recipe))
        recipe_was_chosen = self._recipe_changed_in_app or self.launch.preset or self.launch.changes
        to_or_from_classroom = is_classroom_sample(sources[0]) or scene.recipe.nearest_preset == "classroom"
        if len(sources) == 1 and is_saved_run(locate(sources[0])):
            launch = Launch(resume=sources[0])
        elif to_or_from_classroom and not recipe_was_chosen:
            launch = replace(launch, changes={})
        self._if_agreed(tr("Open it"), LaunchRequest(launch))

    @handles(SavedRunRequest)
    def return_to_saved_run(self, request: SavedRunRequest) -> None:
        if self._offered is None:
            raise TokuiError(tr("No earlier run on this corpus was saved."))
        load = LaunchRequest(Launch(resume=str(self._offered)))
        if self.scene.require_run().steered:
            self._if_agreed(tr("Return to it"), load)
        else:
            self.load(load)

    def _keeps_merges(self, recipe: Recipe, options: ReadOptions) -> bool:
        """A new size before the first merge chooses a new alphabet. Later it only moves the end."""
        run = self.scene.require_run()
        same_size = (recipe.vocab_size, recipe.add) == (run.recipe.vocab_size, run.recipe.add)
        same_alphabet = run.known_steps or run.steered or run.tokenizer.pipeline.is_byte_level or same_size
        same_reading = options == run.origin.selection.options and recipe.same_but_for_limits(run.recipe)
        return bool(same_reading and same_alphabet and recipe.vocab_size >= self.scene.require_run().least_size)

    @handles(SettingsRequest)
    def choose_settings(self, request: SettingsRequest) -> None:
        recipe, options = request.recipe, request.options
        self.scene.require_rest()
        self._recipe_changed_in_app |= recipe != self.scene.recipe
        self.store.change(recipe=recipe, options=options)
        if self.scene.unapplied and (self._keeps_merges(recipe, options) or not self._warning_of_loss(recipe.pins)):
            applied = self.scene.require_run().origin.selection.options
            # Other reading options may be meant for the next file, and so far only show in its preview.
            if replace(options, filters=applied.filters) == applied:
                self.restart(RestartRequest(recipe, options))

    @handles(PendingSettingsRequest)
    def apply_settings(self, request: PendingSettingsRequest) -> None:
        if not self.scene.unapplied:
            raise TokuiError(tr("There is no change to apply."))
        restart = RestartRequest(self.scene.recipe, self.scene.options)
        if self.scene.require_run().steered:
            self._if_agreed(tr("Apply"), restart)
        else:
            self.restart(restart)

    @handles(LevelRequest)
    def flip_level(self, request: LevelRequest) -> None:
        self.store.pause()
        run = self.scene.require_run()
        if run.recipe.base:
            raise TokuiError(tr("The base decides between bytes and characters."))
        if run.recipe.like:
            raise TokuiError(tr("The tokenizer of --like decides between bytes and characters."))
        recipe = run.recipe.but(level="byte" if run.recipe.level == "char" else "char", pins=())
        self._if_agreed(tr("Flip"), RestartRequest(recipe, run.origin.selection.options))

    @handles(AlgorithmRequest)
    def switch_algorithm(self, request: AlgorithmRequest) -> None:
        self.store.pause()
        run = self.scene.require_run()
        if (request.algorithm, request.score) == (run.recipe.algorithm, run.recipe.score):
            return
        if run.recipe.base or run.recipe.like or run.recipe.terms:
            raise TokuiError(tr("Only BPE takes a base, --like or terms. Empty that option in the Corpus tab first."))
        if run.corpus is None:
            raise TokuiError(tr(NO_CORPUS))
        recipe = run.recipe.edited(algorithm=request.algorithm).but(score=request.score)
        self._recipe_changed_in_app = True
        restart = RestartRequest(recipe, run.origin.selection.options)
        if run.steered:
            self._if_agreed(tr("Switch"), restart)
        else:
            self.restart(restart)

    @handles(RestartRequest)
    def restart(self, request: RestartRequest) -> None:
        recipe, selection = request.recipe, self.scene.require_run().origin.selection
        launch = Launch(selection=selection.with_options(request.options), changes=vars(recipe))
        if request.options != selection.options:
            if selection.is_piped:
                raise TokuiError(tr("Standard input cannot be read again. Save it to a file, and open that."))
            self._load(launch, is_new_corpus=False)
            return
        keeps_merges = self._keeps_merges(recipe, request.options)

        def work(model: TrainerModel, monitor: Monitor) -> None:
            if keeps_merges:
                model.set_limits(**{limit: getattr(recipe, limit) for limit in LIMITS})
                model.go_to(model.snapshot().last_allowed_step, **monitor.keywords)
            else:
                self._keep_steered_run(model)
                model.set_recipe(recipe, **monitor.keywords)

        def failed(error: BaseException) -> None:
            self.store.change(recipe=self.scene.require_run().recipe)
            self._fail(error, launch)

        self.store.submit(work, failed=failed)

    @handles(TypedCorpusRequest)
    def train_on_text(self, request: TypedCorpusRequest) -> None:
        if not request.text.strip():
            raise TokuiError(tr("There is no text to train on. Press i, type or paste some, and press F5."))
        self.store.pause()
        self.scene.require_rest()
        recipe = request.recipe or self.scene.recipe.but(pins=())
        selection = Selection((str(store_text(request.text)),))
        self.store.change(tab="train")
        self._if_agreed(tr("Train on the text"), LaunchRequest(Launch(selection=selection, changes=vars(recipe))))

    @handles(ClassroomRequest)
    def flip_classroom(self, request: ClassroomRequest) -> None:
        self.store.pause()
        self.scene.require_rest()
        run = self.scene.require_run()
        if run.recipe.base or run.recipe.like:
            raise TokuiError(tr("This run takes its recipe from a published tokenizer."))
        preset = "default" if run.recipe.nearest_preset == "classroom" else "classroom"
        kept = {name: getattr(run.recipe, name) for name in ("algorithm", "score", "vocab_size", "min_frequency")}
        self.store.change(tab="train")
        self._if_agreed(
            tr("Change the recipe"), RestartRequest(Recipe.preset(preset, **kept), run.origin.selection.options)
        )


class AutosaveHandler(Handler):
    """It saves the run within a minute of each change. Long work saves it on the way, as it reports progress."""

    _is_waiting = False

    def scene_changed(self, before: Scene) -> None:
        if self.scene.run is not before.run:
            self._save_later()

    def _save_later(self) -> None:
        if not self._is_waiting:
            self._is_waiting = True
            self.store.after("save", autosave.INTERVAL, self._save)

    def _save(self) -> None:
        self._is_waiting = False
        job = ModelJob(
            lambda model, monitor: self.store.saver.checkpoint(),
            failed=lambda error: self._save_later(),  # Esc cancels all that waits.
            changes_model=False,
        )
        self.store.worker.submit(job)
