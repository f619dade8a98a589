"""A scene is all that the panes draw from. It never changes: each change makes a new one."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import TYPE_CHECKING, Any, NamedTuple, cast

from tokui.analysis.tokenized import Tokenized
from tokui.analysis.vocab import VocabEntry, VocabListing
from tokui.core.errors import TokuiError
from tokui.core.i18n import retranslated, tr, translatable
from tokui.core.locales import current_locale
from tokui.core.progress import Progress
from tokui.core.text import distinct_name
from tokui.corpus.options import ReadOptions
from tokui.corpus.selection import Selection
from tokui.tasks.compare import Fitted, UnfilteredRun
from tokui.tokenizer.recipe import Recipe
from tokui.tokenizer.tokenizer import Tokenizer
from tokui.training.bpe.snapshot import BpeSnapshot
from tokui.training.trainer import Snapshot
from tokui.ui.state.bookmark import Bookmark
from tokui.ui.state.requests import Lookup, Result

if TYPE_CHECKING:  # These are slow to import.
    from tokui.analysis.metrics import Metrics
    from tokui.analysis.under_trained import RowScores
    from tokui.formats.export import Export
    from tokui.tasks.check import Checkup
    from tokui.tasks.compare import Trial
    from tokui.tasks.prepare.run import Prepared
    from tokui.tasks.view.page import Page
    from tokui.training.unigram.snapshot import UnigramSnapshot
    from tokui.tuning.record import Tuning

PAGER = "pager"  # This is `Scene.tab` while the pager has the screen.
NO_RUN = translatable("Open a corpus first: press o.")
TRAINING_TABS = ("train", "export")

Subject = tuple[int, ...]
"""A subject is one token or a pair, by id."""


class Surroundings(NamedTuple):
    run: BpeSnapshot
    subject: Subject
    rows: tuple[tuple[int | None, int | None, int], ...]
    """Each row has the token before, the token after, and how often. None is the edge of a word."""


@dataclass(frozen=True, eq=False)
class Paging:
    name: str = ""
    file: int = 0
    files: int = 1
    page: "Page | None" = None
    problem: str = ""
    """This says why there is no page."""
    remark: str = ""
    """The last move had this to say."""
    shows_ids: bool = False
    is_side_by_side: bool = False
    came_from: str = ""
    """This tab is returned to. `tokui view` has none."""

    @property
    def has_only_ids(self) -> bool:
        return self.page is not None and self.page.source.has_only_ids

    @property
    def mode(self) -> tuple[bool, bool]:
        """The keys that can act change with this."""
        return self.is_side_by_side, self.has_only_ids


@dataclass(frozen=True, kw_only=True, eq=False, repr=False)
class Scene:
    tab: str = ""
    """This is the code of the tab in view."""
    locale: str = field(default_factory=current_locale)
    run: Snapshot | None = None
    progress: Progress | None = None
    playing: bool = False
    speed: int = 5
    steps_asked: int = 0
    """This counts steps both ways. A burst of them can end where it began, and the cursors must still start afresh."""
    candidates_wanted: int = 60
    candidate_filter: str = ""
    recipe: Recipe = field(default_factory=Recipe)
    options: ReadOptions = field(default_factory=ReadOptions)
    """The Corpus tab shows `recipe` and `options`. With a slow corpus they differ from the run's until applied."""
    subject: Subject = ()
    """A cursor is on this, and it is marked in the corpus."""
    contexts: Surroundings | None = None
    place: int = 0
    """The corpus view starts at this place in the spool."""
    found: int | None = None
    """The last jump landed at this place in the spool."""
    text: str = ""
    suggestion: str = ""
    """These opening words of the corpus are the text until the user has one."""
    fills: int = 0
    """This counts the times that `text` was replaced other than by typing. The field then has to follow."""
    ids: tuple[int, ...] = ()
    """Pasted ids stand in for the text's own until it is edited."""
    tokenized: Tokenized = field(default_factory=Tokenized)
    """This lags behind `text` while a long text is being tokenized."""
    results: tuple[tuple[Lookup[Any], Any], ...] = ()
    """This holds the last lookup of each class that has ended, with its result."""

    export: "Export | None" = None
    exported: Tokenizer | None = None
    tuning: "Tuning | None" = None
    """This is set while a model is being tuned."""
    others: tuple[Tokenizer, ...] = ()
    active: Tokenizer | None = None
    """This is the one of `others` that the Tokenize pane and the Vocabulary tab use, if they do not use the run's."""
    figures: "Mapping[Trial, Metrics | None]" = field(default_factory=dict)
    """This holds the trials that have been measured so far."""
    shows_chat: bool = False
    listing: VocabListing | None = None
    """This lags while a large vocabulary is being listed."""
    entry: VocabEntry | None = None
    """The cursor of the Vocabulary tab is on this token."""
    checked: "tuple[Tokenizer, Checkup] | None" = None
    """This is the last tokenizer that was checked, with what was found."""
    last_unfiltered: tuple[UnfilteredRun, Snapshot] | None = None
    prepared: "Prepared | None" = None
    paging: Paging | None = None
    bookmark: Bookmark | None = None
    """This is set while a lesson is under way."""

    def result_of(self, lookup: Lookup[Result]) -> Result | None:
        return next((result for ended, result in self.results if ended == lookup), None)

    def latest(self, kind: type[Lookup[Result]]) -> Result | None:
        """Return the last result of a class of lookups, to show until the next one comes."""
        return next((result for ended, result in self.results if type(ended) is kind), None)

    def require_rest(self) -> None:
        if self.progress:
            raise TokuiError(tr("Busy: {stage}. Esc stops that.", stage=self.progress.stage.label))

    def require_run(self) -> Snapshot:
        """Actions and handlers call this, and the error becomes a notice."""
        if self.run is None:
            self.require_rest()
            raise TokuiError(tr(NO_RUN))
        return self.run

    def require_corpus_files(self) -> Selection:
        run = self.require_run()
        if run.origin.selection.is_piped or run.corpus is None:
            raise TokuiError(
                tr("Data files need the corpus's own files, to read its records again. Use `tokui prepare`.")
            )
        return run.origin.selection

    @property
    def merging(self) -> BpeSnapshot | None:
        """This is the run, if it is BPE's or WordPiece's."""
        return self.run if isinstance(self.run, BpeSnapshot) else None

    @property
    def pruning(self) -> "UnigramSnapshot | None":
        return None if self.merging else cast("UnigramSnapshot | None", self.run)

    @property
    def layout(self) -> str:
        """This is the code of the tab in view, except that Unigram's Train tab has panes and a code of its own."""
        recipe = self.run.recipe if self.run else self.recipe
        return "unigram" if (self.tab, recipe.algorithm) == ("train", "unigram") else self.tab

    @property
    def tokenizers(self) -> tuple[Tokenizer, ...]:
        return (self.run.tokenizer, *self.others) if self.run else self.others

    @property
    def tokenizer(self) -> Tokenizer | None:
        return self.active or next(iter(self.tokenizers), None)

    @property
    def can_check(self) -> bool:
        """One that is being trained has no files to check."""
        return self.tokenizer is not None and bool(self.tokenizer.files or self.tokenizer.tiktoken_name)

    @property
    def checkup(self) -> "Checkup | None":
        return self.checked[1] if self.checked and self.checked[0] is self.tokenizer else None

    @property
    def row_scores(self) -> "RowScores | None":
        return self.listing.table.row_scores if self.listing else None

    def name_of(self, tokenizer: Tokenizer) -> str:
        """Give the shortest name that tells a tokenizer from the others."""
        return distinct_name(retranslated(tokenizer.name), [other.name for other in self.others])

    @property
    def is_inspector(self) -> bool:
        """Without a corpus the app only looks at tokenizers, and offers nothing that takes a run."""
        return self.run is None and self.tab not in TRAINING_TABS

    @property
    def shows_text_alone(self) -> bool:
        """With nothing to compare, the Tokenize pane gets the room of the Compare tab."""
        return self.is_inspector and self.tab == "compare" and len(self.others) < 2 and not self.shows_chat

    @property
    def fitted(self) -> Fitted | None:
        """This is the tokenizer in use, if it was trained on the Compare tab. It is then what gets exported."""
        return self.active if isinstance(self.active, Fitted) else None

    @property
    def unapplied(self) -> bool:
        if self.run is None:
            return False
        return self.recipe != self.run.recipe or self.options != self.run.origin.selection.options

    @property
    def is_filtered(self) -> bool:
        return bool(self.run and self.run.corpus and self.run.corpus.report.removed)

    @property
    def unfiltered(self) -> Snapshot | None:
        """This is the run as it would have ended without the filters, if that has been trained."""
        if self.run is None or self.last_unfiltered is None:
            return None
        trained, outcome = self.last_unfiltered
        return outcome if trained == UnfilteredRun.like(self.run) else None

    @property
    def known_subject(self) -> Subject:
        """Going back can take the subject's tokens away."""
        return self.subject if self.run and max(self.subject, default=0) < self.run.vocabulary.size else ()

    @property
    def marked(self) -> Subject:
        """This is marked in the corpus. Where a lesson hides the table, the mark would give the answer away too."""
        return () if self.bookmark and self.bookmark.hides_table else self.known_subject

    def has_new_corpus(self, before: "Scene") -> bool:
        return self.run is not None and (before.run is None or before.run.corpus is not self.run.corpus)
