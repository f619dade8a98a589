"""Filters and sorts the vocabulary, off the event loop where it is large."""

from tokui.analysis.catalogue import Catalogue, Listing, Query
from tokui.core.progress import SILENT, Monitor
from tokui.tokenizer.value import Tokenizer
from tokui.training.bpe.snapshot import BpeSnapshot
from tokui.ui.state.handlers import Handler, handles
from tokui.ui.state.requests.listing import ListTokens, PointAtEntry

QUICK_TOKENS = 8192  # So many are listed in a few milliseconds, and the list is then never behind a key.


class TokenListing(Handler):
    _asked: tuple[Tokenizer | None, BpeSnapshot | None, Query] | None = None

    @handles(ListTokens)
    def list_tokens(self, request: ListTokens) -> None:
        tokenizer, query = self.scene.tokenizer, request.query
        run = None if self.scene.active else self.scene.run
        if (tokenizer, run, query) == self._asked:
            return
        self._asked = tokenizer, run, query
        self.store.background.cancel("listing")
        if tokenizer is None:
            self._show(None)
            return

        def select(monitor: Monitor) -> Listing:
            return Catalogue(tokenizer, run).select(query, monitor)

        if tokenizer.vocab_size <= QUICK_TOKENS:
            self._show(select(SILENT))
        else:
            self.store.background.start("listing", select, self._show)

    def _show(self, listing: Listing | None) -> None:
        self.store.change(listing=listing)

    @handles(PointAtEntry)
    def point_at(self, request: PointAtEntry) -> None:
        entry = request.entry
        subject = (entry.token,) if entry and entry.catalogue.run else ()
        if (entry, subject) != (self.scene.entry, self.scene.subject):
            self.store.change(entry=entry, subject=subject)
