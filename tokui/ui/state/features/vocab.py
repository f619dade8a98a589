"""Filter and sort the vocabulary of the tokenizer in use, off the event loop where it is large."""

from contextlib import suppress

from tokui.analysis.vocab import TokenUsage, VocabEntry, VocabListing, VocabQuery, VocabTable
from tokui.core.errors import TokuiError
from tokui.core.progress import SILENT, Monitor
from tokui.corpus.spool import Spool
from tokui.tokenizer.tokenizer import Tokenizer
from tokui.training.trainer import Snapshot
from tokui.ui.state.requests import Request
from tokui.ui.state.store import Handler, handles

QUICK_TOKENS = 8192  # This many are listed in a few milliseconds, so the list never lags behind a key.


class ListingRequest(Request):
    """Bring `Scene.listing` up to date. Sending it again costs nothing."""

    query: VocabQuery


class EntryRequest(Request):
    entry: VocabEntry | None


class VocabHandler(Handler):
    _asked: tuple[Tokenizer | None, Snapshot | None, Spool | None, VocabQuery] | None = None
    _usage: TokenUsage | None = None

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
            return VocabTable(tokenizer, run, usage).select(query, monitor)

        if tokenizer.vocab_size <= QUICK_TOKENS and spool is None and not query.pattern:
            self._show(select(SILENT))
        else:
            self.store.background.start("listing", select, self._show)

    def _show(self, listing: VocabListing | None) -> None:
        self.store.change(listing=listing)

    @handles(EntryRequest)
    def point_at(self, request: EntryRequest) -> None:
        entry = request.entry
        subject = (entry.token,) if entry and entry.table.run else ()
        if (entry, subject) != (self.scene.entry, self.scene.subject):
            self.store.change(entry=entry, subject=subject)
