"""Trains on typed text, and takes up the classroom recipe."""

from tokui.core.errors import TokuiError
from tokui.core.messages import tr
from tokui.corpus.selection import Selection
from tokui.runs.typed_texts import store_text
from tokui.tasks.launch import Launch
from tokui.tokenizer.recipe import Recipe
from tokui.ui.state.handlers import Handler, handles
from tokui.ui.state.requests import Request
from tokui.ui.state.requests.general import ShowTab
from tokui.ui.state.requests.opening import Load, Restart, StartAgain
from tokui.ui.state.requests.small_corpora import FlipClassroom, TrainOnText


class SmallCorpora(Handler):
    def _if_agreed(self, verb: str, request: Request) -> None:
        self.store.post(ShowTab("train"))
        self.store.post(StartAgain(verb, request))

    @handles(TrainOnText)
    def train_on_text(self, request: TrainOnText) -> None:
        if not request.text.strip():
            raise TokuiError(tr("There is no text to train on. Press i, type or paste some, and press F5."))
        self.store.pause()
        self.scene.require_rest()
        recipe = request.recipe or self.scene.recipe.but(pins=())
        selection = Selection((str(store_text(request.text)),))
        self._if_agreed(tr("Train on the text"), Load(Launch(selection=selection, changes=vars(recipe))))

    @handles(FlipClassroom)
    def flip_classroom(self, request: FlipClassroom) -> None:
        self.store.pause()
        self.scene.require_rest()
        run = self.scene.require_run()
        if run.recipe.base or run.recipe.like:
            raise TokuiError(tr("This run takes its recipe from a published tokenizer."))
        preset = "default" if run.recipe.nearest_preset == "classroom" else "classroom"
        kept = {name: getattr(run.recipe, name) for name in ("algorithm", "score", "vocab_size", "min_frequency")}
        self._if_agreed(tr("Change the recipe"), Restart(Recipe.preset(preset, **kept), run.origin.selection.options))
