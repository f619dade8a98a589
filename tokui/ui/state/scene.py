"""All that the panes draw from. A change makes a new scene."""

from dataclasses import dataclass, field

from tokui.core.progress import Progress
from tokui.corpus.options import ReadOptions
from tokui.formats.export import Export
from tokui.tokenizer.fitted import Fitted
from tokui.tokenizer.recipe import Recipe
from tokui.tokenizer.value import Tokenizer
from tokui.training.bpe.queries import Context
from tokui.training.snapshot import Snapshot

Subject = tuple[int, ...]
"""One token or a pair, by id."""


@dataclass(frozen=True, kw_only=True)
class Scene:
    run: Snapshot | None = None
    progress: Progress | None = None
    playing: bool = False
    speed: int = 5
    recipe: Recipe = field(default_factory=Recipe)
    options: ReadOptions = field(default_factory=ReadOptions)
    """With `recipe`, what the Corpus tab shows. They run ahead of a slow corpus until they are applied."""
    subject: Subject = ()
    """What a cursor is on. It is marked in the corpus."""
    contexts: tuple[Snapshot, Subject, list[Context]] | None = None
    place: int = 0
    """Where in the spool the corpus view starts."""
    found: int | None = None
    """Where the last jump landed."""
    text: str = ""
    ids: tuple[int, ...] = ()
    """Pasted ids. They stand in for the text's own until it is edited."""
    export: Export | None = None
    exported: Tokenizer | None = None
    others: tuple[Tokenizer, ...] = ()
    active: Tokenizer | None = None
    """One of `others`, where the Tokenize pane and the Vocabulary tab use it."""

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
        return self.run is not None and (self.recipe, self.options) != (
            self.run.recipe,
            self.run.origin.selection.options,
        )

    @property
    def known_subject(self) -> Subject:
        """Going back can take the subject's tokens away."""
        return self.subject if self.run and max(self.subject, default=0) < self.run.vocabulary.size else ()
