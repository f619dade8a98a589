"""Filters and sorts the vocabulary, off the event loop where it is large.

Requests about the list of the tokens of the tokenizer in use.
"""

from contextlib import suppress

from tokui.analysis.vocab import Catalogue, Entry, Listing, Query, Usage
from tokui.core.errors import TokuiError
from tokui.core.progress import SILENT, Monitor
from tokui.corpus.spool import Spool
from tokui.tokenizer.tokenizer import Tokenizer
from tokui.training.algorithms import AnySnapshot
from tokui.ui.state.requests import Request
from tokui.ui.state.store import Handler, handles

QUICK_TOKENS = 8192  # So many are listed in a few milliseconds, and the list is then never behind a key.


class ListTokens(Request):
    """Bring `Scene.listing` up to date. Sending it again costs nothing."""

    query: Query


class PointAtEntry(Request):
    entry: Entry | None


class TokenListing(Handler):
    _asked: tuple[Tokenizer | None, AnySnapshot | None, Spool | None, Query] | None = None
    _usage: Usage | None = None

    def _usage_of(self, tokenizer: Tokenizer, spool: Spool, monitor: Monitor) -> Usage:
        usage = self._usage
        if usage is None or (usage.tokenizer, usage.spool) != (tokenizer, spool):
            usage = self._usage = Usage(tokenizer, spool, monitor)
        return usage

    @handles(ListTokens)
    def list_tokens(self, request: ListTokens) -> None:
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

        def select(monitor: Monitor) -> Listing:
            usage = None
            if spool:
                with suppress(TokuiError):  # A vocabulary of characters may lack one of the corpus's.
                    usage = self._usage_of(tokenizer, spool, monitor)
            return Catalogue(tokenizer, run, usage).select(query, monitor)

        if tokenizer.vocab_size <= QUICK_TOKENS and spool is None and not query.pattern:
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
