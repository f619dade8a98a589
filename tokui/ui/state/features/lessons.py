"""Play a lesson: set each page up, and watch the scene for what the page waits for.

A lesson trains a model of its own. The learner's is set aside, whole, and is still the one that is saved.
"""

from collections.abc import Callable
from functools import partial

from tokui.core.errors import Cancelled, TokuiError
from tokui.core.i18n import tr
from tokui.core.progress import Monitor
from tokui.corpus.loader import Corpus
from tokui.model import TrainerModel
from tokui.runs.typed_texts import store_text
from tokui.tasks.lessons.lesson import Lesson, Setup
from tokui.ui.state.bookmark import Bookmark, has_recipe_of, is_at_step_of, is_on_the_way, points_at_token_of
from tokui.ui.state.features.general import NoticeRequest
from tokui.ui.state.requests import Request
from tokui.ui.state.scene import Scene
from tokui.ui.state.store import Handler, handles
from tokui.ui.state.worker import ModelJob


class LessonRequest(Request):
    lesson: Lesson


class PredictionRequest(Request):
    choice: str


class PageRequest(Request):
    by: int
    """This many pages are turned. With 0 the page starts again."""


class PageResetRequest(Request):
    """Put the explorer back as the page expects it."""


class SkipRequest(Request):
    """Pass over the question, or have the action done."""


class LessonExitRequest(Request):
    """Return to the run that the lesson has set aside."""


