"""Plays a lesson: sets each page up, and watches the scene for what it waits for.

A lesson trains a model of its own. The learner's is set aside, whole, and is still the one that is saved.

Requests of someone who takes a lesson.
"""

from collections.abc import Callable
from functools import partial

from tokui.core.errors import Cancelled, TokuiError
from tokui.core.i18n import tr
from tokui.core.progress import Monitor
from tokui.corpus.loader import Corpus
from tokui.model import TrainerModel
from tokui.runs.typed_texts import store_text
from tokui.tasks.lessons.lesson import Lesson, Stage
from tokui.ui.state.bookmark import Bookmark, has_recipe_of, is_at_step_of, is_on_the_way, points_at_token_of
from tokui.ui.state.requests import Request, Say
from tokui.ui.state.scene import Scene
from tokui.ui.state.store import Handler, handles
from tokui.ui.state.worker import Job


class StartLesson(Request):
    lesson: Lesson


class Predict(Request):
    choice: str


class TurnPage(Request):
    by: int
    """With 0 the page starts again."""


class ResetScreen(Request):
    """Put the explorer back as the page expects it."""


class SkipAhead(Request):
    """Pass over the question, or have the action done."""


class LeaveLesson(Request):
    """Return to the run that the lesson has set aside."""


class Learning(Handler):
    _own_scene: Scene | None = None
    """As the learner left it."""
    _loaded: tuple[str, Corpus | None] = ("", None)
    """The last corpus that a lesson named, and what came of loading it. It belongs to the model's thread."""

    def _bookmark(self) -> Bookmark:
        if self.scene.bookmark is None:
            raise TokuiError(tr("No lesson is under way. F9 starts one."))
        return self.scene.bookmark

    @handles(StartLesson)
    def start(self, request: StartLesson) -> None:
        self._set_up(Bookmark.at(request.lesson, 0))

    @handles(Predict)
    def predict(self, request: Predict) -> None:
        self._answer(request.choice)

    def _answer(self, choice: str | None) -> None:
        bookmark = self._bookmark()
        self._set_up(bookmark._replace(prediction=choice, phase="do" if bookmark.page.do else "say"))

    @handles(TurnPage)
    def turn_page(self, request: TurnPage) -> None:
        bookmark = self._bookmark()
        if (number := bookmark.number + request.by) < len(bookmark.lesson.pages):
            self._set_up(Bookmark.at(bookmark.lesson, max(0, number)))
        else:
            self.leave(LeaveLesson())

    @handles(ResetScreen)
    def reset_screen(self, request: ResetScreen) -> None:
        self._set_up(self._bookmark())

    @handles(SkipAhead)
    def skip_ahead(self, request: SkipAhead) -> None:
        bookmark = self._bookmark()
        if bookmark.phase == "ask":
            self._answer(None)
        elif bookmark.phase == "do":
            self._set_up(bookmark._replace(phase="say"))
        else:
            self.turn_page(TurnPage(1))

    def _set_up(self, bookmark: Bookmark) -> None:
        if self._own_scene is None:
            self.scene.require_rest()  # The learner's own work is never stopped.
            self._own_scene = self.scene
        elif self.scene.progress:
            self.store.worker.stop()
        self.store.pause()
        waiting = bookmark._replace(corpus=None, has_strayed=False)
        self.store.change(bookmark=waiting)
        work = partial(self._bring_model_to, bookmark.stage)
        self.store.worker.submit(Job(work, partial(self._show, waiting), partial(self._fail, waiting)))

    def _bring_model_to(self, stage: Stage, model: TrainerModel, monitor: Monitor) -> Corpus | None:
        """In the model's thread."""
        run = model.snapshot() if self.store.set_aside and model.loaded else None
        if not (run and (stage.corpus, run.corpus) == self._loaded and run.recipe == stage.recipe and not run.steered):
            fresh = TrainerModel(stage.recipe)
            fresh.load(store_text(stage.corpus) if stage.is_inline else stage.corpus, **monitor.keywords)
            self.store.set_aside = self.store.set_aside or model
            self.store.worker.model = model = fresh
            run = fresh.snapshot()
            self._loaded = stage.corpus, run.corpus
            if run.warnings:
                self.store.post(Say(run.warnings[0]))
        if stage.step is None:
            model.run(**monitor.keywords)
        else:
            model.go_to(stage.step, **monitor.keywords)
        return self._loaded[1]

    def _show(self, bookmark: Bookmark, corpus: Corpus | None) -> None:
        if self.scene.bookmark is not bookmark:  # A later key has moved on.
            return
        stage = bookmark.stage
        self.store.change(bookmark=bookmark._replace(corpus=corpus), tab=stage.tab, active=None)
        if stage.text is not None and stage.text != self.scene.text:
            self._fill(stage.text)

    def _fill(self, text: str) -> None:
        self.store.change(text=text, ids=(), fills=self.scene.fills + 1)

    def _fail(self, bookmark: Bookmark, error: BaseException) -> None:
        if self.scene.bookmark is not bookmark:
            return
        if isinstance(error, Cancelled) and self.store.set_aside:
            self.store.change(bookmark=bookmark._replace(corpus=self._loaded[1]))
        else:
            self.leave(LeaveLesson())
            self.store.fail(error)

    def _submit_for_certain(self, work: Callable[[], None], done: Callable[[], None] = lambda: None) -> None:
        """Esc cancels the jobs that wait, and must not strand the learner's run."""

        def failed(error: BaseException) -> None:
            if isinstance(error, Cancelled):
                self._submit_for_certain(work, done)
            else:
                self.store.fail(error)

        self.store.worker.submit(Job(lambda model, monitor: work(), lambda _: done(), failed))

    @handles(LeaveLesson)
    def leave(self, request: LeaveLesson) -> None:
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

    def _shows(self, stage: Stage) -> bool:
        scene, run = self.scene, self.scene.require_run()
        has_text = stage.text in (None, scene.text.strip())
        return has_recipe_of(stage, run) and is_at_step_of(stage, run) and has_text and scene.tab == stage.tab

    def _is_on_track(self, bookmark: Bookmark) -> bool:
        if bookmark.phase != "do":
            return self._shows(bookmark.stage)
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
        if bookmark.phase == "do" and is_done:
            self.store.pause()
            bookmark = bookmark._replace(phase="say")
        bookmark = bookmark._replace(has_strayed=not (is_the_lessons and self._is_on_track(bookmark)))
        if bookmark != scene.bookmark:
            self.store.change(bookmark=bookmark)
