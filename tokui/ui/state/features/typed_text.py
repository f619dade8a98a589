"""Keep the text of the Tokenize pane tokenized, as the text and the tokenizer change."""

import textwrap
from functools import partial

from rich.cells import cell_len

from tokui.analysis.tokenized import Tokenized, tokenized
from tokui.core.errors import TokuiError
from tokui.core.suspects import find_suspects
from tokui.core.text import wrap_cells
from tokui.corpus.spool import Spool
from tokui.tokenizer.definition import Model
from tokui.ui.state.requests import Request
from tokui.ui.state.scene import Scene
from tokui.ui.state.store import Handler, handles

QUICK_TEXT = 2000  # A text of more characters is tokenized off the event loop.
QUICK_BY_MODEL = {Model.WORDPIECE: 600, Model.UNIGRAM: 300}  # These try many tokens at every place.
SUGGESTED_CELLS = 44


class EditRequest(Request):
    """The user has changed what the field holds."""

    text: str


class FillRequest(Request):
    """Put this text in the field."""

    text: str
    ids: tuple[int, ...] = ()


def _opening_words(spool: Spool) -> str:
    lines = (line.strip() for text in spool.excerpts(1, 2000) for line in text.splitlines())
    first = next((textwrap.wrap(line, SUGGESTED_CELLS)[0] for line in lines if len(line) > 3), "")
    return wrap_cells(first, SUGGESTED_CELLS, cell_len)[0]


class TypedTextHandler(Handler):
    @handles(EditRequest)
    def edit(self, request: EditRequest) -> None:
        self.store.change(text=request.text, ids=())

    @handles(FillRequest)
    def fill(self, request: FillRequest) -> None:
        self.store.change(text=request.text, ids=request.ids, fills=self.scene.fills + 1)

    def scene_changed(self, before: Scene) -> None:
        run = self.scene.run
        is_untouched = self.scene.text in ("", self.scene.suggestion)
        if run and run.corpus and self.scene.has_new_corpus(before) and is_untouched:
            self.store.change(suggestion=_opening_words(run.corpus.spool))
            self.fill(FillRequest(self.scene.suggestion))
        has_new_tokenizer = self.scene.tokenizer is not before.tokenizer
        if has_new_tokenizer and self.scene.ids:
            self.store.change(ids=())  # They were ids of the earlier tokenizer.
        if has_new_tokenizer or (self.scene.text, self.scene.ids) != (before.text, before.ids):
            self._tokenize()

    def _tokenize(self) -> None:
        tokenizer, text, ids = self.scene.tokenizer, self.scene.text, self.scene.ids
        self.store.background.cancel("tokenize")

        def show(found: Tokenized) -> None:
            self.store.change(tokenized=found)

        def refused(error: BaseException) -> None:
            show(Tokenized(tokenizer, text))
            self.store.fail(error)

        if tokenizer is None:
            show(Tokenized(None, text))
        elif ids:
            show(Tokenized(tokenizer, text, tuple(tokenizer.tokens_of(ids)), suspects=find_suspects(text)))
        elif len(text) > QUICK_BY_MODEL.get(tokenizer.model, QUICK_TEXT) or tokenizer.pipeline.may_backtrack:
            self.store.background.start("tokenize", partial(tokenized, tokenizer, text), show, refused)
        else:
            try:
                show(tokenized(tokenizer, text))
            except TokuiError as error:
                refused(error)