class LessonHandler(Handler):
    _own_scene: Scene | None = None
    """This is the scene as the learner left it, before the lesson."""
    _loaded: tuple[tuple[str, ...], Corpus | None] = (), None
    """This holds the last corpus that a lesson named, and what was loaded for it. Only the model's thread sets it."""

    def _bookmark(self) -> Bookmark:
        if self.scene.bookmark is None:
            raise TokuiError(tr("No lesson is under way. F9 starts one."))
        return self.scene.bookmark

    @handles(LessonRequest)
    def start(self, request: LessonRequest) -> None:
        self._set_up(Bookmark.at(request.lesson, 0))

    @handles(PredictionRequest)
    def predict(self, request: PredictionRequest) -> None:
        self._answer(request.choice)

    def _answer(self, choice: str | None) -> None:
        bookmark = self._bookmark()
        self._set_up(bookmark._replace(prediction=choice, part="do" if bookmark.page.do else "say"))

    @handles(PageRequest)
    def turn_page(self, request: PageRequest) -> None:
        bookmark = self._bookmark()
        if (number := bookmark.number + request.by) < len(bookmark.lesson.pages):
            self._set_up(Bookmark.at(bookmark.lesson, max(0, number)))
        else:
            self.leave(LessonExitRequest())

    @handles(PageResetRequest)
    def reset_screen(self, request: PageResetRequest) -> None:
        self._set_up(self._bookmark())

    @handles(SkipRequest)
    def skip_ahead(self, request: SkipRequest) -> None:
        bookmark = self._bookmark()
        if bookmark.part == "ask":
            self._answer(None)
        elif bookmark.part == "do":
            self._set_up(bookmark._replace(part="say"))
        else:
            self.turn_page(PageRequest(1))

    def _set_up(self, bookmark: Bookmark) -> None:
        if self._own_scene is None:
            self.scene.require_rest()  # The learner's own work is never stopped.
            self._own_scene = self.scene
        elif self.scene.progress:
            self.store.worker.stop()
        self.store.pause()
        waiting = bookmark._replace(corpus=None, has_strayed=False)
        self.store.change(bookmark=waiting)
        work = partial(self._bring_model_to, bookmark.setup)
        self.store.worker.submit(ModelJob(work, partial(self._show, waiting), partial(self._fail, waiting)))

    def _bring_model_to(self, setup: Setup, model: TrainerModel, monitor: Monitor) -> Corpus | None:
        """This runs in the model's thread."""
        run = model.snapshot() if self.store.set_aside and model.loaded else None
        if not (run and (setup.corpus, run.corpus) == self._loaded and run.recipe == setup.recipe and not run.steered):
            fresh = TrainerModel(setup.recipe)
            fresh.load(store_text(setup.corpus[0]) if setup.is_inline else setup.corpus, **monitor.keywords)
            self.store.set_aside = self.store.set_aside or model
            self.store.worker.model = model = fresh
            run = fresh.snapshot()
            self._loaded = setup.corpus, run.corpus
            if run.warnings:
                self.store.post(NoticeRequest(run.warnings[0]))
        if setup.step is None:
            model.run(**monitor.keywords)
        else:
            model.go_to(setup.step, **monitor.keywords)
        return self._loaded[1]

    def _show(self, bookmark: Bookmark, corpus: Corpus | None) -> None:
        if self.scene.bookmark is not bookmark:  # A later key has moved on.
            return
        setup = bookmark.setup
        self.store.change(bookmark=bookmark._replace(corpus=corpus), tab=setup.tab, active=None)
        if setup.text is not None and setup.text != self.scene.text:
            self._fill(setup.text)

    def _fill(self, text: str) -> None:
        self.store.change(text=text, ids=(), fills=self.scene.fills + 1)

    def _fail(self, bookmark: Bookmark, error: BaseException) -> None:
        if self.scene.bookmark is not bookmark:
            return
        if isinstance(error, Cancelled) and self.store.set_aside:
            self.store.change(bookmark=bookmark._replace(corpus=self._loaded[1]))
        else:
            self.leave(LessonExitRequest())
            self.store.fail(error)

    def _submit_for_certain(self, work: Callable[[], None], done: Callable[[], None] = lambda: None) -> None:
        """Esc cancels the jobs that wait, and must not strand the learner's run."""

        def failed(error: BaseException) -> None:
            if isinstance(error, Cancelled):
                self._submit_for_certain(work, done)
            else:
                self.store.fail(error)

        self.store.worker.submit(ModelJob(lambda model, monitor: work(), lambda _: done(), failed))

    @handles(LessonExitRequest)
    def leave(self, request: LessonExitRequest) -> None:
        self._bookmark()
        own, self._own_scene = self._own_scene, None
        self.store.pause()
        self.store.change(bookmark=None)
        if own:
            self.store.worker.stop()
            self._submit_for_certain(self._take_own_model_back, partial(self._return_to, own))

    def _take_own_model_back(self) -> None:
        """With no run of their own, the learner keeps the lesson's to play with."""
        if (own := self.store.set_aside) and own.loaded:
            self.store.worker.model = own
        self.store.set_aside = None

    def _return_to(self, own: Scene) -> None:
        if own.run and self.scene.bookmark is None:
            self.store.change(tab=own.tab, others=own.others, active=own.active, recipe=own.recipe, options=own.options)
            self._fill(own.text)

    def _give_up_own_model(self) -> None:
        """The learner has opened a corpus in the middle of a lesson, and that is their run from now on."""
        self.store.save()
        self.store.set_aside = None

    def _shows(self, setup: Setup) -> bool:
        scene, run = self.scene, self.scene.require_run()
        has_text = setup.text in (None, scene.text.strip())
        return has_recipe_of(setup, run) and is_at_step_of(setup, run) and has_text and scene.tab == setup.tab

    def _is_on_track(self, bookmark: Bookmark) -> bool:
        if bookmark.part != "do":
            return self._shows(bookmark.setup)
        scene, run, start, end = self.scene, self.scene.require_run(), bookmark.page.start, bookmark.page.end
        has_text = start.text != end.text or end.text in (None, scene.text.strip())
        has_recipe = has_recipe_of(start, run) or has_recipe_of(end, run)
        has_step = is_on_the_way(bookmark.page, run) or is_at_step_of(end, run)
        return has_recipe and has_step and has_text and scene.tab in (start.tab, end.tab)

    def scene_changed(self, before: Scene) -> None:
        scene, run, bookmark = self.scene, self.scene.run, self.scene.bookmark
        if run is None or bookmark is None or bookmark.corpus is None:
            return
        if run.corpus is not bookmark.corpus and self._own_scene:
            self._own_scene = None
            self._submit_for_certain(self._give_up_own_model)
        is_the_lessons = run.corpus is bookmark.corpus and scene.active is None
        end = bookmark.page.end
        is_done = is_the_lessons and self._shows(end) and points_at_token_of(end, run, scene.known_subject)
        if bookmark.part == "do" and is_done:
            self.store.pause()
            bookmark = bookmark._replace(part="say")
        bookmark = bookmark._replace(has_strayed=not (is_the_lessons and self._is_on_track(bookmark)))
        if bookmark != scene.bookmark:
            self.store.change(bookmark=bookmark)
