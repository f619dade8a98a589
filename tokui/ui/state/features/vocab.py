"""Filter, sort and check the vocabulary of the tokenizer in use, off the event loop where that is slow."""

from contextlib import suppress
from typing import TYPE_CHECKING

from tokui.analysis.vocab import TokenUsage, VocabEntry, VocabListing, VocabQuery, VocabTable
from tokui.core.errors import TokuiError
from tokui.core.progress import SILENT, Monitor
from tokui.corpus.spool import Spool
from tokui.tokenizer.tokenizer import Tokenizer
from tokui.training.trainer import Snapshot
from tokui.ui.state.requests import Request
from tokui.ui.state.store import Handler, handles

if TYPE_CHECKING:  # These are slow to import.
    from tokui.analysis.under_trained import RowScores
    from tokui.tasks.check import Checkup

QUICK_TOKENS = 8192  # This many are listed in a few milliseconds, so the list never lags behind a key.


class ListingRequest(Request):
    """Bring `Scene.listing` up to date. Sending it again costs nothing."""

    query: VocabQuery


class EntryRequest(Request):
    entry: VocabEntry | None


class CheckRequest(Request):
    """Bring `Scene.checkup` up to date. Only this fetches a model's rows from the Hub."""


class VocabHandler(Handler):
    _asked: tuple[Tokenizer | None, Snapshot | None, Spool | None, VocabQuery] | None = None
    _usage: TokenUsage | None = None
    _scored: "tuple[Tokenizer, RowScores | None] | None" = None
    _checked_in = ""
    """The last checkup is worded in this language."""

    def _scores_of(self, tokenizer: Tokenizer, monitor: Monitor) -> "RowScores | None":
        from tokui.analysis.under_trained import scores_of

        if (checked := self.scene.checked) and checked[0] is tokenizer:
            return checked[1].scores
        if (scored := self._scored) is None or scored[0] is not tokenizer:
            scored = tokenizer, None
            with suppress(TokuiError, OSError):  # The findings say why the weights cannot be read.
                scored = tokenizer, scores_of(tokenizer, monitor, may_fetch=False)
            self._scored = scored
        return scored[1]

    def _usage_of(self, tokenizer: Tokenizer, spool: Spool, monitor: Monitor) -> TokenUsage:
        usage = self._usage
        if usage is None or (usage.tokenizer, usage.spool) != (tokenizer, spool):
            usage = self._usage = TokenUsage(tokenizer, spool, monitor)
        return usage

    @handles(ListingRequest)
    def list_tokens(self, request: ListingRequest) -> None:
        scene, tokenizer, query = self.scene, self.scene.tokenizer, request.query
        run = None if scene.active else scene.run
        spool = scene.run.corpus.spool if scene.active and scene.run and scene.run.corpus else None
        if (tokenizer, run, spool, query) == self._asked:
            return
        self._asked = tokenizer, run, spool, query
        self.store.background.cancel("listing")
        if tokenizer is None:
            self._show(None)
            return

        def select(monitor: Monitor) -> VocabListing:
            usage = None
            if spool:
                with suppress(TokuiError):  # A vocabulary of characters may lack one of the corpus's.
                    usage = self._usage_of(tokenizer, spool, monitor)
            scores = self._scores_of(tokenizer, monitor) if tokenizer.files else None
            return VocabTable(tokenizer, run, usage, scores).select(query, monitor)

        if tokenizer.vocab_size <= QUICK_TOKENS and spool is None and not query.pattern and not tokenizer.model_config:
            self._show(select(SILENT))
        else:
            self.store.background.start("listing", select, self._show)

    def _show(self, listing: VocabListing | None) -> None:
        self.store.change(listing=listing)

    @handles(CheckRequest)
    def check(self, request: CheckRequest) -> None:
        from tokui.tasks.check import check_tokenizer

        tokenizer, locale = self.scene.tokenizer, self.scene.locale
        if tokenizer is None or not self.scene.can_check or (self.scene.checkup and self._checked_in == locale):
            return

        def arrive(checkup: "Checkup") -> None:
            self._checked_in = locale
            self.store.change(checked=(tokenizer, checkup))
            asked, self._asked = self._asked, None  # The rows may have only now been fetched.
            self.list_tokens(ListingRequest(asked[-1] if asked else VocabQuery()))

        self.store.background.start(
            "check", lambda monitor: check_tokenizer(tokenizer, None, monitor), arrive, interruptible=True
        )

    @handles(EntryRequest)
    def point_at(self, request: EntryRequest) -> None:
        entry = request.entry
        subject = (entry.token,) if entry and entry.table.run else ()
        if (entry, subject) != (self.scene.entry, self.scene.subject):
            self.store.change(entry=entry, subject=subject)
