"""All that the panes draw from. A change makes a new scene."""

from dataclasses import dataclass, field
from functools import cached_property
from typing import Any, NamedTuple

from tokui.core.errors import TokuiError
from tokui.core.messages import tr, translatable
from tokui.core.progress import Progress
from tokui.corpus.options import ReadOptions
from tokui.formats.export import Export
from tokui.tokenizer.fitted import Fitted
from tokui.tokenizer.recipe import Recipe
from tokui.tokenizer.value import Token, Tokenizer
from tokui.training.bpe.snapshot import BpeSnapshot
from tokui.ui.state.requests.general import Lookup, Result

NO_RUN = translatable("Open a corpus first: press o.")

Subject = tuple[int, ...]
"""One token or a pair, by id."""


class Surroundings(NamedTuple):
    run: BpeSnapshot
    subject: Subject
    rows: tuple[tuple[int | None, int | None, int], ...]
    """The token before, the token after, and how often. None is the edge of a piece."""


@dataclass(frozen=True, eq=False)
class Tokenized:
    tokenizer: Tokenizer | None = None
    text: str = ""
    tokens: tuple[Token, ...] = ()

    @cached_property
    def unknown(self) -> int:
        return sum(token.kind == "unknown" for token in self.tokens)


@dataclass(frozen=True, kw_only=True, eq=False)
class Scene:
    tab: str = ""
    """The code of the tab in view."""
    run: BpeSnapshot | None = None
    progress: Progress | None = None
    playing: bool = False
    speed: int = 5
    candidates_wanted: int = 60
    candidate_filter: str = ""
    recipe: Recipe = field(default_factory=Recipe)
    options: ReadOptions = field(default_factory=ReadOptions)
    """With `recipe`, what the Corpus tab shows. They run ahead of a slow corpus until they are applied."""
    subject: Subject = ()
    """What a cursor is on. It is marked in the corpus."""
    contexts: Surroundings | None = None
    place: int = 0
    """Where in the spool the corpus view starts."""
    found: int | None = None
    """Where the last jump landed."""
    text: str = ""
    fills: int = 0
    """How often `text` was replaced other than by typing. The field then has to follow."""
    ids: tuple[int, ...] = ()
    """Pasted ids. They stand in for the text's own until it is edited."""
    tokenized: Tokenized = field(default_factory=Tokenized)
    """It lags behind a long text."""
    results: tuple[tuple[Lookup[Any], Any], ...] = ()
    """The last lookup of each class that has ended, with its result."""

    export: Export | None = None
    exported: Tokenizer | None = None
    others: tuple[Tokenizer, ...] = ()
    active: Tokenizer | None = None
    """One of `others`, where the Tokenize pane and the Vocabulary tab use it."""

    def result_of(self, lookup: Lookup[Result]) -> Result | None:
        return next((result for ended, result in self.results if ended == lookup), None)

    def latest(self, kind: type[Lookup[Result]]) -> Result | None:
        """The last result of a class of lookups, to show until the next one comes."""
        return next((result for ended, result in self.results if type(ended) is kind), None)

    def require_rest(self) -> None:
        if self.progress:
            raise TokuiError(tr("Busy: {stage}. Esc stops that.", stage=self.progress.stage.label.lower()))

    def require_run(self) -> BpeSnapshot:
        """For actions and handlers, where an error becomes a notice."""
        if self.run is None:
            self.require_rest()
            raise TokuiError(tr(NO_RUN))
        return self.run

    @property
    def tokenizers(self) -> tuple[Tokenizer, ...]:
        return (self.run.tokenizer, *self.others) if self.run else self.others

    @property
    def tokenizer(self) -> Tokenizer | None:
        return self.active or next(iter(self.tokenizers), None)

    @property
    def fitted(self) -> Fitted | None:
        """WordPiece or Unigram, where that is in use. It is then what gets exported."""
        return self.active if isinstance(self.active, Fitted) else None

    @property
    def unapplied(self) -> bool:
        if self.run is None:
            return False
        return self.recipe != self.run.recipe or self.options != self.run.origin.selection.options

    @property
    def known_subject(self) -> Subject:
        """Going back can take the subject's tokens away."""
        return self.subject if self.run and max(self.subject, default=0) < self.run.vocabulary.size else ()

    def has_new_corpus(self, before: "Scene") -> bool:
        return self.run is not None and (before.run is None or before.run.corpus is not self.run.corpus)
