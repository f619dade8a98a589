"""The subject is the pair or token under a cursor. This finds where it stands in the corpus, and what surrounds it."""

from functools import partial

from tokui.analysis.corpus_tokens import next_occurrence
from tokui.core.errors import TokuiError
from tokui.core.i18n import tr
from tokui.core.progress import Monitor
from tokui.model import TrainerModel
from tokui.training.bpe.snapshot import BpeSnapshot
from tokui.training.trainer import NO_CORPUS
from tokui.ui.state.requests import Request
from tokui.ui.state.scene import Scene, Subject, Surroundings
from tokui.ui.state.store import Handler, handles
from tokui.ui.state.worker import ModelJob

REST = 0.15  # Counting visits every occurrence, so it waits until the cursor and the steps have rested this long.
CONTEXTS = 40


class SubjectRequest(Request):
    subject: tuple[int, ...]


class ScrollRequest(Request):
    place: int
    found: int | None = None


class JumpRequest(Request):
    """Find where the subject next stands, and show the Train tab."""


class ContextsRequest(Request):
    """Count the subject's surroundings, once the cursor and the steps have come to rest."""


class ContextHandler(Handler):
    _counting: tuple[BpeSnapshot, Subject] | None = None

    def scene_changed(self, before: Scene) -> None:
        if self.scene.has_new_corpus(before):
            self.store.background.cancel("jump")
            self.store.change(place=0, found=None)
        run, earlier = self.scene.run, before.run
        if run is None or earlier is None or run.tokenizer is earlier.tokenizer:
            return
        if run.recipe.algorithm != earlier.recipe.algorithm:
            self.store.change(subject=(), contexts=None)
        elif not run.recipe.traits.merges and before.known_subject:  # Unigram's ids change at every step.
            token = run.find(earlier.vocabulary.data(before.known_subject[0]))
            self.store.change(subject=() if token is None else (token,))

    @handles(SubjectRequest)
    def point_at(self, request: SubjectRequest) -> None:
        if request.subject != self.scene.subject:
            self.store.change(subject=request.subject)

    @handles(ScrollRequest)
    def scroll_text(self, request: ScrollRequest) -> None:
        self.store.change(place=request.place, found=request.found)

    @handles(JumpRequest)
    def jump(self, request: JumpRequest) -> None:
        scene, run, subject = self.scene, self.scene.require_run(), self.scene.known_subject
        if run.corpus is None:
            raise TokuiError(tr(NO_CORPUS))
        if not subject and not run.recipe.traits.merges:
            raise TokuiError(tr("Put the cursor on a piece that is still in the vocabulary."))
        if not subject:
            raise TokuiError(tr("Put the cursor on a pair or a token first."))
        if len(subject) == 1 and not run.token_counts[subject[0]]:
            raise TokuiError(tr("That token stands nowhere in the corpus at this step."))

        def arrive(place: int | None) -> None:
            if place is None:
                self.store.say(tr("It stands nowhere in the corpus as that is written."))
            else:
                self.store.change(found=place)

        after = scene.place - 1 if scene.found is None else scene.found
        search = partial(next_occurrence, run.corpus.spool, run.tokenizer, subject, after)
        self.store.background.start("jump", search, arrive, interruptible=True)
        self.store.change(tab="train")

    @handles(ContextsRequest)
    def count_contexts(self, request: ContextsRequest) -> None:
        scene, run, subject = self.scene, self.scene.merging, self.scene.known_subject
        if run is None or run.corpus is None or not subject or scene.progress or scene.playing:
            return
        if (run, subject) != self._counting:
            self._counting = run, subject
            self.store.after("contexts", REST, partial(self._count, run, subject))

    def _count(self, run: BpeSnapshot, subject: Subject) -> None:
        def work(model: TrainerModel, monitor: Monitor) -> Surroundings | None:
            if model.tokenizer is not run.tokenizer:
                return None
            return Surroundings(run, subject, tuple(model.contexts(subject, CONTEXTS)))

        self.store.worker.submit(ModelJob(work, lambda found: self.store.change(contexts=found), changes_model=False))
