"""All that the panes draw from. A change makes a new scene."""

from dataclasses import dataclass, field

from tokui.bpe.queries import Context
from tokui.bpe.vocabulary import Vocabulary
from tokui.corpus.options import ReadOptions
from tokui.encoders.base import Encoder
from tokui.formats.export import Export
from tokui.progress import Progress
from tokui.recipe import Recipe
from tokui.snapshot import Snapshot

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
    exported: Vocabulary | None = None

    @property
    def encoder(self) -> Encoder | None:
        return self.run.encoder if self.run else None

    @property
    def unapplied(self) -> bool:
        return self.run is not None and (self.recipe, self.options) != (self.run.recipe, self.run.origin.options)

    @property
    def known_subject(self) -> Subject:
        """Going back can take the subject's tokens away."""
        return self.subject if self.run and max(self.subject, default=0) < self.run.vocabulary.size else ()
